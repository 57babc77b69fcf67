package draft

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/wire"
)

func TestUnfold(t *testing.T) {
	folds := Folds{
		Placeholder: `\[#\d (\d)\]`,
		Holds:       func(match []string, paste string) bool { return match[1] == strconv.Itoa(len(paste)) },
	}
	pastes := []console.Paste{{Text: "aa"}, {Text: "bb", Before: "[#1 2]"}, {Text: "ccc", Before: "[#1 2][#2 2]"}}
	for text, want := range map[string]string{
		"[#1 2] and [#2 2]":  "aa and bb",
		"[#2 2][#3 3][#1 2]": "bbcccaa",
		"only [#1 2] stayed": "only aa stayed",
		"[#4 9] is unknown":  "[#4 9] is unknown",
	} {
		if got := folds.Unfold(text, pastes).Text(); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	want := []wire.DraftPart{{Text: "see "}, {Text: "ccc", Folded: true}}
	if got := folds.Unfold("see [#3 3]", pastes).Parts; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPastedLinesGetTheirTabsBack(t *testing.T) {
	pasted := "\tif x {\n\t\tif x {\n\t}"
	shown := "mine:  a\n" + strings.ReplaceAll(pasted, "\t", "  ")
	if got := withTabs(shown, "  ", []console.Paste{{Text: pasted}}); got != "mine:  a\n"+pasted {
		t.Errorf("got %q", got)
	}
}

func TestADraftCannotEndItsPaste(t *testing.T) {
	if got := Typable("a\x1b[201~\r\tb\n\u009b"); got != "a[201~\tb\n" {
		t.Errorf("got %q", got)
	}
}
