package keys

import (
	"bytes"
	"slices"
	"testing"

	"github.com/berth/berth/sidecar/internal/screen"
)

// No name is sent as nothing, and a detach key is found as the terminal sends it.
func FuzzNames(f *testing.F) {
	for _, name := range []string{"Enter", "C-M-S-F5", "BTab", "up", "C--", `ctrl-\`, "^_", "M-\xff"} {
		f.Add(name, false, false)
		f.Add(name, true, true)
	}
	f.Fuzz(func(t *testing.T, name string, kitty, other bool) {
		var modes screen.Modes
		if kitty {
			modes.KittyFlags = 1
		}
		if other {
			modes.ModifyOtherKeys = 2
		}
		if name != "" && len(Encode(name, modes)) == 0 {
			t.Fatal("nothing is sent")
		}
		if key, err := ParseDetachKey(name); err == nil && key != 0 {
			press := Encode("C-"+string(rune(key)), modes)
			if _, detach := (&Detector{Key: key}).Scan(press); !detach {
				t.Fatalf("%q does not detach", press)
			}
		}
	})
}

// However input is split, the same bytes pass: all of them, or those before the key.
func FuzzDetector(f *testing.F) {
	for _, input := range slices.Concat(presses, others) {
		f.Add([]byte("a"+input+"\x1b"), uint8(1))
	}
	f.Fuzz(func(t *testing.T, input []byte, size uint8) {
		scan := func(size int) (passed []byte, detached bool) {
			d := Detector{Key: '\\'}
			for piece := range slices.Chunk(input, size) {
				pass, detach := d.Scan(piece)
				passed = append(passed, pass...)
				if detach {
					return passed, true
				}
				if d.Holding() > longestKey+1 {
					t.Fatalf("%d bytes are held back", d.Holding())
				}
			}
			return append(passed, d.Flush()...), false
		}
		want, pressed := scan(len(input) + 1)
		got, detached := scan(int(size) + 1)
		if !bytes.Equal(got, want) || detached != pressed || !bytes.HasPrefix(input, got) ||
			!detached && len(got) != len(input) {
			t.Fatalf("in pieces %q and %t, whole %q and %t", got, detached, want, pressed)
		}
	})
}
