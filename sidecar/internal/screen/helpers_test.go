package screen

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

const everything = math.MaxInt

// fed returns a screen that has been fed each of the inputs in turn.
func fed(cols, rows int, inputs ...string) *Screen {
	s := New(cols, rows, 1000)
	for _, input := range inputs {
		s.Feed([]byte(input))
	}
	return s
}

// describeRow spells out a row, with no trace of differences that cannot be seen.
func describeRow(s *Screen, r *row) string {
	var b []byte
	var pen cell
	for _, c := range r.trimmed() {
		if c.empty() {
			c = cell{}
		}
		if c.ink != pen.ink || c.extra != pen.extra {
			underline, link := s.rare.getExtra(c.extra)
			b = fmt.Appendf(b, "<%s %s>", appendRendition(nil, c.ink, underline), link)
			pen = c
		}
		b = s.rare.appendText(b, c.glyph)
		if c.glyph&(glyphCluster|glyphTail) != 0 {
			b = append(b, '_')
		}
	}
	if r.wrapped {
		b = append(b, " (wraps)"...)
	}
	return fmt.Sprintf("%q\n", b)
}

func describeRows(s *Screen, scrollback int, rows []*row) string {
	var b strings.Builder
	for r := range s.lines(scrollback, rows) {
		b.WriteString(describeRow(s, r))
	}
	return b.String()
}

// describeModes spells out all the state that Release is to undo.
func describeModes(s *Screen) string {
	var colors []string
	for _, slot := range (&painter{Screen: s}).colorSlots() {
		if spec := s.colors[slot]; spec != "" {
			colors = append(colors, slot.address()+"="+spec)
		}
	}
	var tabs []int
	for x := range s.cols {
		if s.isTab(x) {
			tabs = append(tabs, x)
		}
	}
	return fmt.Sprintf("alt %d modes %b insert %t origin %t shape %d keys %d\nkitty %v %v\n"+
		"region %d-%d margins %v tabs %v\npen %s %q charsets %b\ncolours %v\nunfinished %q\n",
		s.altMode, s.changed, s.insert, s.origin, s.cursorShape, s.otherKeys, s.main.kitty, s.alt.kitty,
		s.top, s.bottom, s.margins, tabs, appendRendition(nil, s.ink, s.underline),
		s.link, s.charsets, colors, s.appendUnfinished(nil))
}

// describeVisible spells out the screen that shows, with its cursors and modes.
func describeVisible(s *Screen) string {
	return describeRows(s, 0, s.buf.rows) + describeModes(s) +
		fmt.Sprintf("cursor %d,%d after text %t saved %v\n", s.x, s.y, s.afterText, s.buf.saved)
}

// describe spells out the whole state, with up to scrollback lines of history.
func describe(s *Screen, scrollback int) string {
	text := describeVisible(s) + fmt.Sprintf("title %q %q\n", s.title, s.titleStack)
	if s.ownsMain() {
		text += fmt.Sprintf("main, saved %v\n", s.main.saved) + describeRows(s, scrollback, s.main.rows)
	}
	return text
}

// firstDifference returns the first line in which two descriptions differ, or "".
func firstDifference(got, want string) string {
	g, w := strings.Split(got+"\n(end)", "\n"), strings.Split(want+"\n(end)", "\n")
	for i := range min(len(g), len(w)) {
		if g[i] != w[i] {
			return fmt.Sprintf("line %d:\n got %s\nwant %s", i, g[i], w[i])
		}
	}
	return ""
}

// checkInvariants fails unless the state is one that the code may assume.
func checkInvariants(t testing.TB, s *Screen) {
	t.Helper()
	if s.x < 0 || s.x > s.cols || s.y < 0 || s.y >= s.rows || s.afterText && s.x == 0 || s.origin && !s.inRegion() {
		t.Fatalf("the cursor is at %d,%d on a screen of %dx%d", s.x, s.y, s.cols, s.rows)
	}
	for _, rows := range [][]*row{s.main.rows, s.alt.rows} {
		if len(rows) != s.rows {
			t.Fatalf("%d rows, want %d", len(rows), s.rows)
		}
		for r := range s.lines(everything, rows) {
			if len(r.cells) > s.cols {
				t.Fatalf("a row has %d cells, on a screen of %d columns", len(r.cells), s.cols)
			}
			afterWide := false
			for x := range len(r.cells) + 1 {
				g := r.at(x).glyph
				if afterWide != (g == glyphTail) {
					t.Fatalf("half a wide character at column %d of %s", x, describeRow(s, r))
				}
				afterWide = g.width() == 2
			}
		}
	}
}
