// Package carry holds what a move takes from one launch to the next: the person's draft, the
// keys that they type meanwhile, and the processes that the program left. In a handoff to
// another pane, all three go to that pane's sidecar.
package carry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/chat"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/status"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// draftTimeout bounds the writing of a draft.
	draftTimeout = time.Minute
	// inputTimeout is how long a move's result waits for the draft and the keys to be back.
	inputTimeout = 15 * time.Second
)

// No event tells when an agent has dealt with a key, so these are pauses.
const (
	// drawTime is how long an agent has to act on the person's last key before a halt.
	drawTime = 300 * time.Millisecond
	// enterPause comes before a kept Enter, which an agent would otherwise take for a part of a paste.
	enterPause = 200 * time.Millisecond
	// escapePause keeps an Esc and the next key from being read as one. keyPause follows other keys.
	escapePause = 100 * time.Millisecond
	keyPause    = 13 * time.Millisecond
)

// A Carrier holds those things for one pane. The keys are kept by its console.
type Carrier struct {
	Home    home.Home
	Pane    string
	Log     hclog.Logger
	Console *console.Console
	Status  *status.Owner
	// Save writes the status file, which has [Carrier.Marks].
	Save func()

	// interrupted is set from [Carrier.Interlude] to [Carrier.FinishMove], which never run at the same time.
	interrupted bool

	mu    sync.Mutex
	draft wire.Draft
	// moveDone is closed once a program takes the person's keys again. It is nil outside a move.
	moveDone chan struct{}

	processes processes
}

// A Program is the launch that input is taken from or returned to.
type Program struct {
	// Life ends with the program.
	Life context.Context
	// Driver is nil for a plain program, and View outside the chat and ACP lanes.
	Driver *agent.Driver
	View   *chat.View
	// Continue lets the program run again after Ctrl-Z.
	Continue func()
}

// AddDraft carries a draft, after any that has not been put back yet.
func (c *Carrier) AddDraft(more wire.Draft) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draft = wire.Draft{Shell: c.draft.Shell || more.Shell, Parts: slices.Concat(c.draft.Parts, more.Parts)}
}

func (c *Carrier) dropDraft() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.draft = wire.Draft{}
}

func (c *Carrier) input() (_ wire.Draft, moveDone <-chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.draft, c.moveDone
}

// setMoving says whether [Carrier.AwaitInput] must wait.
func (c *Carrier) setMoving(moving bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if moving && c.moveDone == nil {
		c.moveDone = make(chan struct{})
	} else if !moving && c.moveDone != nil {
		close(c.moveDone)
		c.moveDone = nil
	}
}

// AwaitInput returns once a program takes the person's keys.
func (c *Carrier) AwaitInput(ctx context.Context) {
	if _, moveDone := c.input(); moveDone != nil {
		_ = wait.For(ctx, moveDone)
	}
}

// Collect takes the draft of a program that is about to be ended, and keeps the keys that are typed from
// now on. If that or checkAtRest fails, the program has its keys again. The caller must have the terminal.
func (c *Carrier) Collect(p Program, checkAtRest func() error) error {
	if err := checkAtRest(); err != nil {
		return err
	}
	c.Console.KeepKeys(true)
	c.setMoving(true)
	if p.Driver != nil {
		time.Sleep(time.Until(c.Console.LastTyping().Add(drawTime)))
	}
	err := checkAtRest() // The last key may have submitted a prompt.
	if err == nil {
		err = c.readDraft(p)
	}
	if err != nil {
		go c.returnInput(p)
	}
	return err
}

func (c *Carrier) readDraft(p Program) error {
	current := c.Status.Current()
	if p.Driver == nil || p.Driver.ReadDraft == nil || c.Console.LastTyping().IsZero() || current.State != wire.Idle {
		return nil
	}
	if current.Suspended {
		p.Continue()
	}
	found, err := p.Driver.ReadDraft(p.Life, c.Console)
	if errors.Is(err, draft.ErrHidden) && p.Life.Err() == nil {
		return fmt.Errorf("%w; go back to its input box, or stop the pane first", err)
	}
	if err != nil && p.Life.Err() == nil {
		return fmt.Errorf("the draft in the agent's input box cannot be kept: %w; "+
			"submit it, or clear it with Ctrl-C", err)
	}
	c.AddDraft(found)
	return nil
}

// Interlude passes the person's keys to a program that runs between the two agents of a move, such as a
// set-up. The draft and the keys that were kept so far wait for [Carrier.FinishMove].
func (c *Carrier) Interlude() {
	if _, moveDone := c.input(); moveDone != nil {
		c.interrupted = true
		c.Console.KeepKeys(false)
		c.setMoving(false)
	}
}

// FinishMove gives a program that has started what the one before it left.
// source names the pane of that one, if it is another pane.
func (c *Carrier) FinishMove(ctx context.Context, p Program, source string) (warnings []string) {
	if source != "" {
		if err := c.takeOver(ctx, source); err != nil {
			warnings = append(warnings, fmt.Sprintf("the draft and the processes of %s end with it: %v", source, err))
		}
	}
	if c.interrupted {
		c.interrupted = false
		c.Console.KeepKeys(true)
		c.setMoving(true)
	}
	if _, moveDone := c.input(); moveDone != nil {
		go c.returnInput(p)
		ctx, stop := context.WithTimeout(p.Life, inputTimeout)
		defer stop()
		c.AwaitInput(ctx)
	}
	if carried, _ := c.input(); !carried.Empty() {
		warnings = append(warnings, "the agent has not taken your draft yet; berth keeps it")
	}
	return warnings
}

// returnInput gives the program the draft, and then the keys that were typed meanwhile.
func (c *Carrier) returnInput(p Program) {
	takesText := func(s wire.Status) bool { return s.State != wire.Starting && s.State != wire.Blocked }
	for returned := false; !returned && p.Life.Err() == nil; {
		_ = c.Console.Exclusively(func() error {
			if p.Life.Err() != nil {
				return nil
			}
			// If a dialog shows, what the person types now answers it, and what they typed before must not.
			returned = takesText(c.Status.Current())
			c.Console.KeepKeys(returned)
			if returned {
				c.typeCarried(p)
			}
			c.setMoving(false)
			return nil
		})
		if !returned {
			_, _ = c.Status.Await(p.Life, takesText)
		}
	}
}

func (c *Carrier) typeCarried(p Program) {
	ctx, stop := context.WithTimeout(p.Life, draftTimeout)
	defer stop()
	carried, _ := c.input()
	keys := c.Console.TakeKeys(carried.Empty())
	if carried.Empty() && len(keys) == 0 {
		return
	}
	var err error
	if p.Driver != nil && p.Driver.WriteDraft != nil {
		err = p.Driver.WriteDraft(ctx, c.Console, carried)
	} else if p.View != nil {
		p.View.AddDraft(draft.Typable(carried.Text()))
	}
	if err != nil && !carried.Empty() {
		// The draft waits for the next move, or the pane's end. The keys would be wrong without it.
		c.Log.Warn("sidecar.draft_undelivered", "reason", err)
		c.Console.TakeKeys(false)
		c.Console.KeepKeys(false)
		return
	}
	c.dropDraft()
	for more := true; more; more = len(keys) > 0 {
		c.typeKeys(ctx, p.Driver, keys)
		keys = c.Console.TakeKeys(true)
	}
}

// typeKeys types kept keys, with the pauses that a program needs to read them as they were meant.
func (c *Carrier) typeKeys(ctx context.Context, driver *agent.Driver, kept [][]byte) {
	for _, keys := range splitAtEnter(kept) {
		if string(keys) == "\r" && driver != nil {
			if driver.BeforeKey != nil {
				driver.BeforeKey(ctx, "Enter")
			}
			drawn, stop := context.WithTimeout(ctx, 10*enterPause)
			_ = c.Console.Quiet(drawn, enterPause)
			stop()
		}
		if c.Console.TypeForPerson(ctx, keys) != nil {
			return
		}
		if last := keys[len(keys)-1]; last == '\x1b' || last == '\r' {
			time.Sleep(escapePause)
		} else {
			time.Sleep(keyPause)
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

// ReportLosses shows on the pane's last screen, which is never stored, the
// processes that were spared and a draft that no program took.
func (c *Carrier) ReportLosses() {
	for _, spared := range c.Swept(nil).Spared {
		c.Console.Print(fmt.Sprintf("berth: spared %q (%d): %s", spared.Name, spared.PID, spared.Reason))
	}
	if carried, _ := c.input(); !carried.Empty() {
		lines := strings.ReplaceAll(draft.Typable(carried.Text()), "\n", "\r\n")
		c.Console.Print("berth: the input box held this draft:\r\n" + lines)
	}
}
