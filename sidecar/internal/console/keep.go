package console

import (
	"bytes"
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// KeepKeys says whether the keys that clients type are kept for [Console.TakeKeys],
// and not passed on. A terminal's replies are always passed on, since a program
// that starts waits for them.
func (c *Console) KeepKeys(keep bool) {
	in := &c.input
	in.mu.Lock()
	defer in.mu.Unlock()
	in.keeping = keep
	if keep {
		in.held = in.keep(in.held)
	}
}

// TakeKeys returns the keys that were kept, in the pieces in which they came. If last is set and
// there are none, it also stops keeping keys, in one step, so that no new key overtakes a kept one.
func (c *Console) TakeKeys(last bool) [][]byte {
	in := &c.input
	in.mu.Lock()
	defer in.mu.Unlock()
	kept := in.kept
	in.kept = nil
	if last && len(kept) == 0 {
		in.keeping = false
	}
	return kept
}

// AddKeys puts keys that were typed in another pane ahead of the kept ones.
func (c *Console) AddKeys(keys [][]byte) {
	c.input.mu.Lock()
	defer c.input.mu.Unlock()
	c.input.kept = append(keys, c.input.kept...)
}

var mouseClick = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[<[^Mm]*[Mm]`) })

// keep keeps the keys in p, and returns the rest. The caller holds mu.
func (in *input) keep(p []byte) []byte {
	keys, reports := splitReports(p)
	keys = mouseClick().ReplaceAll(keys, nil) // A click was aimed at a screen that is gone.
	if len(keys) > 0 {
		in.kept = append(in.kept, keys)
	}
	return reports
}

// TypeForPerson is [Console.Type] for text that is the person's, and so may become a draft.
func (c *Console) TypeForPerson(ctx context.Context, p []byte) error {
	c.noteTyping(p)
	return c.Type(ctx, p)
}

// LastTyping returns when the person last typed into the program. It is zero if they never did.
func (c *Console) LastTyping() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.typing.last
}

// LastEscape returns when the person last pressed Esc or Ctrl-C.
func (c *Console) LastEscape() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.typing.lastEscape
}

// endsWithEscape reports whether p ends with the key Esc, in any keyboard mode.
func endsWithEscape(p []byte) bool {
	return slices.ContainsFunc([]string{"\x1b", "\x1b[27u", "\x1b[27;1u", "\x1b[27;1:1u"}, func(key string) bool {
		return bytes.HasSuffix(p, []byte(key))
	})
}

func (in *input) isKeeping() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.keeping
}

// The marks around a bracketed paste.
const (
	PasteStart = "\x1b[200~"
	PasteEnd   = "\x1b[201~"
)

const (
	// maxPasted bounds the bytes of the pastes that are remembered.
	maxPasted = 4 << 20
	// shortPaste is the length up to which every agent shows a paste of few lines as it is.
	shortPaste = 150
)

// A Paste is pasted text that an input box may not show as it is, because the box folds
// long text into a placeholder, and draws a tab as spaces.
type Paste struct {
	Text string
	// Before is the screen's text as the paste began.
	Before string
}

// typing is what is remembered of the person's input to one agent, in memory only.
type typing struct {
	last, lastEscape time.Time
	// remember is unset for a plain program, which has no input box.
	remember bool
	pastes   []Paste
	size     int
	// pending is the paste that has begun, or else the last bytes, which may be a part of PasteStart.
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
	if endsWithEscape(p) || endsWithCtrlC(p) {
		t.lastEscape = t.last
	}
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
	if !t.pasting || len(t.pending) > maxPasted {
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
	for t.size > maxPasted && len(t.pastes) > 1 {
		t.size -= len(t.pastes[0].Text) + len(t.pastes[0].Before)
		t.pastes = slices.Delete(t.pastes, 0, 1)
	}
}
