package console

import (
	"bytes"
	"slices"
	"strings"
	"time"
)

// The marks around a bracketed paste.
const (
	PasteStart = "\x1b[200~"
	PasteEnd   = "\x1b[201~"
)

const (
	// mostPasted bounds the bytes of the pastes that are remembered.
	mostPasted = 4 << 20
	// shortPaste is the length up to which every agent shows a paste of few lines as it is.
	shortPaste = 150
)

// A Paste is one that an input box may not show as it is: it may fold it into a
// placeholder, and it draws a tab as spaces.
type Paste struct {
	Text string
	// Before is the screen's text as the paste began.
	Before string
}

// typing is what is remembered of the person's input to one agent, in memory only.
type typing struct {
	last time.Time
	// remember is unset for a plain program, which has no input box.
	remember bool
	pastes   []Paste
	size     int
	// pending is the paste that has begun, or else what may be the start of its mark.
	pending []byte
	pasting bool
	before  string
}

// Pastes returns the person's latest pastes into the program, the oldest first.
func (c *Console) Pastes() []Paste {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.typing.pastes)
}

func (c *Console) noteTyping(p []byte) {
	c.mu.Lock()
	defer c.mu.Unlock()
	t := &c.typing
	t.last = time.Now()
	if !t.remember {
		return
	}
	// Only the end of what is pending can hold a part of a mark.
	searched := max(len(t.pending)-len(PasteEnd), 0)
	t.pending = append(t.pending, p...)
	for ; ; searched = 0 {
		mark := PasteStart
		if t.pasting {
			mark = PasteEnd
		}
		i := bytes.Index(t.pending[searched:], []byte(mark))
		if i < 0 {
			break
		}
		if t.pasting {
			t.add(string(t.pending[:searched+i]))
		} else {
			t.before = c.screen.Text(0)
		}
		t.pending, t.pasting = t.pending[searched+i+len(mark):], !t.pasting
	}
	if !t.pasting || len(t.pending) > mostPasted {
		t.pending, t.pasting = bytes.Clone(t.pending[max(len(t.pending)-len(PasteStart), 0):]), false
	}
}

func (t *typing) add(text string) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if len(text) <= shortPaste && strings.Count(text, "\n") < 2 && !strings.Contains(text, "\t") {
		return
	}
	t.pastes = append(t.pastes, Paste{text, t.before})
	t.size += len(text) + len(t.before)
	for t.size > mostPasted && len(t.pastes) > 1 {
		t.size -= len(t.pastes[0].Text) + len(t.pastes[0].Before)
		t.pastes = slices.Delete(t.pastes, 0, 1)
	}
}
