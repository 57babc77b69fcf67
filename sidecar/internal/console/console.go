// Package console is a pane's terminal: the PTY of the program that runs now,
// the screen that it drew, and the clients attached to it. A console outlasts
// its programs, so clients stay attached from one launch to the next.
package console

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// scrollback is how many lines of history the screen keeps.
	scrollback = 10000
	// clientTimeout bounds the wait that [Options.ClientComing] asks for.
	clientTimeout = 5 * time.Second
)

// An Owner is told what happens on a console, and must not call back into it. Clients and
// Continue are called under the output lock, so they must not use the disk or wait for it.
type Owner interface {
	// Clients is called when a client comes, goes, stops or runs again. shownIn
	// names the panes that clients run in, and seats the tmux panes.
	Clients(count int, shownIn []string, seats []wire.Seat)
	// Continue is called when a suspended program should run again.
	Continue()
	// BeforeKeys is called before a client's keys go to the program, and may block.
	BeforeKeys(keys []byte)
}

// A Console is one pane's terminal.
type Console struct {
	owner         Owner
	input         input
	statusReports reportQueue
	// first is clients[0], and suspended is set while the program is stopped.
	// Each key is checked against them, without a lock.
	first     atomic.Pointer[client]
	suspended atomic.Bool

	// out is the output lock. It orders what clients receive, and guards the fields below it.
	// It is held while a slow terminal reads, never during disk I/O, and is taken before mu.
	out sync.Mutex
	// clients is in order of last use: the first sets the size.
	clients []*client
	ending  *wire.Ending
	// hidden, if set, gets the output in place of the screen and the clients.
	hidden   *Console
	attached chan struct{} // closed by the first client
	served   sync.WaitGroup

	mu         sync.Mutex
	screen     *screen.Screen
	size       wire.Size
	session    *Session
	typing     typing
	lastOutput time.Time
	changed    chan struct{} // made by the first to wait, closed by the next change
}

// New returns a console with no program.
func New(owner Owner, size wire.Size) *Console {
	size = size.Usable()
	return &Console{
		owner:      owner,
		attached:   make(chan struct{}),
		screen:     screen.New(size.Cols, size.Rows, scrollback),
		size:       size,
		lastOutput: time.Now(),
	}
}

// Resize sets the size of a console that no terminal shows.
func (c *Console) Resize(size wire.Size) error {
	c.out.Lock()
	defer c.out.Unlock()
	if len(c.clients) > 0 {
		return errors.New("the terminal that shows it sets its size")
	}
	c.resize(size)
	return nil
}

func (c *Console) resize(size wire.Size) {
	size = size.Usable()
	c.mu.Lock()
	defer c.mu.Unlock()
	if size == c.size {
		return
	}
	c.size = size
	c.screen.Resize(size.Cols, size.Rows)
	if c.session != nil {
		SetSize(c.session.master, size)
		if resized := c.session.options.Resized; resized != nil {
			go resized()
		}
	}
	c.noteChange()
}

// Size returns the console's size.
func (c *Console) Size() wire.Size {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.size
}

// Print shows a line of berth's own, between two programs.
func (c *Console) Print(line string) { c.show([]byte("\r\n\x1b[2m"+line+"\x1b[m\r\n"), nil) }

// noteChange wakes those who wait for the screen. The caller holds mu.
func (c *Console) noteChange() {
	c.lastOutput = time.Now()
	if c.changed != nil {
		close(c.changed)
		c.changed = nil
	}
}

// Read calls look with the screen, which it must not keep.
func (c *Console) Read(look func(*screen.Screen)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	look(c.screen)
}

// draw returns the escape sequences that a method of the screen renders.
func (c *Console) draw(from func(*screen.Screen) []byte) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	return from(c.screen)
}

// Capture returns the screen as text, after that many lines of history.
func (c *Console) Capture(history int, ansi bool) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ansi {
		return c.screen.ANSI(history)
	}
	return c.screen.Text(history)
}

// LastScreen returns the screen with that many lines of history, to be kept after
// the console is gone.
func (c *Console) LastScreen(history int) *wire.Screen {
	return &wire.Screen{
		Text:    c.Capture(history, false),
		ANSI:    c.Capture(history, true),
		Visible: strings.Count(c.Capture(0, false), "\n"),
	}
}

// checkInterval is the least time between two checks of a screen that changes all the time.
const checkInterval = 10 * time.Millisecond

// Await returns once holds reports true of the screen. It checks once more when ctx ends.
func (c *Console) Await(ctx context.Context, holds func(*screen.Screen) bool) error {
	for {
		over := ctx.Err()
		c.mu.Lock()
		ok := holds(c.screen)
		if c.changed == nil {
			c.changed = make(chan struct{})
		}
		changed := c.changed
		c.mu.Unlock()
		if ok {
			return nil
		}
		if over != nil {
			return context.Cause(ctx)
		}
		if wait.For(ctx, changed) == nil {
			time.Sleep(checkInterval)
		}
	}
}

// Quiet returns once the program has written nothing for that long, counted
// from the call: the program has then had time to react to keys just sent.
func (c *Console) Quiet(ctx context.Context, pause time.Duration) error {
	for left := pause; left > 0; {
		if err := wait.Sleep(ctx, left); err != nil {
			return err
		}
		c.mu.Lock()
		left = pause - time.Since(c.lastOutput)
		c.mu.Unlock()
	}
	return nil
}

func (c *Console) awaitQuiet(pause, limit time.Duration) {
	ctx, stop := context.WithTimeout(context.Background(), limit)
	defer stop()
	_ = c.Quiet(ctx, pause)
}
