// Package syntax colours source code for the full-screen commands.
//
// Highlighting libraries register their languages as the program starts, which would slow every launch. This
// scanner uses a table instead, which is built when a file is opened.
package syntax

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/cmd/berth/internal/ui"
)

// longestColoured is the length of the longest line that gets colours.
const longestColoured = 4096

// A Role is what a piece of text is, which the theme gives a style.
type Role uint8

// The roles. Matched and MatchedHere are for the results of a search.
const (
	Plain Role = iota
	keyword
	comment
	quoted
	literal
	label
	heading
	strong
	removed
	Matched
	MatchedHere
)

// Style returns the role's style in a theme.
func (r Role) Style(t ui.Theme) ui.Style {
	const reversed ui.Style = "7"
	return [...]ui.Style{
		keyword: t.Accent, comment: t.Muted, quoted: t.Good, literal: t.Alarm, label: t.Accent,
		heading: ui.Bold.And(t.Accent),
		strong:  ui.Bold, removed: t.Bad, Matched: reversed, MatchedHere: reversed.And(ui.Bold).And(t.Alarm),
	}[r]
}

// A Language is the rules by which one kind of file is coloured.
type Language struct {
	// Each is a list with spaces between. files has extensions, whole names and interpreters.
	files, keywords, literals string
	// regions are tried in order.
	regions []Region
	// lines gives a role to a whole line, by how it starts.
	lines []Region
	// labels is what may follow a key, in a language of keys and values.
	labels string
	// anyCase is set if the keywords may be capitals, and prose if digits are just text.
	anyCase, prose bool

	words map[string]Role
}

// A Region is a comment or a string. Without a close it ends with its line.
type Region struct {
	open, close string
	role        Role
	// escapes lets a backslash escape the close. spans lets the region continue over lines.
	escapes, spans bool
	// With spaced it opens only after a blank. With apart it does not open inside a word.
	spaced, apart bool
}

// LanguageOf tells a file's language by its name, or else by its first line. It returns nil if it cannot.
func LanguageOf(path, first string) *Language {
	name := strings.ToLower(filepath.Base(path))
	clues := []string{name, filepath.Ext(name)}
	if command, ok := strings.CutPrefix(first, "#!"); ok {
		for word := range strings.FieldsSeq(command) {
			clues = append(clues, "#!"+strings.TrimRight(filepath.Base(word), "0123456789."))
		}
	}
	all := languages()
	for _, clue := range clues {
		for _, l := range all {
			if !slices.Contains(strings.Fields(l.files), clue) {
				continue
			}
			l.words = map[string]Role{}
			for r, words := range map[Role]string{keyword: l.keywords, literal: l.literals} {
				for word := range strings.FieldsSeq(words) {
					l.words[word] = r
				}
			}
			return &l
		}
	}
	return nil
}

// scan marks the parts of a line that starts inside open, and returns the region
// that is open at its end.
func (l *Language) scan(line string, open *Region, mark func(from, to int, s Role)) *Region {
	if len(line) > longestColoured {
		return open
	}
	for _, whole := range l.lines {
		if open == nil && strings.HasPrefix(line, whole.open) {
			mark(0, len(line), whole.role)
			return nil
		}
	}
	for at := 0; at < len(line); {
		from, s := at, Plain
		if open == nil {
			open = l.opening(line, at)
			if open != nil {
				at += len(open.open)
			}
		}
		switch {
		case open != nil:
			var closed bool
			at, closed = open.end(line, at)
			s = open.role
			if s == quoted && l.isLabel(line[at:]) {
				s = label
			}
			if closed || !open.spans {
				open = nil
			}
		case isWord(line[at]):
			at, s = l.word(line, at)
		default:
			at++
		}
		mark(from, at, s)
	}
	return open
}

// Roles returns a role for each byte of a line that starts inside open. A very long line stays plain.
func (l *Language) Roles(line string, open *Region) []Role {
	roles := make([]Role, min(len(line), longestColoured))
	l.scan(line, open, func(from, to int, s Role) {
		for ; from < to; from++ {
			roles[from] = s
		}
	})
	return roles
}

// OpenAfter returns the region that is open at the end of a line that starts inside open.
func (l *Language) OpenAfter(line string, open *Region) *Region {
	return l.scan(line, open, func(int, int, Role) {})
}

func (l *Language) opening(line string, at int) *Region {
	for i := range l.regions {
		switch r := &l.regions[i]; {
		case line[at] != r.open[0] || !strings.HasPrefix(line[at:], r.open):
		case at > 0 && r.spaced && line[at-1] != ' ' && line[at-1] != '\t':
		case at > 0 && r.apart && isWord(line[at-1]):
		default:
			return r
		}
	}
	return nil
}

// end returns the offset past the region's close, or else the line's end.
func (r *Region) end(line string, at int) (_ int, closed bool) {
	for ; at < len(line) && r.close != ""; at++ {
		if r.escapes && line[at] == '\\' {
			at++
		} else if strings.HasPrefix(line[at:], r.close) {
			return at + len(r.close), true
		}
	}
	return len(line), false
}

// word returns the end and the role of the word or number at an offset.
func (l *Language) word(line string, from int) (int, Role) {
	number, end := '0' <= line[from] && line[from] <= '9', from
	joiners := ""
	if l.labels != "" {
		joiners = "-."
	} else if number {
		joiners = "."
	}
	for end < len(line) && (isWord(line[end]) || strings.IndexByte(joiners, line[end]) >= 0) {
		end++
	}
	word := line[from:end]
	if l.anyCase {
		word = strings.ToLower(word)
	}
	switch {
	case l.isLabel(line[end:]) && strings.Trim(line[:from], " \t-") == "":
		return end, label
	case number && !l.prose:
		return end, literal
	case from > 0 && line[from-1] == '.':
		return end, Plain
	}
	return end, l.words[word]
}

func (l *Language) isLabel(rest string) bool {
	rest = strings.TrimLeft(rest, " \t")
	return rest != "" && strings.IndexByte(l.labels, rest[0]) >= 0
}

func isWord(c byte) bool {
	return c == '_' || c >= 0x80 || '0' <= c && c <= '9' || 'a' <= c|' ' && c|' ' <= 'z'
}
