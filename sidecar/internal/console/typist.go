package console

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"
	"unicode/utf8"
)

// ErrCtrlC ends berth's typing when the person presses that key.
var ErrCtrlC = errors.New("it was cancelled with Ctrl-C")

// Exclusively runs do while no one else types. Keys from clients wait, and are passed
// on afterwards. Ctrl-C and a terminal's replies do not wait.
func (c *Console) Exclusively(do func() error) error {
	in := &c.input
	in.typist.Lock()
	defer in.typist.Unlock()
	in.mu.Lock()
	in.holding = true
	in.mu.Unlock()
	defer func() {
		in.mu.Lock()
		defer in.mu.Unlock()
		if len(in.held) > 0 {
			in.lastKey = time.Now()
		}
		in.put(in.held)
		in.holding, in.held, in.abort = false, nil, nil
	}()
	return do()
}

// Abortably is Exclusively for typing that Ctrl-C and [Console.Abort] cancel, through its context.
func (c *Console) Abortably(ctx context.Context, do func(context.Context) error) error {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	return c.Exclusively(func() error {
		c.input.mu.Lock()
		c.input.abort = abort
		c.input.mu.Unlock()
		return do(ctx)
	})
}

// Abort cancels what is being typed, if anything is.
func (c *Console) Abort(cause error) {
	c.input.mu.Lock()
	defer c.input.mu.Unlock()
	if c.input.abort != nil {
		c.input.abort(cause)
	}
}

// PressCtrlC is [Console.Type] for that key. The person's own Ctrl-C is dropped for
// the given time, because an agent exits at the second press and they cannot see the first.
func (c *Console) PressCtrlC(ctx context.Context, alone time.Duration) error {
	c.input.mu.Lock()
	c.input.noCtrlCUntil = time.Now().Add(alone)
	c.input.mu.Unlock()
	return c.Type(ctx, []byte{0x03})
}

// dropsCtrlC reports whether p is a Ctrl-C that comes too soon after berth's. The caller holds mu.
func (in *input) dropsCtrlC(p []byte) bool {
	return len(p) > 0 && ctrlCLength(p) == len(p) && time.Now().Before(in.noCtrlCUntil)
}

// SendUrgent handles a Ctrl-C without waiting for the terminal, if berth is typing or has just pressed
// that key itself. It reports whether it has dealt with the keys.
func (c *Console) SendUrgent(keys []byte) bool {
	in := &c.input
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.dropsCtrlC(keys) {
		return true
	}
	overtakes := in.abort != nil && endsWithCtrlC(keys)
	if overtakes {
		keys, _ = in.hold(keys)
		in.put(keys)
	}
	return overtakes
}

// hold keeps a client's keys until berth has typed, and returns what must not wait. As in
// any terminal, Ctrl-C drops the input that is ahead of it. The caller holds mu.
func (in *input) hold(p []byte) (urgent []byte, typed bool) {
	keys, reports := splitReports(p)
	in.held = append(in.held, keys...)
	if !endsWithCtrlC(keys) || inPaste(in.held) {
		return reports, false
	}
	if in.abort != nil {
		in.abort(ErrCtrlC)
	}
	in.dropUnwritten()
	in.held = nil
	return append(reports, keys[len(keys)-ctrlCLength(keys):]...), true
}

// dropUnwritten removes from the queue what Type has yet to write, and returns its length. It ends a
// paste that has begun, or the program would take all later keys for text. The caller holds mu.
func (in *input) dropUnwritten() int {
	unwritten := min(max(len(in.queue)-in.queuedAfter, 0), len(in.typing))
	if unwritten == 0 {
		return 0
	}
	sent := len(in.typing) - unwritten
	// A mark or a character that is half written is finished.
	end := sent
	if mark := bytes.LastIndexByte(in.typing[:sent], '\x1b'); mark >= 0 {
		end = max(end, min(mark+len(PasteEnd), len(in.typing)))
	}
	for end < len(in.typing) && !utf8.RuneStart(in.typing[end]) {
		end++
	}
	rest := slices.Clone(in.typing[sent:end])
	if inPaste(in.typing[:end]) {
		rest = append(rest, PasteEnd...)
	}
	after := len(in.queue) - in.queuedAfter
	in.queue, in.typing = slices.Concat(in.queue[:after-unwritten], rest, in.queue[after:]), nil
	return unwritten
}

func inPaste(p []byte) bool {
	return bytes.LastIndex(p, []byte(PasteStart)) > bytes.LastIndex(p, []byte(PasteEnd))
}

func endsWithCtrlC(p []byte) bool { return ctrlCLength(p) > 0 }

// ctrlCLength returns the length of the Ctrl-C that p ends with, in any keyboard mode, or 0.
func ctrlCLength(p []byte) int {
	for _, key := range []string{"\x03", "\x1b[99;5u", "\x1b[99;5:1u", "\x1b[27;5;99~"} {
		if bytes.HasSuffix(p, []byte(key)) {
			return len(key)
		}
	}
	return 0
}
