package attach

import (
	"slices"
	"strings"
	"testing"
)

func TestTheGoBetweenAddsTheSameHoweverTheOutputIsSplit(t *testing.T) {
	const wrapped = "\x1bPtmux;\x1b\x1b]9;done\x1b\x1b\\\x1b\\"
	for output, want := range map[string]struct {
		output string
		copies []string
	}{
		"a\x1b]9;done\ab":                       {output: "a\x1b]9;done\a" + wrapped + "b"},
		"\x1b]9;done\x1b\\\x1b]9;done\a":        {output: "\x1b]9;done\x1b\\" + wrapped + "\x1b]9;done\a" + wrapped},
		"\x1b]52;c;aGk=\a\x1b]52;c;?\a":         {copies: []string{"hi"}},
		"\x1b]0;title\a\x1b[1m]9;text\a":        {},
		"\x1b]9;part\x1b[m\a\x1b]9;part\x18\a":  {},
		wrapped + "\x1b]52;;eW8=\x1b\\ and on.": {copies: []string{"yo"}},
	} {
		if want.output == "" {
			want.output = output
		}
		for size := 1; size <= len(output); size++ {
			var got []byte
			var copies []string
			f := tmuxFilter{copied: func(text []byte) { copies = append(copies, string(text)) }}
			for piece := range slices.Chunk([]byte(output), size) {
				got = append(got, f.pass(piece)...)
			}
			if string(got) != want.output || !slices.Equal(copies, want.copies) {
				t.Errorf("%q in pieces of %d: got %q and the copies %q", output, size, got, copies)
			}
		}
	}
}

func TestAnEndlessSequenceIsNotKept(t *testing.T) {
	f := tmuxFilter{copied: func([]byte) { t.Error("a part of it was copied") }}
	f.pass([]byte("\x1b]52;c;" + strings.Repeat("AAAA", longestOSC/2) + "\a"))
	if len(f.body) > longestOSC {
		t.Errorf("%d bytes were kept", len(f.body))
	}
}
