package console

import (
	"bytes"
	"testing"

	"github.com/berth/berth/sidecar/internal/wire"
)

func TestKeysAreKeptAndRepliesAreNot(t *testing.T) {
	var in input
	reports := in.keep([]byte("a\x1b[?62;4c\x1b[D\x1b[<0;3;4Mb\r"))
	if kept := bytes.Join(in.kept, nil); string(reports) != "\x1b[?62;4c" || string(kept) != "a\x1b[Db\r" {
		t.Errorf("passed %q, and kept %q", reports, kept)
	}
}

func TestAPasteIsRememberedHoweverItIsSplit(t *testing.T) {
	const input = "x" + PasteStart + "short" + PasteEnd + PasteStart + "a\rb\r\nc" + PasteEnd + "y"
	for size := 1; size <= len(input); size++ {
		c := New(nil, wire.Size{})
		c.typing.remember = true
		for rest := input; rest != ""; rest = rest[min(size, len(rest)):] {
			c.noteTyping([]byte(rest[:min(size, len(rest))]))
		}
		if got := c.Pastes(); len(got) != 1 || got[0].Text != "a\nb\nc" {
			t.Errorf("in pieces of %d: got %q", size, got)
		}
	}
}
