package console

import (
	"slices"
	"testing"
)

// A key counts as typed whatever follows it.
func FuzzReports(f *testing.F) {
	f.Add([]byte("\x1b[?62;4c\x1b[<35;1;1M\x1b[I\x1b]11;rgb:0/0/0\x1b\\"))
	f.Add([]byte("a\x1b]7501;?\ab\x1bP"))
	f.Fuzz(func(t *testing.T, input []byte) {
		n := reportLength(input)
		if n > len(input) || typed(input) && n > 0 && !typed(input[n:]) || !typed(slices.Concat([]byte("a"), input)) {
			t.Fatalf("it opens with a report of %d bytes", n)
		}
	})
}
