package gemini

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/question"
)

func TestADialogIsReadAboveWhatIsLeftOfAnEarlierFrame(t *testing.T) {
	const asking = `╭────╮
│ Apply this change? │
│ │
│ ● 1. Allow once │
│   2. No, suggest changes (esc) │
╰────╯
`
	const footer = " /work   no sandbox   gemini-2.5-pro\n"
	for _, c := range []struct{ title, rows, kind string }{
		{"✋  Action Required", asking + footer, editDialog},
		{"✦  Working…", asking + footer, ""},
		{"✋  Action Required", asking + "\n\n│ Esc to cancel │\n╰────╯\n", editDialog},
		{"✋  Action Required", asking + "╭────╮\n│ Another │\n╰────╯\n", ""},
		{"✋  Action Required", asking + strings.Repeat("another screen\n", 10), ""},
	} {
		s := screen.New(60, 20, 0)
		s.Feed([]byte("\x1b]0;" + c.title + "\a" + strings.ReplaceAll(c.rows, "\n", "\r\n")))
		if got := parseDialog(readView(s).frame).kind; got != c.kind {
			t.Errorf("with the title %q the dialog is %q in:\n%s", c.title, got, c.rows)
		}
	}
}

func TestAnOptionOfAFormIsPickedWithTheKeyThatConfirms(t *testing.T) {
	const form = "╭────╮\r\n│ Sure? │\r\n│ │\r\n│ ● 1.  Yes │\r\n│   2.  No │\r\n│ │\r\n" +
		"│ Enter to select · Esc to cancel │\r\n╰────╯"
	box := &scriptedBox{screen: screen.New(60, 20, 0), frames: []string{""}}
	box.screen.Feed([]byte(form))
	filler := formFiller{
		ctx: t.Context(), terminal: box, keys: store(t.TempDir()).readBindings(),
		shown: parseDialog(readFrame(box.screen)),
	}
	must(t, filler.fill([]formPart{{Type: "yesno"}}, []question.Reply{{Picks: []int{0}}}))
	if !slices.Equal(box.keys, []string{"\r"}) {
		t.Errorf("the keys are %q", box.keys)
	}
}
