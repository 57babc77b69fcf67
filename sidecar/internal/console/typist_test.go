package console

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestOnlyKeysWaitWhileBerthTypes(t *testing.T) {
	var cause error
	in := input{holding: true, abort: func(err error) { cause = err }}
	const reply = "\x1b[?62c"
	if urgent, _ := in.hold([]byte("a" + reply + PasteStart + "\x03")); string(urgent) != reply || cause != nil {
		t.Errorf("%q passed, and the typing ended with %v", urgent, cause)
	}
	urgent, _ := in.hold([]byte(PasteEnd + "\r\x1b[99;5u"))
	if string(urgent) != "\x1b[99;5u" || cause == nil || in.held != nil {
		t.Errorf("%q passed, %q waits, and the typing ended with %v", urgent, in.held, cause)
	}
}

func TestTypingThatIsCancelledLeavesNoPasteOpen(t *testing.T) {
	const typing, reply = PasteStart + "日本語 and more" + PasteEnd + PasteStart + "x" + PasteEnd, "\x1b[0n"
	for sent := range len(typing) {
		in := input{typing: []byte(typing), queue: []byte(typing[sent:] + reply), queuedAfter: len(reply)}
		in.dropUnwritten()
		got, replied := strings.CutSuffix(typing[:sent]+string(in.queue), reply)
		whole := strings.Count(got, "\x1b") == 2*strings.Count(got, PasteStart) && !inPaste([]byte(got))
		if !replied || !whole || !utf8.ValidString(got) || len(got) > sent+2*len(PasteEnd) {
			t.Errorf("after %d bytes the program gets %q", sent, got)
		}
	}
}
