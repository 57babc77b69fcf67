package review

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/berth/berth/sidecar/patch"
)

const (
	// longestCode is how many characters of a line are kept with a comment.
	longestCode = 500
	// mostQuoted is how many lines of a range are kept with a comment.
	mostQuoted = 30
)

var errBeingSent = errors.New("that comment is being sent")

// A lineKind is a [patch.Kind], as it is stored and as the agent is told it.
type lineKind string

const (
	addedLine     lineKind = "added"
	removedLine   lineKind = "removed"
	unchangedLine lineKind = "unchanged"
	// wholeFile is for a comment on no line, such as one on a binary file.
	wholeFile lineKind = "file"
)

// A comment is the person's words on a line, with that line as it was then.
type comment struct {
	ID   string   `json:"id"`
	Text string   `json:"text"`
	Path string   `json:"path"`
	Kind lineKind `json:"kind"`
	// Line is the number in the working file, or for a removed line in the old one.
	Line int    `json:"line"`
	Code string `json:"code"`
	// Before and After are the lines beside it, which tell it from an equal line elsewhere.
	Before string `json:"before"`
	After  string `json:"after"`
	// Range is set for a comment on several lines. The fields above then describe the last of them.
	Range *lineRange `json:"range,omitempty"`
}

// A lineRange is neighbouring lines of a hunk.
type lineRange struct {
	// First and Last are numbers in the working file, or in the old one if every line is Removed.
	First   int  `json:"first"`
	Last    int  `json:"last"`
	Removed bool `json:"removed,omitempty"`
	// Diff has the lines, each after its sign.
	Diff []string `json:"diff"`
}

func rangeOf(lines []patch.Line) *lineRange {
	r := &lineRange{}
	for i, line := range lines {
		r.First, r.Last = cmp.Or(r.First, line.New), cmp.Or(line.New, r.Last)
		switch {
		case i < mostQuoted-1 || i == len(lines)-1:
			r.Diff = append(r.Diff, string(line.Kind)+codeOf(line))
		case i == mostQuoted-1:
			r.Diff = append(r.Diff, "…")
		}
	}
	if r.First == 0 {
		r.First, r.Last, r.Removed = lines[0].Old, lines[len(lines)-1].Old, true
	}
	return r
}

// commentOn returns an empty comment on the lines of a hunk from one index to another.
func commentOn(file patch.File, hunk patch.Hunk, first, last int) comment {
	line := hunk.Lines[last]
	kinds := map[patch.Kind]lineKind{patch.Added: addedLine, patch.Removed: removedLine, patch.Context: unchangedLine}
	c := comment{
		ID: rand.Text(), Path: storable(file.New.Path), Kind: kinds[line.Kind], Line: cmp.Or(line.New, line.Old),
		Code: codeOf(line), Before: neighbour(hunk, last, -1), After: neighbour(hunk, last, 1),
	}
	if first < last {
		c.Range = rangeOf(hunk.Lines[first : last+1])
	}
	return c
}

func commentOnFile(file patch.File) comment {
	return comment{ID: rand.Text(), Path: storable(file.New.Path), Kind: wholeFile}
}

// storable returns text as it comes back from JSON.
func storable(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func codeOf(line patch.Line) string {
	code := strings.TrimRight(line.Text, "\r\n")
	if len(code) > longestCode {
		if start := fmt.Sprintf("%.*s", longestCode, code); start != code {
			code = start + "…"
		}
	}
	return storable(code)
}

// neighbour returns the line before or after line i in the same version of the file.
func neighbour(hunk patch.Hunk, i, direction int) string {
	absent := patch.Removed
	if hunk.Lines[i].Kind == patch.Removed {
		absent = patch.Added
	}
	for i += direction; i >= 0 && i < len(hunk.Lines); i += direction {
		if hunk.Lines[i].Kind != absent {
			return codeOf(hunk.Lines[i])
		}
	}
	return ""
}

// A spot is a place in the diff, by indexes. A hunk of -1 is the file's heading, and a line of -1 the hunk's.
type spot struct{ file, hunk, line int }

// nowhere is the spot of a comment whose file is not in the diff.
var nowhere = spot{-1, -1, -1}

// locate finds a comment's line, which may have moved. If that line is gone, the spot is its file's heading.
func (c comment) locate(files []*file) spot {
	at := slices.IndexFunc(files, func(f *file) bool { return storable(f.New.Path) == c.Path })
	if at < 0 {
		at = slices.IndexFunc(files, func(f *file) bool { return storable(f.Old.Path) == c.Path })
	}
	if at < 0 {
		return nowhere
	}
	if c.Kind == wholeFile {
		return spot{at, -1, -1}
	}
	type candidate struct {
		spot
		sameNeighbours, distance int
	}
	var found []candidate
	for h, hunk := range files[at].Hunks {
		for i, line := range hunk.Lines {
			if (line.Kind == patch.Removed) != (c.Kind == removedLine) || codeOf(line) != c.Code {
				continue
			}
			moved := cmp.Or(line.New, line.Old) - c.Line
			next := candidate{spot: spot{at, h, i}, distance: max(moved, -moved)}
			for direction, was := range map[int]string{-1: c.Before, 1: c.After} {
				if neighbour(hunk, i, direction) == was {
					next.sameNeighbours++
				}
			}
			found = append(found, next)
		}
	}
	if len(found) > 0 {
		best := slices.MinFunc(found, func(a, b candidate) int {
			return cmp.Or(b.sameNeighbours-a.sameNeighbours, a.distance-b.distance)
		})
		// A lone brace or a blank line is told from its likes only by both of its neighbours.
		distinctive := strings.ContainsFunc(c.Code, unicode.IsLetter)
		if best.sameNeighbours == 2 || best.sameNeighbours == 1 && (distinctive || best.distance == 0) ||
			distinctive && len(found) == 1 {
			return best.spot
		}
	}
	return spot{at, -1, -1}
}

// save gives a comment new text, where was is the text that the person began from. If another review has changed,
// sent or deleted it meanwhile, the text becomes a comment of its own. Empty text deletes it.
func (n *notes) save(c comment, was string) (id string) {
	i := slices.IndexFunc(n.Comments, func(other comment) bool { return other.ID == c.ID })
	untouched := i >= 0 && n.Comments[i].Text == was && !n.isSending(c.ID)
	switch {
	case c.Text == was:
	case untouched && c.Text == "":
		n.Comments = slices.Delete(n.Comments, i, i+1)
	case untouched:
		n.Comments[i] = c
	case c.Text != "":
		c.ID = rand.Text()
		n.Comments = append(n.Comments, c)
	}
	return c.ID
}
