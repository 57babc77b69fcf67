package screen

import (
	"iter"
	"slices"
)

const (
	chunkSize = 16 << 10
	maxSpares = 4 // chunks kept for reuse; the number in use varies with the size of the lines
	// lineBudget bounds the average size of a line. Only rows that are full of
	// long hyperlinks reach it, and then fewer lines are kept.
	lineBudget = 2 << 10
)

// history is the scrollback: packed rows, oldest first, in chunks that are
// dropped whole and reused. It may hold a chunk's worth more than it shows.
type history struct {
	limit   int // the most lines to show
	chunks  []chunk
	lines   int
	size    int
	spares  [][]byte
	scratch packed
}

type chunk struct {
	data  []byte
	lines int
}

func (h *history) len() int { return min(h.lines, h.limit) }

func (h *history) clear() { *h = history{limit: h.limit} }

func (h *history) pushRow(r *row, t *sideTable) {
	if h.limit > 0 {
		h.scratch = t.pack(h.scratch, r)
		h.push(h.scratch)
	}
}

func (h *history) push(p packed) {
	if n := len(h.chunks); n == 0 || len(h.chunks[n-1].data)+len(p) > chunkSize {
		h.addChunk()
	}
	c := &h.chunks[len(h.chunks)-1]
	c.data = append(c.data, p...)
	c.lines++
	h.lines++
	h.size += len(p)
}

func (h *history) addChunk() {
	for len(h.chunks) > 1 && (h.lines-h.chunks[0].lines >= h.limit || h.size/lineBudget > h.limit) {
		oldest := h.chunks[0]
		h.chunks = slices.Delete(h.chunks, 0, 1)
		h.lines -= oldest.lines
		h.size -= len(oldest.data)
		if cap(oldest.data) == chunkSize && len(h.spares) < maxSpares {
			h.spares = append(h.spares, oldest.data[:0])
		}
	}
	var c chunk
	if n := len(h.spares) - 1; n >= 0 {
		c.data, h.spares = h.spares[n], h.spares[:n]
	} else {
		c.data = make([]byte, 0, chunkSize)
	}
	h.chunks = append(h.chunks, c)
}

// last yields the newest n lines, oldest first.
func (h *history) last(n int) iter.Seq[packed] {
	return func(yield func(packed) bool) {
		skip := h.lines - clamp(n, 0, h.len())
		for _, c := range h.chunks {
			if skip >= c.lines {
				skip -= c.lines
				continue
			}
			for rest := packed(c.data); len(rest) > 0; rest = rest[rest.size():] {
				if skip > 0 {
					skip--
				} else if !yield(rest[:rest.size()]) {
					return
				}
			}
		}
	}
}

// newest returns the last line. There must be one.
func (h *history) newest() packed {
	p := packed(h.chunks[len(h.chunks)-1].data)
	for p.size() < len(p) {
		p = p[p.size():]
	}
	return p
}

// unwrap ends the newest line, which no longer goes on in the screen.
func (h *history) unwrap() {
	if h.lines > 0 {
		h.newest().setWrapped(false)
	}
}

// pop removes the newest line, which stays valid until the next push.
func (h *history) pop() packed {
	p, c := h.newest(), &h.chunks[len(h.chunks)-1]
	c.data = c.data[:len(c.data)-len(p)]
	h.lines--
	h.size -= len(p)
	c.lines--
	if c.lines == 0 {
		h.chunks = h.chunks[:len(h.chunks)-1]
	}
	return p
}
