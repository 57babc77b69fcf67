package claude

import (
	"fmt"
	"slices"
	"testing"

	"github.com/berth/berth/sidecar/internal/screen"
)

func TestADialogsOptionsEndAtThePanelBesideThem(t *testing.T) {
	for _, panel := range []string{"", "│1 file changed"} {
		s := screen.New(60, 6, 0)
		for y, row := range []string{" Proceed?", " ❯ 1. Yes │ always", "   2. No, and", "      say why", ""} {
			s.Feed(fmt.Appendf(nil, "\x1b[%dH%s\x1b[30G%s", y+1, row, panel))
		}
		s.Feed([]byte("\x1b[2;2H"))
		if got, want := readDialog(s).Options, []string{"Yes │ always", "No, and say why"}; !slices.Equal(got, want) {
			t.Errorf("beside %q the options are %q, want %q", panel, got, want)
		}
	}
}
