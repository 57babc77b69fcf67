package review

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/clipperhouse/displaywidth"
)

const oddPatch = `diff --git "a/\033[2J\n\377.go" "b/\033[2J\n\377.go"` + "\n@@ -1,2 +1,3 @@ \x1b]0;heading\a\n" +
	"-\tname := \"日本\" // \x1b[31m\u009b\u202e\xff\r\n+\tname := \"日本語\" // 👨‍👩‍👧\u0301\n \r\n+" +
	"名前のとても長い行、名前のとても長い行、名前のとても長い行、名前のとても長い行、名前のとても長い行 END\n" +
	"\\ No newline at end of file\n" +
	"diff --git a/old b/new\nrename from old\nrename to new\n" + cartPatch

func TestTheScreenShowsEachKindOfChange(t *testing.T) {
	h := newHarness(t, oddPatch)
	h.resize(80, 40)
	h.shows("cart 4 files +4 -2 since main", "<U+001B>[31m<U+009B><U+202E>�^M", "↪", "END no newline at the end",
		"R new", "renamed from old", "2 - return price; 2 + const sum", "binary, or too large to show")
	newHarness(t, "").shows("Nothing has changed since main.")
}

var styles = regexp.MustCompile("\x1b\\[[0-9;]*m")

// checkScreen fails unless the screen has exactly the terminal's size, and no control character but its own styles.
func (h harness) checkScreen() {
	h.tb.Helper()
	lines := strings.Split(styles.ReplaceAllString(h.View().Content, ""), "\n")
	for _, line := range lines {
		if displaywidth.String(line) != h.width || len(lines) != h.height || !utf8.ValidString(line) ||
			strings.ContainsFunc(line, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			h.tb.Fatalf("at %d×%d, one of %d lines is %q", h.width, h.height, len(lines), line)
		}
	}
}

func TestAnyKeysAtAnySizeLeaveACleanScreen(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	keys := []rune("jjjjkk gG][\tlhfvvccdum/nNe?xs名\n\n\x1b\x1b")
	for range 20 {
		h := newHarness(t, oddPatch)
		h.dark, h.profile = new(random.IntN(2) == 0), colorprofile.TrueColor
		for range 150 {
			switch random.IntN(20) {
			case 0:
				h.resize([]int{1, 7, 39, 80, 100, 190}[random.IntN(6)], []int{1, 2, 5, 24}[random.IntN(4)])
			case 1:
				h.Update(tea.PasteMsg{Content: "one\r\n\t日本 \x1b]52;c;x\a\xff"})
			case 2:
				h.load([]string{"", cartPatch, oddPatch, oddPatch}[random.IntN(4)])
			default:
				h.keys(string(keys[random.IntN(len(keys))]))
			}
			h.checkScreen()
		}
	}
}

func TestKeysMoveByHunkFileAndMatch(t *testing.T) {
	h := newHarness(t, oddPatch)
	for _, step := range [][2]string{
		{"\t", "▌R new"}, {"]", "▌ @@ line 1"}, {"/SUM\n", "Nothing matches"}, {"/sum\n", "▌ 2 + const sum"},
		{"n", "▌ 3 + return sum"}, {"n", "▌ 2 + const sum"}, {"N", "▌ 3 + return sum"}, {"/logo\n", "▌M logo.png"},
		{"fk\n", "▌M cart.js"},
	} {
		h.keys(step[0])
		h.shows(step[1])
	}
}

func TestOnlyTheWordsThatDifferStandOut(t *testing.T) {
	for _, c := range [][3]string{
		{"return total(items) + tax", "return total(item) + tax", "items"},
		{"title = '日本語' // the name", "title = '日本誤' // the name", "日本語"},
		{"nothing alike", "quite other text", ""},
	} {
		if from, to := difference(c[0], c[1]); c[0][from:to] != c[2] {
			t.Errorf("%q beside %q: %q", c[0], c[1], c[0][from:to])
		}
	}
}
