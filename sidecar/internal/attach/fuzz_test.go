package attach

import (
	"bytes"
	"slices"
	"testing"
)

// The go-between only adds to the output, and the same however that is split.
func FuzzGoBetween(f *testing.F) {
	f.Add([]byte("a\x1b]9;done\ab\x1b]52;c;aGk=\x1b\\"), uint8(0))
	f.Add([]byte("\x1bPtmux;\x1b\x1b]9;done\x1b\x1b\\\x1b\\\x1b]777;part\x18\a"), uint8(3))
	f.Fuzz(func(t *testing.T, output []byte, size uint8) {
		pass := func(size int) (shown []byte, copies []string) {
			g := tmuxFilter{copied: func(text []byte) { copies = append(copies, string(text)) }}
			for piece := range slices.Chunk(output, size) {
				shown = append(shown, g.pass(piece)...)
			}
			return shown, copies
		}
		want, wantCopies := pass(len(output) + 1)
		got, copies := pass(int(size) + 1)
		if !bytes.Equal(got, want) || !slices.Equal(copies, wantCopies) {
			t.Fatalf("in pieces %q and %q, whole %q and %q", got, copies, want, wantCopies)
		}
		rest := output
		for _, b := range got {
			rest = bytes.TrimPrefix(rest, []byte{b})
		}
		if len(rest) > 0 {
			t.Fatalf("%q lacks %q", got, rest)
		}
	})
}
