// Package patch reads the patches that git writes between two trees. It keeps every byte of names and lines, so
// that a hunk can be applied to a file exactly.
package patch

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// The modes of the entries of a tree that are not ordinary files.
const (
	ExecutableMode = "100755"
	LinkMode       = "120000"
	SubmoduleMode  = "160000"
)

// A Side is a file before or after its change.
type Side struct {
	Path string
	// Mode and Blob are empty where the patch does not tell them, which it does only if they matter.
	Mode, Blob string
}

// A File is the change of one file.
type File struct {
	Old, New               Side
	Added, Deleted, Binary bool
	Hunks                  []Hunk

	header string
}

// A Hunk is changed lines with their context.
type Hunk struct {
	// OldStart and NewStart count the lines of each side that come before it.
	OldStart, NewStart int
	// Heading is what git takes for the function that it lies in.
	Heading string
	Lines   []Line

	text string
}

// A Kind says which sides have a line. It is the character that opens the line in a patch.
type Kind byte

// The kinds.
const (
	Context Kind = ' '
	Added   Kind = '+'
	Removed Kind = '-'
)

// A Line is one line of a hunk.
type Line struct {
	Kind Kind
	// Old and New are its numbers, from 1, or 0 on the side that lacks it.
	Old, New int
	// Text ends with the line's newline, unless the file has none there.
	Text string
}

const fileStart = "diff --git "

// Parse reads a patch that has the prefixes a/ and b/.
func Parse(text string) (files []File, err error) {
	for text != "" {
		var file File
		text, err = file.readHeader(text)
		for err == nil && strings.HasPrefix(text, "@@ ") {
			var hunk Hunk
			text, err = hunk.read(text)
			file.Hunks = append(file.Hunks, hunk)
		}
		if err != nil {
			return nil, fmt.Errorf("cannot read the patch: %w", err)
		}
		files = append(files, file)
	}
	return files, nil
}

func (f *File) readHeader(text string) (rest string, _ error) {
	first, rest, _ := strings.Cut(text, "\n")
	names, ok := strings.CutPrefix(first, fileStart)
	if !ok {
		return "", fmt.Errorf("%.40q starts no file", first)
	}
	// The two names may hold spaces. They are equally long, except in a rename, which repeats them below.
	f.Old.Path = strings.TrimPrefix(unquote(names[:len(names)/2]), "a/")
	f.New.Path = f.Old.Path
	for rest != "" && !strings.HasPrefix(rest, "@@ ") && !strings.HasPrefix(rest, fileStart) {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		f.readHeaderLine(line)
	}
	f.header = text[:len(text)-len(rest)]
	return rest, nil
}

func (f *File) readHeaderLine(line string) {
	var value string
	starts := func(prefix string) (found bool) {
		value, found = strings.CutPrefix(line, prefix)
		return found
	}
	switch {
	case starts("new file mode "):
		f.Added, f.New.Mode = true, value
	case starts("deleted file mode "):
		f.Deleted, f.Old.Mode = true, value
	case starts("old mode "):
		f.Old.Mode = value
	case starts("new mode "):
		f.New.Mode = value
	case starts("rename from "):
		f.Old.Path = unquote(value)
	case starts("rename to "):
		f.New.Path = unquote(value)
	case starts("Binary files "):
		f.Binary = true
	case starts("index "):
		blobs, mode, sameMode := strings.Cut(value, " ")
		f.Old.Blob, f.New.Blob, _ = strings.Cut(blobs, "..")
		if sameMode {
			f.Old.Mode, f.New.Mode = mode, mode
		}
	}
}

// unquote undoes git's quoting of an unusual name, whose escapes are all Go's too.
func unquote(name string) string {
	if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
		return plain
	}
	return name
}

func (h *Hunk) read(text string) (rest string, _ error) {
	first, rest, _ := strings.Cut(text, "\n")
	ranges, heading, _ := strings.Cut(strings.TrimPrefix(first, "@@ -"), " @@")
	oldRange, newRange, _ := strings.Cut(ranges, " +")
	oldLine, oldEnd, oldOK := readRange(oldRange)
	newLine, newEnd, newOK := readRange(newRange)
	if !oldOK || !newOK {
		return "", fmt.Errorf("%.40q starts no hunk", first)
	}
	h.OldStart, h.NewStart, h.Heading = oldLine, newLine, strings.TrimSpace(heading)
	for oldLine < oldEnd || newLine < newEnd {
		end := strings.IndexByte(rest, '\n') + 1
		if end < 2 || strings.IndexByte(" +-", rest[0]) < 0 {
			return "", errors.New("a hunk ends early")
		}
		line := Line{Kind: Kind(rest[0]), Text: rest[1:end]}
		rest = rest[end:]
		if strings.HasPrefix(rest, `\`) { // No newline at end of file.
			_, rest, _ = strings.Cut(rest, "\n")
			line.Text = strings.TrimSuffix(line.Text, "\n")
		}
		if line.Kind != Added {
			oldLine++
			line.Old = oldLine
		}
		if line.Kind != Removed {
			newLine++
			line.New = newLine
		}
		h.Lines = append(h.Lines, line)
	}
	h.text = text[:len(text)-len(rest)]
	return rest, nil
}

// readRange turns "3,2" into the number of lines before the range, and the number of its last line.
func readRange(text string) (before, last int, ok bool) {
	startText, countText, counted := strings.Cut(text, ",")
	if !counted {
		countText = "1"
	}
	start, startErr := strconv.ParseUint(startText, 10, 30)
	count, countErr := strconv.ParseUint(countText, 10, 30)
	before = int(start)
	if count > 0 { // An empty range is named by the line before it.
		before--
	}
	return before, before + int(count), startErr == nil && countErr == nil && before >= 0
}

// Only returns a patch of one of the file's hunks.
func (f File) Only(hunk Hunk) string { return f.header + hunk.text }

// Is reports whether the file has that mode on either side.
func (f File) Is(mode string) bool { return f.Old.Mode == mode || f.New.Mode == mode }

// IsLFS reports whether the hunks are those of a pointer of Git LFS, and not of the content.
func (f File) IsLFS() bool {
	return len(f.Hunks) == 1 && len(f.Hunks[0].Lines) > 0 && f.Hunks[0].NewStart == 0 &&
		strings.HasPrefix(f.Hunks[0].Lines[0].Text, "version https://git-lfs.github.com/spec/")
}

// Count returns how many of the hunk's lines are of a kind.
func (h Hunk) Count(kind Kind) (n int) {
	for _, line := range h.Lines {
		if line.Kind == kind {
			n++
		}
	}
	return n
}
