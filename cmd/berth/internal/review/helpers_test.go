package review

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/patch"
	"github.com/berth/berth/supervisor/api"
)

const cartPatch = `diff --git a/cart.js b/cart.js
@@ -1,4 +1,5 @@
 function total() {
-  return price;
+  const sum = price * count;
+  return sum;
 }
 // The end.
diff --git a/logo.png b/logo.png
Binary files a/logo.png and b/logo.png differ
`

// A harness is a review whose commands are not run, so that it calls no supervisor.
type harness struct {
	*model
	tb testing.TB
}

func newHarness(tb testing.TB, text string) harness {
	pane := api.Pane{ID: "p1", Name: "cart", State: sidecar.Idle}
	h := harness{newModel(tb.Context(), Options{Pane: pane, Folder: tb.TempDir()}), tb}
	h.load(text)
	h.resize(80, 24)
	return h
}

func (h harness) load(text string) {
	h.tb.Helper()
	parsed, err := patch.Parse(text)
	if err != nil {
		h.tb.Fatal(err)
	}
	r := reading{changes: sidecar.ReviewChanges{Since: "main"}}
	for _, each := range parsed {
		r.files = append(r.files, newFile(each))
	}
	h.take(r)
}

func (h harness) resize(width, height int) {
	h.Update(tea.WindowSizeMsg{Width: width, Height: height})
	h.View()
}

// keys presses a key for each character. A newline is Enter.
func (h harness) keys(text string) {
	for _, r := range text {
		key := tea.KeyPressMsg{Code: r, Text: string(r)}
		if code, named := map[rune]rune{'\n': tea.KeyEnter, '\x1b': tea.KeyEscape, '\t': tea.KeyTab}[r]; named {
			key = tea.KeyPressMsg{Code: code}
		}
		h.Update(key)
		h.View()
	}
}

// shows looks for each part on the screen, where any run of blanks and line ends counts as one space.
func (h harness) shows(parts ...string) {
	h.tb.Helper()
	screen := ansi.Strip(h.View().Content)
	for _, part := range parts {
		if !strings.Contains(strings.Join(strings.Fields(screen), " "), part) {
			h.tb.Fatalf("the screen lacks %q:\n%s", part, screen)
		}
	}
}

func (h harness) stored() []comment {
	h.tb.Helper()
	n, err := h.store.notes()
	if err != nil {
		h.tb.Fatal(err)
	}
	return n.Comments
}

func (h harness) hasStored(want ...string) {
	h.tb.Helper()
	var got []string
	for _, c := range h.stored() {
		got = append(got, c.Text)
	}
	if strings.Join(got, "|") != strings.Join(want, "|") {
		h.tb.Fatalf("the stored comments are %q, want %q", got, want)
	}
}
