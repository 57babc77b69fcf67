package ui

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
)

// A Style is the parameters of an SGR sequence.
type Style string

// A Span is clean text in one style.
type Span struct {
	Style Style
	Text  string
}

// A Line is the only thing that is ever drawn, so all text passes through [Clean] on its way to the terminal.
type Line []Span

// Of returns any text as a line in that style.
func (s Style) Of(text string) Line { return Line{{s, Clean(text)}} }

// And returns both styles at once.
func (s Style) And(other Style) Style { return Style(strings.Trim(string(s+";"+other), ";")) }

// Join puts lines side by side.
func Join(parts ...Line) Line { return slices.Concat(parts...) }

// Blanks returns n spaces.
func Blanks(n int) Line { return Line{{Text: strings.Repeat(" ", max(n, 0))}} }

// Clean replaces control characters, and simplifies emoji to a form whose width all terminals agree on.
func Clean(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t':
			return ' '
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp,
			unicode.Prepended_Concatenation_Mark):
			return unicode.ReplacementChar
		}
		return r
	}, text)
	var out strings.Builder
	for clusters := displaywidth.StringGraphemes(text); clusters.Next(); {
		cluster, width := clusters.Value(), clusters.Width()
		base, size := utf8.DecodeRuneInString(cluster)
		switch {
		case width == 0: // It would attach itself to whatever is drawn before it.
		case unicode.Is(unicode.Regional_Indicator, base):
			for _, r := range cluster {
				out.WriteRune('A' + r - '🇦') // A flag becomes its country's code.
			}
		case size == len(cluster), unicode.IsLetter(base) && !strings.ContainsRune(cluster, '\ufe0f'):
			out.WriteString(cluster)
		default:
			// Depending on the terminal, an emoji of several code points takes one cell, two, or as many as its
			// parts. All agree on the width of its first code point.
			out.WriteString(string(base) + strings.Repeat(" ", max(width-displaywidth.Rune(base), 0)))
		}
	}
	return out.String()
}

// Width counts cells.
func (l Line) Width() (n int) {
	for _, s := range l {
		n += displaywidth.String(s.Text)
	}
	return n
}

// Blank reports whether the line has only spaces.
func (l Line) Blank() bool {
	return !slices.ContainsFunc(l, func(s Span) bool { return strings.TrimSpace(s.Text) != "" })
}

// Split divides the line after at most that many cells.
func (l Line) Split(width int) (head, rest Line) {
	for i, s := range l {
		for clusters, at := displaywidth.StringGraphemes(s.Text), 0; clusters.Next(); at += len(clusters.Value()) {
			width -= clusters.Width()
			if width < 0 {
				return append(l[:i:i], Span{s.Style, s.Text[:at]}), append(Line{{s.Style, s.Text[at:]}}, l[i+1:]...)
			}
		}
	}
	return l, nil
}

// Clip returns the line with exactly that width.
func (l Line) Clip(width int) Line {
	head, _ := l.Split(width)
	return Join(head, Blanks(width-head.Width()))
}

// Shorten returns the line with at most that width, and ends it with "…" if it was truncated.
func (l Line) Shorten(width int) Line {
	if _, rest := l.Split(width); rest == nil {
		return l
	}
	if width < 1 {
		return nil
	}
	head, rest := l.Split(width - 1)
	return Join(head, rest[0].Style.Of("…"))
}

// Fit is like [Line.Clip], but ends a truncated line with "…".
func (l Line) Fit(width int) Line { return l.Shorten(width).Clip(width) }

// Tail is like [Line.Fit], but keeps the end of the line.
func (l Line) Tail(width int) Line {
	if l.Width() <= width || width < 1 {
		return l.Clip(width)
	}
	dropped := l.Width() - width + 1
	head, rest := l.Split(dropped)
	if head.Width() < dropped { // The split falls inside a wide character.
		_, rest = l.Split(dropped + 1)
	}
	return Join(l[0].Style.Of("…"), rest).Clip(width)
}

// Wrap breaks the line into rows, between words where it can. No text is lost.
func (l Line) Wrap(width int) (rows []Line) {
	for width = max(width, 2); ; {
		head, rest := l.Split(width)
		if rest == nil {
			return append(rows, head)
		}
		last := head[len(head)-1].Text
		word := displaywidth.String(last[strings.LastIndexByte(last, ' ')+1:])
		if word < width/2 && strings.Contains(last, " ") {
			head, rest = l.Split(head.Width() - word)
		}
		rows, l = append(rows, head), rest
	}
}

// Over returns the line with a style added to every span.
func (l Line) Over(s Style) Line {
	l = slices.Clone(l)
	for i := range l {
		l[i].Style = l[i].Style.And(s)
	}
	return l
}

// Paragraphs returns text of several lines, with its tabs expanded.
func (s Style) Paragraphs(text string) (lines []Line) {
	for part := range strings.Lines(strings.NewReplacer("\t", "    ", "\r\n", "\n").Replace(text)) {
		lines = append(lines, s.Of(strings.TrimSuffix(part, "\n")))
	}
	return lines
}

// Render returns the bytes for a terminal.
func Render(lines []Line) string {
	var out strings.Builder
	for i, l := range lines {
		if i > 0 {
			out.WriteByte('\n')
		}
		for _, s := range l {
			if s.Style == Plain {
				out.WriteString(s.Text)
			} else {
				out.WriteString("\x1b[" + string(s.Style) + "m" + s.Text + "\x1b[m")
			}
		}
	}
	return out.String()
}

// Age spells a duration in its largest unit, up to days.
func Age(d time.Duration) string {
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", max(d, 0)/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

// Rule returns a horizontal line.
func (s Style) Rule(width int) Line { return Line{{s, strings.Repeat("─", max(width, 0))}} }
