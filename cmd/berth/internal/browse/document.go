package browse

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"

	"github.com/berth/berth/cmd/berth/internal/syntax"
	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar/lineedit"
	"github.com/berth/berth/supervisor/api"
)

// A document is the file in the viewer.
type document struct {
	// asked is the path that it was opened by, which may be a link to path.
	asked, path string
	size        int
	binary      bool
	lines       []string
	syntax      *syntax.Language
	// openAt has, for each line up to the last that was drawn, the comment or
	// string that is open at its start.
	openAt []*syntax.Region
	position
}

// A position is what a reload keeps.
type position struct {
	top, left int
	query     string
	// found is the line of the current match, counted from 1.
	found int
}

func newDocument(asked string, content api.FileContent) *document {
	d := &document{
		asked: asked, path: content.Path, size: content.Size, binary: content.Binary,
		openAt: []*syntax.Region{nil},
	}
	if !d.binary {
		for line := range strings.Lines(strings.TrimPrefix(string(content.Content), "\uFEFF")) {
			line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
			d.lines = append(d.lines, lineedit.ExpandTabs(line, columns))
		}
	}
	if len(d.lines) > 0 {
		d.syntax = syntax.LanguageOf(d.path, d.lines[0])
	}
	return d
}

func columns(text string) int { return ui.Plain.Of(text).Width() }

func (d *document) clampScroll(rows int) { d.top = clamp(d.top, 0, len(d.lines)-rows) }

// gutter is the width of a line's number, with a space on each side.
func (d *document) gutter() int { return max(len(strconv.Itoa(len(d.lines))), 3) + 2 }

func (d *document) setQuery(text string) { d.query, d.found = text, 0 }

// folded returns text as the search sees it: in lower case, unless the query has a capital. Every character
// keeps its offset.
func (d *document) folded(text string) string {
	if d.query != strings.ToLower(d.query) {
		return text
	}
	return strings.Map(func(r rune) rune {
		if lower := unicode.ToLower(r); utf8.RuneLen(lower) == utf8.RuneLen(r) {
			return lower
		}
		return r
	}, text)
}

// overflows reports whether a line in sight goes on past the right edge.
func (d *document) overflows(rows, width int) bool {
	return slices.ContainsFunc(d.lines[d.top:min(d.top+rows, len(d.lines))], func(line string) bool {
		edge, gap := skip(line, d.left+width-d.gutter())
		return edge < len(line) || gap > 0
	})
}

// next moves to the next or the previous line with a match, and returns a notice that says which match it is.
func (d *document) next(direction, rows, width int) string {
	if d.query == "" {
		return "press / to search"
	}
	from := d.found - 1
	if from < d.top || from >= d.top+rows {
		from = d.top - max(direction, 0)
	}
	var hits []int
	before := 0
	for i, line := range d.lines {
		if strings.Contains(d.folded(line), d.query) {
			hits = append(hits, i)
			if i < from || i == from && direction > 0 {
				before++
			}
		}
	}
	if len(hits) == 0 {
		return "no match"
	}
	n := (before + min(direction, 0) + len(hits)) % len(hits)
	line := d.lines[hits[n]]
	d.found = hits[n] + 1
	if hits[n] < d.top || hits[n] >= d.top+rows {
		d.top = hits[n] - rows/3
	}
	at, room := columns(line[:strings.Index(d.folded(line), d.query)]), width-d.gutter()
	d.left = 0
	if at+columns(d.query) >= room {
		d.left = max(at-room/3, 0)
	}
	return fmt.Sprintf("match %d of %d, in line %d", n+1, len(hits), d.found)
}

// row draws line i with its number.
func (d *document) row(t ui.Theme, i, width int) ui.Line {
	number, match := t.Muted, syntax.Matched
	if i == d.found-1 {
		number, match = ui.Bold, syntax.MatchedHere
	}
	// A line may have megabytes, so only the part in sight is cleaned and styled.
	const mostBytesPerCell = 16
	text := d.lines[i]
	from, gap := skip(text, d.left)
	to := min(from+(width+1)*mostBytesPerCell, len(text))
	for to < len(text) && !utf8.RuneStart(text[to]) {
		to++
	}
	roles := make([]syntax.Role, to-from)
	if colours := d.colours(i); from < len(colours) {
		copy(roles, colours[from:])
	}
	if d.query != "" {
		end := 0
		for piece := range strings.SplitAfterSeq(d.folded(text[from:to]), d.query) {
			end += len(piece)
			if strings.HasSuffix(piece, d.query) {
				copy(roles[end-len(d.query):], slices.Repeat([]syntax.Role{match}, len(d.query)))
			}
		}
	}
	row := ui.Join(number.Of(fmt.Sprintf("%*d ", d.gutter()-1, i+1)), ui.Blanks(gap))
	for start, end := 0, 1; end <= len(roles); end++ {
		if end == len(roles) || roles[end] != roles[start] {
			row, start = append(row, roles[start].Style(t).Of(text[from+start:from+end])...), end
		}
	}
	return row
}

// skip returns the byte offset after left columns. gap is how many cells a wide character reaches past them.
func skip(text string, left int) (offset, gap int) {
	// ASCII before ASCII is one cell, and needs no tables.
	for offset < left && offset+1 < len(text) && text[offset]|text[offset+1] < utf8.RuneSelf {
		offset++
	}
	left -= offset
	for clusters := displaywidth.StringGraphemes(text[offset:]); left > 0 && clusters.Next(); {
		offset, left = offset+len(clusters.Value()), left-max(clusters.Width(), 1)
	}
	return offset, max(-left, 0)
}

// colours returns a role for each byte of line i, or none.
func (d *document) colours(i int) []syntax.Role {
	if d.syntax == nil {
		return nil
	}
	for known := len(d.openAt) - 1; known < i; known++ {
		d.openAt = append(d.openAt, d.syntax.OpenAfter(d.lines[known], d.openAt[known]))
	}
	return d.syntax.Roles(d.lines[i], d.openAt[i])
}
