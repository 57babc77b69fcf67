package keys

import (
	"testing"

	"github.com/berth/berth/sidecar/internal/screen"
)

func TestEncode(t *testing.T) {
	for _, test := range []struct {
		modes screen.Modes
		sends map[string]string
	}{
		{screen.Modes{}, map[string]string{
			"Enter": "\r", "Escape": "\x1b", "BSpace": "\x7f", "BTab": "\x1b[Z", "S-Tab": "\x1b[Z",
			"C-c": "\x03", "C-C": "\x03", "ctrl-c": "\x03", "C-Space": "\x00",
			"M-x": "\x1bx", "C-M-a": "\x1b\x01", "M--": "\x1b-", "S-a": "A",
			"Up": "\x1b[A", "C-Up": "\x1b[1;5A", "F1": "\x1bOP", "F5": "\x1b[15~", "S-Delete": "\x1b[3;2~",
			"enter": "enter", "up": "up", "C-": "C-", "C-section": "C-section", "Hello": "Hello", "": "",
		}},
		{screen.Modes{AppCursor: true}, map[string]string{"Up": "\x1bOA", "C-Up": "\x1b[1;5A", "PageUp": "\x1b[5~"}},
		{screen.Modes{KittyFlags: 1}, map[string]string{
			"Enter": "\r", "Escape": "\x1b[27u", "C-c": "\x1b[99;5u", "S-Enter": "\x1b[13;2u",
		}},
		{screen.Modes{ModifyOtherKeys: 2}, map[string]string{
			"Escape": "\x1b", "C-c": "\x1b[27;5;99~", "S-Tab": "\x1b[Z",
		}},
	} {
		for name, want := range test.sends {
			if got := string(Encode(name, test.modes)); got != want {
				t.Errorf("%q in %+v: got %q, want %q", name, test.modes, got, want)
			}
		}
	}
}
