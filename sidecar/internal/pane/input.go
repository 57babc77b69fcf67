package pane

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// drawTime is how long an agent has to act on the person's last key before a halt.
	drawTime = 300 * time.Millisecond
	// draftTimeout bounds the writing of a draft.
	draftTimeout = time.Minute
	// inputTimeout is how long a move's result waits for the draft and the keys to be back.
	inputTimeout = 15 * time.Second
	// enterPause is the silence before a kept Enter, which an agent takes for a
	// part of a paste if it comes right after text.
	enterPause = 200 * time.Millisecond
	// escapePause keeps an Esc and the next key from being read as one.
	escapePause = 100 * time.Millisecond
)

// carriedInput is the person's draft on its way from one launch to the next. The
// keys that they type meanwhile are kept by the console.
type carriedInput struct {
	mu    sync.Mutex
	draft wire.Draft
	// open is closed once a program takes the person's keys again. It is nil outside a move.
	open chan struct{}
}

// add carries a draft, after any that has not been put back yet.
func (c *carriedInput) add(more wire.Draft) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draft = wire.Draft{Shell: c.draft.Shell || more.Shell, Parts: slices.Concat(c.draft.Parts, more.Parts)}
}

// close begins a move, for whose end [carriedInput.await] waits.
func (c *carriedInput) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == nil {
		c.open = make(chan struct{})
	}
}

func (c *carriedInput) current() (_ wire.Draft, open <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.draft, c.open
}

func (c *carriedInput) dropDraft() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draft = wire.Draft{}
}

func (c *carriedInput) reopen() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open != nil {
		close(c.open)
		c.open = nil
	}
}

// await returns once a program takes the person's keys.
func (c *carriedInput) await(ctx context.Context) {
	if _, open := c.current(); open != nil {
		select {
		case <-open:
		case <-ctx.Done():
		}
	}
}

// readDraft reads the input box of an agent that is about to be ended. The caller has the terminal.
func (r *run) readDraft() (wire.Draft, error) {
	p := r.pane
	driver, ok := r.driver.(draft.Driver)
	if !ok || p.console.LastTyping().IsZero() || p.journal.current().State != wire.Idle {
		return wire.Draft{}, nil
	}
	if p.journal.current().Suspended {
		p.Continue()
	}
	found, err := driver.ReadDraft(r.life, p.console)
	if err != nil && r.life.Err() == nil {
		return found, fmt.Errorf(
			"the draft in the agent's input box cannot be kept: %w; submit it, or clear it with Ctrl-C", err)
	}
	return found, nil
}

// returnInput gives the program of a move the draft, and then the keys that were typed meanwhile.
func (r *run) returnInput() {
	p := r.pane
	takesText := func(s wire.Status) bool { return s.State != wire.Starting && s.State != wire.Blocked }
	for returned := false; !returned && r.life.Err() == nil; {
		if !takesText(p.journal.current()) {
			// What the person types now answers the dialog on the screen. What they typed before must not.
			r.whileCurrent(func() {
				p.console.KeepKeys(false)
				p.input.reopen()
			})
			_, _ = p.journal.await(r.life, takesText)
		}
		r.whileCurrent(func() {
			returned = takesText(p.journal.current())
			if returned {
				p.console.KeepKeys(true)
				r.typeCarried()
			}
		})
	}
}

// whileCurrent runs do with the terminal, unless the run has ended before it gets that.
func (r *run) whileCurrent(do func()) {
	_ = r.pane.console.Exclusively(func() error {
		if r.life.Err() == nil {
			do()
		}
		return nil
	})
}

func (r *run) typeCarried() {
	p := r.pane
	defer p.input.reopen()
	ctx, stop := context.WithTimeout(r.life, draftTimeout)
	defer stop()
	carried, _ := p.input.current()
	keys := p.console.TakeKeys(carried.Empty())
	if carried.Empty() && len(keys) == 0 {
		return
	}
	var err error
	if driver, ok := r.driver.(draft.Driver); ok {
		err = driver.WriteDraft(ctx, p.console, carried)
	} else if r.chat != nil {
		r.chat.view.AddDraft(draft.Typable(carried.Text()))
	}
	if err != nil && !carried.Empty() {
		// The draft waits for the next move, or the pane's end. The keys would be wrong without it.
		p.log.Warn("sidecar.draft_undelivered", "reason", err)
		p.console.TakeKeys(false)
		p.console.KeepKeys(false)
		return
	}
	p.input.dropDraft()
	for more := true; more; more = len(keys) > 0 {
		r.typeKeys(ctx, keys)
		keys = p.console.TakeKeys(true)
	}
}

// typeKeys types kept keys with the pauses that make them mean what they meant.
func (r *run) typeKeys(ctx context.Context, kept [][]byte) {
	c := r.pane.console
	for _, keys := range splitAtEnter(kept) {
		if string(keys) == "\r" && r.driver != nil {
			if pacer, ok := r.driver.(agent.Pacer); ok {
				pacer.BeforeKey(ctx, "Enter")
			}
			drawn, stop := context.WithTimeout(ctx, 10*enterPause)
			_ = c.Quiet(drawn, enterPause)
			stop()
		}
		if c.TypeForPerson(ctx, keys) != nil {
			return
		}
		if last := keys[len(keys)-1]; last == '\x1b' || last == '\r' {
			time.Sleep(escapePause)
		} else {
			time.Sleep(keyGap / 2)
		}
	}
}

// splitAtEnter makes each Enter that is not inside a paste a piece of its own.
func splitAtEnter(kept [][]byte) (pieces [][]byte) {
	var all []byte
	pasting := false
	for _, keys := range kept {
		start := len(all)
		for _, key := range keys {
			enter := key == '\r' && !pasting && !bytes.HasSuffix(all[start:], []byte("\x1b"))
			all = append(all, key)
			if enter {
				pieces = append(pieces, all[start:len(all)-1], []byte("\r"))
				start = len(all)
			}
			pasting = bytes.HasSuffix(all, []byte(console.PasteStart)) ||
				pasting && !bytes.HasSuffix(all, []byte(console.PasteEnd))
		}
		pieces = append(pieces, all[start:])
	}
	return slices.DeleteFunc(pieces, func(piece []byte) bool { return len(piece) == 0 })
}

// showLostDraft puts a draft that no program took on the pane's last screen, which is never stored.
func (p *pane) showLostDraft() {
	if carried, _ := p.input.current(); !carried.Empty() {
		lines := strings.ReplaceAll(draft.Typable(carried.Text()), "\n", "\r\n")
		p.console.Print("berth: the input box held this draft:\r\n" + lines)
	}
}
