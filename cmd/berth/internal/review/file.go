package review

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"

	"github.com/berth/berth/cmd/berth/internal/syntax"
	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar/lineedit"
	"github.com/berth/berth/sidecar/patch"
	"github.com/berth/berth/sidecar/quote"
)

// A file is one file of the diff, with what has been worked out for drawing it.
type file struct {
	patch.File
	added, removed int
	// remarks says what the hunks do not.
	remarks []string
	// digits is the width of its line numbers.
	digits int

	// looks has the hunks that have been on the screen, by their indexes.
	looks map[int]*hunkLook
}

func newFile(parsed patch.File) *file {
	f := &file{File: parsed, looks: map[int]*hunkLook{}}
	f.remarks = f.describe()
	if f.IsLFS() {
		f.Hunks = nil
	}
	last := 0
	for _, hunk := range f.Hunks {
		f.added, f.removed = f.added+hunk.Count(patch.Added), f.removed+hunk.Count(patch.Removed)
		last = max(hunk.OldStart, hunk.NewStart) + len(hunk.Lines)
	}
	f.digits = max(len(fmt.Sprint(last)), 3)
	return f
}

// letter returns git's letter for the kind of change.
func (f *file) letter() string {
	switch {
	case f.Added:
		return "A"
	case f.Deleted:
		return "D"
	case f.Old.Path != f.New.Path:
		return "R"
	}
	return "M"
}

func (f *file) describe() (remarks []string) {
	if f.Old.Path != f.New.Path {
		remarks = append(remarks, "renamed from "+f.Old.Path)
	}
	switch {
	case f.Old.Mode != f.New.Mode && !f.Added && !f.Deleted:
		remarks = append(remarks, fmt.Sprintf("mode %s → %s", f.Old.Mode, f.New.Mode))
	case f.Added && f.Is(patch.ExecutableMode):
		remarks = append(remarks, "executable")
	}
	switch {
	case f.Binary:
		remarks = append(remarks, "binary, or too large to show")
	case f.Is(patch.SubmoduleMode):
		remarks = append(remarks, "submodule")
	case f.Is(patch.LinkMode):
		remarks = append(remarks, "symbolic link")
	case f.IsLFS():
		var sizes []string
		for _, line := range f.Hunks[0].Lines {
			if size, ok := strings.CutPrefix(line.Text, "size "); ok {
				sizes = append(sizes, strings.TrimSpace(size))
			}
		}
		remarks = append(remarks, fmt.Sprintf("Git LFS object, %s bytes", strings.Join(sizes, " → ")))
	case len(f.Hunks) == 0 && (f.Added || f.Deleted):
		remarks = append(remarks, "empty")
	}
	return remarks
}

// A hunkLook is what the lines of a hunk need from those around them.
type hunkLook struct {
	language *syntax.Language
	// open has the comment or string in which each line starts.
	open []*syntax.Region
	// partner has, for a line that replaces another or is replaced by one, the index of that other line.
	partner map[int]int
}

func (f *file) look(h int) *hunkLook {
	if look := f.looks[h]; look != nil {
		return look
	}
	lines := f.Hunks[h].Lines
	look := &hunkLook{partner: partners(lines)}
	if first := f.Hunks[0].Lines; len(first) > 0 {
		look.language = syntax.LanguageOf(f.New.Path, first[0].Text)
	}
	var inOld, inNew *syntax.Region
	for i := 0; i < len(lines) && look.language != nil; i++ {
		open := inNew
		if lines[i].Kind == patch.Removed {
			open = inOld
		}
		look.open = append(look.open, open)
		if lines[i].Kind != patch.Added {
			inOld = look.language.OpenAfter(lines[i].Text, inOld)
		}
		if lines[i].Kind != patch.Removed {
			inNew = look.language.OpenAfter(lines[i].Text, inNew)
		}
	}
	f.looks[h] = look
	return look
}

// partners pairs the lines of each run of removed lines with those of an equally long run of added ones after it.
func partners(lines []patch.Line) map[int]int {
	pairs := map[int]int{}
	skip := func(i int, kind patch.Kind) int {
		for i < len(lines) && lines[i].Kind == kind {
			i++
		}
		return i
	}
	for start := skip(0, patch.Context); start < len(lines); {
		middle := skip(start, patch.Removed)
		end := skip(middle, patch.Added)
		for i := start; i < middle && middle-start == end-middle; i++ {
			pairs[i], pairs[i+end-middle] = i+end-middle, i
		}
		start = skip(end, patch.Context)
	}
	return pairs
}

// difference returns the bytes of text that are not at the start or the end of other too. If most of the text
// differs, nothing is worth pointing out, and the range is empty.
func difference(text, other string) (from, to int) {
	shortest := min(len(text), len(other))
	for from < shortest && text[from] == other[from] {
		from++
	}
	same := 0
	for same < shortest-from && text[len(text)-1-same] == other[len(other)-1-same] {
		same++
	}
	to = len(text) - same
	// Whole words are easier to read, and no character is split.
	inWord := func(b byte) bool { return b >= utf8.RuneSelf || b == '_' || isAlphanumeric(b) }
	for from > 0 && from < to && inWord(text[from]) && inWord(text[from-1]) {
		from--
	}
	for to > from && to < len(text) && inWord(text[to]) && inWord(text[to-1]) {
		to++
	}
	if 3*(to-from) > 2*len(strings.TrimSpace(text)) {
		return 0, 0
	}
	return from, to
}

func isAlphanumeric(b byte) bool { return '0' <= b && b <= '9' || 'a' <= b|' ' && b|' ' <= 'z' }

// shown returns a line as it is drawn, without its end. Each character that is invisible gets a stand-in.
func shown(line string) string {
	line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
	if strings.ContainsFunc(line, func(r rune) bool { return r != '\t' && (r < ' ' || r > '~') }) {
		line = quote.Typable(storable(line), "\t")
	}
	return ui.Clean(lineedit.ExpandTabs(line, displaywidth.String))
}
