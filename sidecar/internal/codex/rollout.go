package codex

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
)

// mostParts bounds a chain of forks, which a damaged file could close into a loop.
const mostParts = 1000

// A head is the first line of a transcript.
type head struct {
	ID     string          `json:"id"`
	Dir    string          `json:"cwd"`
	Source json.RawMessage `json:"source"`
	// Attached is set in a side conversation, which belongs to another.
	Attached bool `json:"attached_thread"`
	// Base is set in a fork, and after a rewind.
	Base *base `json:"history_base"`
	// HistoryMode says how the history is kept.
	HistoryMode string `json:"history_mode"`
	// Inherited is the ordinal at which a subagent's own records start, after a copy of its parent's.
	Inherited int64 `json:"subagent_history_start_ordinal"`

	line    []byte
	ordinal int64
	// end is the offset of the next line.
	end int64
}

// A base says that a history starts with that much of another file.
type base struct {
	Part    string `json:"thread_id"`
	Ordinal int64  `json:"end_ordinal_exclusive"`
	Offset  int64  `json:"end_byte_offset"`
}

var errNoHead = errors.New("does not open as Codex's transcripts do")

func (h head) interactive() bool {
	return !h.Attached && (string(h.Source) == `"cli"` || string(h.Source) == `"vscode"`)
}

func headOf(path string) (head, error) {
	if !strings.HasSuffix(path, ".jsonl") {
		return head{}, fmt.Errorf("the transcript %s is compressed, and berth cannot read it", path)
	}
	for line, err := range jsonl.Since(path, 0).Scan() {
		var record struct{ Payload head }
		if err != nil {
			return head{}, err
		}
		if len(line.Value()) == 0 {
			continue
		}
		if json.Unmarshal(line.Value(), &record) == nil && agent.IsUUID(record.Payload.ID) {
			record.Payload.line, record.Payload.end = slices.Clone(line.Value()), line.To
			record.Payload.ordinal = recordOf(line).ordinal
			return record.Payload, nil
		}
		break
	}
	return head{}, fmt.Errorf("%s %w", path, errNoHead)
}

// A rollout is a conversation's whole history, which may continue that of other files.
type rollout struct {
	// parts has the files, the conversation's own last.
	parts []part
	// broken is why the start of the history may be missing, or nil.
	broken error
}

// A part is a file of a rollout.
type part struct {
	path string
	head head
	// next is the base of the following part, which says how much of this one counts. It is nil for the last part.
	next *base
}

// holds reports whether a line of the file is in the part. Ordinals outlast a change of line endings, offsets do not.
func (p part) holds(r record) bool {
	if p.next != nil && p.next.Ordinal > 0 {
		return r.ordinal < p.next.Ordinal
	}
	return p.next == nil || r.From < p.next.Offset
}

func (r rollout) own() part { return r.parts[len(r.parts)-1] }

func (s store) open(path string) (r rollout, _ error) {
	for next := (*base)(nil); len(r.parts) < mostParts; {
		h, err := headOf(path)
		if errors.Is(err, errNoHead) {
			r.broken = err
		} else if err != nil {
			return r, err
		}
		r.parts = slices.Insert(r.parts, 0, part{path, h, next})
		if h.Base == nil {
			return r, nil
		}
		path, next = s.part(h.Base.Part), h.Base
		if path == "" {
			r.broken = fmt.Errorf("conversation %s starts from %s, of which there is no transcript in %s",
				r.own().head.ID, h.Base.Part, s)
			return r, nil
		}
	}
	return r, fmt.Errorf("conversation %s starts from more than %d others", r.own().head.ID, mostParts)
}

// records yields the lines of the history, without the heads.
func (r rollout) records() iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		for _, p := range r.parts {
			for rec, err := range p.records() {
				if err == nil && !p.holds(rec) {
					break
				}
				if !yield(rec, err) {
					return
				}
			}
		}
	}
}

// records yields all the lines after the file's head.
func (p part) records() iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		for line, err := range jsonl.Since(p.path, 0).Scan() {
			if (err != nil || line.From >= p.head.end && len(line.Value()) > 0) && !yield(recordOf(line), err) {
				return
			}
		}
	}
}
