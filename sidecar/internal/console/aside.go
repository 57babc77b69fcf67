package console

import (
	"time"

	"github.com/berth/berth/sidecar/internal/screen"
)

// An Aside is a screen that no client sees, on which the program draws while berth
// works in its interface. It is for a program that is about to be ended.
type Aside struct {
	*Console
	shown *Console
}

// Aside takes the program's output away from the clients, until the program has
// exited or [Aside.GiveBack] is called.
func (c *Console) Aside() Aside {
	c.out.Lock()
	defer c.out.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	hidden := New(nil, c.size)
	hidden.screen = screen.New(c.size.Cols, c.size.Rows, 0)
	hidden.screen.Feed(c.screen.Snapshot(0))
	hidden.input.connect(c.session.master)
	hidden.session, c.session, c.hidden = c.session, nil, hidden
	return Aside{hidden, c}
}

// SetWidth gives the program that many columns, which may be more than a pane can have.
func (a Aside) SetWidth(cols int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.size.Cols = cols
	a.screen.Resize(cols, a.size.Rows)
	SetSize(a.session.master, a.size)
}

// Blank empties the screen, without the program's knowledge.
func (a Aside) Blank() {
	a.awaitQuiet(20*time.Millisecond, time.Second) // The sequence must not land inside one of the program's.
	a.mu.Lock()
	defer a.mu.Unlock()
	a.screen.Feed([]byte("\x1b[2J"))
}

// JoinMark is [screen.Screen.JoinMark].
func (a Aside) JoinMark(mark rune) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.screen.JoinMark(mark)
}

// GiveBack shows the program to the clients again.
func (a Aside) GiveBack() {
	c := a.shown
	c.out.Lock()
	a.resize(c.Size())
	c.mu.Lock()
	c.session, c.hidden = a.session, nil
	c.mu.Unlock()
	c.out.Unlock()
	c.show(a.draw((*screen.Screen).Repaint), nil)
}

// endAside clears what the program would have cleared as it exited.
func (c *Console) endAside() {
	c.out.Lock()
	hidden := c.hidden
	c.hidden = nil
	c.out.Unlock()
	if hidden != nil {
		c.show([]byte("\r\x1b[J"), nil)
	}
}
