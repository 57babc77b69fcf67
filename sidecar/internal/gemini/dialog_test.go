package gemini

import (
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/screen"
)

func TestADialogIsReadAboveWhatIsLeftOfTheFooter(t *testing.T) {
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
		{"✋  Action Required", asking + "a\nscreen\nof its own\n", ""},
	} {
		s := screen.New(60, 20, 0)
		s.Feed([]byte("\x1b]0;" + c.title + "\a" + strings.ReplaceAll(c.rows, "\n", "\r\n")))
		if got := parseDialog(readView(s).frame).kind; got != c.kind {
			t.Errorf("with the title %q the dialog is %q in:\n%s", c.title, got, c.rows)
		}
	}
}
