package chat

import (
	"slices"
	"strings"
	"testing"
)

// However input is split, it is the same keys, and no text in them steers a terminal.
func FuzzDecoder(f *testing.F) {
	f.Add([]byte("né\x1b[1;5D\x1b\x1b[C\x1bOA\r"), uint8(0))
	f.Add([]byte(pasteStart+"a\r\n\x1b[31mb"+pasteEnd+"\xf0\x9f\x1b"), uint8(2))
	f.Fuzz(func(t *testing.T, input []byte, size uint8) {
		decode := func(size int) (keys []key) {
			var d decoder
			for piece := range slices.Chunk(input, size) {
				for _, k := range d.decode(piece) {
					if last := len(keys) - 1; last >= 0 && k.name == keyText && keys[last].name == keyText {
						keys[last].text += k.text
					} else {
						keys = append(keys, k)
					}
				}
			}
			return keys
		}
		want, got := decode(len(input)+1), decode(int(size)+1)
		if !slices.Equal(got, want) ||
			slices.ContainsFunc(got, func(k key) bool { return strings.ContainsAny(k.text, "\x1b\r\a\u009b") }) {
			t.Fatalf("in pieces %#v, whole %#v", got, want)
		}
	})
}
