package keys

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// presses are Ctrl-\ in each keyboard mode: with Caps Lock on, repeated, and
// on a layout that has another character on that key.
var presses = []string{"\x1c", "\x1b[92;5u", "\x1b[92;69u", "\x1b[92;5:2u", "\x1b[1105::92;5u", "\x1b[27;5;92~"}

// others are input that must reach the program, however much it looks like one.
var others = []string{
	"a", `\`, "é", "\r", "\x03", "\x1b", "\x1b[A", "\x1bOP", "\x1b[u", "\x1b[<0;1;1M", pasteEnd,
	"\x1b[92u", "\x1b[92;3u", "\x1b[92;7u", "\x1b[92;5:3u", "\x1b[93;5u", "\x1b[27;5;93~", "\x1b[92;5~",
	"\x1b[" + strings.Repeat("1;", longestKey) + "m",
	pasteStart + strings.Join(presses, "") + pasteEnd,
}

func TestParseDetachKey(t *testing.T) {
	for name, want := range map[string]DetachKey{`ctrl-\`: '\\', "C-]": ']', "Ctrl+Q": 'q', "^^": '^', "None": 0} {
		if got, err := ParseDetachKey(name); got != want || err != nil {
			t.Errorf("%q: got %q, %v", name, got, err)
		}
	}
	for _, name := range []string{"", "q", "ctrl-", "ctrl-ab", "ctrl-m", "ctrl-[", "ctrl-1", "alt-q"} {
		if _, err := ParseDetachKey(name); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func TestAnySplitFindsTheSameKeyAndPassesTheSameBytes(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		want := strings.Join(rapid.SliceOf(rapid.SampledFrom(others)).Draw(t, "before"), "")
		input, pressed := []byte(want), rapid.Bool().Draw(t, "pressed")
		if pressed {
			input = append(input, rapid.SampledFrom(presses).Draw(t, "press")+"after"...)
		}
		d := Detector{Key: '\\'}
		var got, pass []byte
		detached := false
		for len(input) > 0 && !detached {
			n := rapid.IntRange(1, len(input)).Draw(t, "read")
			pass, detached = d.Scan(input[:n])
			got, input = append(got, pass...), input[n:]
		}
		got = append(got, d.Flush()...)
		if string(got) != want || detached != pressed {
			t.Fatalf("passed %q and detached: %t; want %q and %t", got, detached, want, pressed)
		}
	})
}

func TestAPasteIsSeenThoughItsMarkerWasFlushed(t *testing.T) {
	const input = pasteStart + "\x1c" + pasteEnd
	d := Detector{Key: '\\'}
	var got []byte
	for i := range len(input) {
		pass, detached := d.Scan([]byte{input[i]})
		got = append(append(got, pass...), d.Flush()...)
		if detached || d.Holding() != 0 {
			t.Fatalf("at byte %d, detached: %t, holding %d", i, detached, d.Holding())
		}
	}
	if _, detached := d.Scan([]byte{0x1c}); string(got) != input || !detached {
		t.Errorf("passed %q; the key after the paste detached: %t", got, detached)
	}
}

func TestOnlyTheChosenKeyDetaches(t *testing.T) {
	for _, test := range []struct {
		key   DetachKey
		input string
		want  bool
	}{
		{0, "\x00\x1c", false},
		{'q', "\x1c", false},
		{'q', "\x11", true},
		{'q', "\x1b[113;6u", false},
		{'_', "\x1b[45:95;6u", true},
		{'^', "\x1b[27;6;94~", true},
	} {
		d := Detector{Key: test.key}
		if _, got := d.Scan([]byte(test.input)); got != test.want {
			t.Errorf("%q with the key %q detached: %t", test.input, test.key, got)
		}
	}
}
