package console

import (
	"bytes"
	"context"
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

// TakeKeys returns the keys that were kept, in the pieces in which they came. With
// last set and none left, the keeping ends, so that no key can overtake a kept one.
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

// keep keeps the keys in p, and returns the rest. The caller holds mu.
func (in *input) keep(p []byte) (reports []byte) {
	var keys []byte
	for len(p) > 0 {
		n := reportLength(p)
		switch {
		case n > 0:
			reports = append(reports, p[:n]...)
		case bytes.HasPrefix(p, []byte("\x1b[<")): // A click was aimed at a screen that is gone.
			n = bytes.IndexAny(p, "Mm") + 1
		default:
			keys = append(keys, p[0])
		}
		p = p[max(n, 1):]
	}
	if len(keys) > 0 {
		in.kept = append(in.kept, keys)
	}
	return reports
}

// TypeForPerson is [Console.Type] for what the person wrote, and may be a draft.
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

func (in *input) isKeeping() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.keeping
}
