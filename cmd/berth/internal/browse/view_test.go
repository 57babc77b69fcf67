package browse

import (
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

// showing returns a browser on a file, after a key for each character. The
// commands that it returns are not run, so nothing is called.
func showing(content, keys string, width, height int) []string {
	const path = "/root/名前.go"
	b := &browser{theme: ui.AnyBackground, named: []string{"/else/where"}}
	b.Update(tea.WindowSizeMsg{Width: width, Height: height})
	b.Update(answer{
		listing: &api.FileListing{
			Path: "/root", Truncated: true, Entries: []api.FileInfo{{Name: "名前.go", Type: api.TypeFile}},
		},
		file: newDocument(path, api.FileContent{Path: path, Content: []byte(content)}),
	})
	for _, r := range keys {
		if r < ' ' {
			b.Update(tea.KeyPressMsg{Code: r})
		} else {
			b.Update(tea.KeyPressMsg{Code: r, Text: string(r)})
		}
	}
	return strings.Split(ansi.Strip(b.View().Content), "\n")
}

func TestEveryViewFillsEverySize(t *testing.T) {
	content := strings.Repeat("\tif \"日本語 #️⃣ 👍🏽 🇯🇵 é\x1b\" // "+strings.Repeat("字", 50)+"\n", 30)
	for _, keys := range []string{"", "G", "l", "ll", "\t", "a", "/字", "/字\rN", "\t\r"} {
		for _, width := range []int{0, 1, 5, 12, 31, 59, 60, 81, 201} {
			for _, height := range []int{4, 9, 40} {
				lines := showing(content, keys, width, height)
				if len(lines) != height ||
					slices.ContainsFunc(lines, func(l string) bool { return ansi.StringWidth(l) != width }) {
					t.Fatalf("after %q, this is not %d by %d:\n%s", keys, width, height, strings.Join(lines, "\n"))
				}
			}
		}
	}
}

func TestASearchScrollsToTheEndOfALongLine(t *testing.T) {
	screen := strings.Join(showing("a\tb\n"+strings.Repeat("x字", 50_000)+"Needle", "/needle\r", 80, 6), "\n")
	if !strings.Contains(screen, "x字Needle") || !strings.Contains(screen, "match 1 of 1, in line 2") {
		t.Errorf("the match is not shown:\n%s", screen)
	}
}

func TestScrollingSidewaysStopsAtTheEndOfTheText(t *testing.T) {
	screen := strings.Join(showing(strings.Repeat("x", 100)+"end", strings.Repeat("l", 20), 80, 6), "\n")
	if !strings.Contains(screen, "xxend") {
		t.Errorf("the end is not shown:\n%s", screen)
	}
}
