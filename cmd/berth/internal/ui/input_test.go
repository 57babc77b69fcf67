package ui

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
)

func TestAnInputReportsItsEdits(t *testing.T) {
	in := NewInput("p1", "see a/b.go", nil)
	var last string
	in.Changed = func(text string) { last = text }
	in.Press(tea.KeyPressMsg{Code: tea.KeyBackspace, Mod: tea.ModAlt})
	in.Insert("one\r\ntwo\r")
	in.Press(tea.KeyPressMsg{Code: tea.KeyHome})
	in.Press(tea.KeyPressMsg{Code: 'x', Text: "x"})
	if want := "xsee one\ntwo\n"; last != want || in.Text() != want {
		t.Errorf("the text is %q, and was reported as %q", in.Text(), last)
	}
}

func TestOnlyEnterSubmits(t *testing.T) {
	for _, key := range []tea.KeyPressMsg{{Code: tea.KeyEnter}, {Code: tea.KeyEscape}, {Code: 'c', Mod: tea.ModCtrl}} {
		var got string
		var submitted bool
		_, closed := NewInput("", "draft", func(text string, entered bool) tea.Cmd {
			got, submitted = text, entered
			return nil
		}).Press(key)
		if !closed || got != "draft" || submitted != (key.Code == tea.KeyEnter) {
			t.Errorf("%s: closed %v with %q, submitted %v", key, closed, got, submitted)
		}
	}
}

func TestTheCursorStaysInView(t *testing.T) {
	in := NewInput("p1", "first"+strings.Repeat("字", 40)+"last", nil)
	line, cursor := in.Draw(AnyBackground, 30)
	if before, _ := line.Split(cursor); line.Width() != 30 || cursor > 29 || !strings.Contains(plain(before), "last") {
		t.Errorf("at the end, the cursor is at %d of %q", cursor, plain(line))
	}
	in.Press(tea.KeyPressMsg{Code: tea.KeyHome})
	line, cursor = in.Draw(AnyBackground, 30)
	if _, after := line.Split(cursor); !strings.HasPrefix(plain(after), "first") {
		t.Errorf("at the start, the cursor is at %d of %q", cursor, plain(line))
	}
}

func TestTheCursorFollowsItsWordThroughTheRows(t *testing.T) {
	in := NewInput("p1", strings.Repeat("one 二 three ", 12)+"end", nil)
	for in.editor.Cursor > 0 {
		in.Press(tea.KeyPressMsg{Code: tea.KeyLeft})
		rows, x, y := in.DrawRows(AnyBackground, 20, 3)
		_, after := rows[y].Split(x)
		rest := in.Text()[in.editor.Cursor:]
		if len(rows) > 3 || x > 19 || plain(after) == "" || !strings.HasPrefix(rest, plain(after)) {
			t.Fatalf("at byte %d, the cursor is at %d of %q", in.editor.Cursor, x, plain(rows[y]))
		}
	}
}
