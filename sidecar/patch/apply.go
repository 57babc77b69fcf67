package patch

import (
	"errors"
	"slices"
	"strings"
)

// ErrMismatch occurs when a text does not have a hunk's lines at the hunk's place.
var ErrMismatch = errors.New("the lines are not those of the hunk")

// Apply turns the file's old content into its new content.
func (f File) Apply(content string) (string, error) {
	lines := slices.Collect(strings.Lines(content))
	var out strings.Builder
	at := 0
	for _, hunk := range f.Hunks {
		if hunk.OldStart < at || hunk.OldStart > len(lines) {
			return "", ErrMismatch
		}
		out.WriteString(strings.Join(lines[at:hunk.OldStart], ""))
		at = hunk.OldStart
		for _, line := range hunk.Lines {
			if line.Kind != Added {
				if at == len(lines) || lines[at] != line.Text {
					return "", ErrMismatch
				}
				at++
			}
			if line.Kind != Removed {
				out.WriteString(line.Text)
			}
		}
	}
	return out.String() + strings.Join(lines[at:], ""), nil
}

// Revert takes the hunk out of a working file's content, and keeps every other byte. That file may have CRLF where
// git stores LF, and the lines that come back then get CRLF too.
func (h Hunk) Revert(content string) (string, error) {
	lines := slices.Collect(strings.Lines(content))
	end := h.NewStart + len(h.Lines) - h.Count(Removed)
	if end > len(lines) {
		return "", ErrMismatch
	}
	withCRLF := func(line string) string { return strings.Replace(line, "\n", "\r\n", 1) }
	converted := false
	for _, line := range h.Lines {
		if line.Kind != Removed && lines[line.New-1] != line.Text {
			if lines[line.New-1] != withCRLF(line.Text) {
				return "", ErrMismatch
			}
			converted = true
		}
	}
	var before []string
	for _, line := range h.Lines {
		switch {
		case line.Kind == Context:
			before = append(before, lines[line.New-1])
		case line.Kind == Removed && converted && !strings.HasSuffix(line.Text, "\r\n"):
			before = append(before, withCRLF(line.Text))
		case line.Kind == Removed:
			before = append(before, line.Text)
		}
	}
	return strings.Join(slices.Replace(lines, h.NewStart, end, before...), ""), nil
}
