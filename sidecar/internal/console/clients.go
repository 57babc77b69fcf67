package console

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// replayLines is how much history a client is given when it attaches.
	replayLines = 2000
	// farewellPatience bounds the wait for clients to take the last output.
	farewellPatience = 10 * time.Second
)

// Serve attaches the client on conn, and returns when it has gone.
func (c *Console) Serve(conn *wire.Conn, request wire.Attach) {
	borrowed := borrow(conn.Conn, request.Offer)
	if borrowed != nil {
		defer borrowed.close()
	}
	cl := &client{console: c, conn: conn, terminal: borrowed, inside: request.Inside, seat: request.Seat, size: request.Size}
	if !c.join(cl) {
		return
	}
	defer c.served.Done()

	// Frames that need the out lock are handled beside this loop, so that keys
	// and signs of life get through while a slow terminal holds that lock.
	chores := make(chan func(), 64)
	defer close(chores)
	go func() {
		for chore := range chores {
			c.out.Lock()
			chore()
			c.out.Unlock()
		}
		c.out.Lock()
		defer c.out.Unlock()
		c.leave(cl)
	}()
	for {
		tag, payload, err := conn.ReadFrame()
		if err != nil {
			return
		}
		if borrowed != nil {
			borrowed.vouch()
		}
		var size wire.Size
		switch tag {
		case wire.Input:
			cl.owed.settle(payload)
			byHand := typed(payload)
			if byHand && (c.first.Load() != cl || c.suspended.Load()) {
				chores <- func() { c.promote(cl) }
			}
			if byHand {
				c.owner.BeforeKeys()
			}
			if byHand && !c.input.isKeeping() {
				c.noteTyping(payload)
			}
			c.input.fromClient(payload, byHand)
		case wire.Progress:
			cl.progress.Add(1)
		case wire.Resize:
			_ = json.Unmarshal(payload, &size)
			chores <- func() { cl.size = size; c.fit() }
		case wire.Resume:
			_ = json.Unmarshal(payload, &size)
			chores <- func() { c.resume(cl, size) }
		case wire.Detach:
			chores <- func() { c.dismiss(cl, wire.Ending{}) }
		}
	}
}

// join adds the client and draws the screen for it. After the last program
// has exited, it only shows how that ended.
func (c *Console) join(cl *client) bool {
	c.out.Lock()
	defer c.out.Unlock()
	if c.ending == nil {
		c.served.Add(1)
		c.clients = append(c.clients, cl)
		c.promote(cl)
		c.count()
	}
	cl.write(wire.Output, c.draw(func(s *screen.Screen) []byte { return s.Snapshot(replayLines) }))
	if c.ending != nil {
		cl.release(wire.Ended, wire.JSON(*c.ending))
		return false
	}
	select {
	case <-c.attached:
	default:
		close(c.attached)
	}
	return true
}

// The methods from here to Suspend are called with the out lock held.

func (c *Console) leave(cl *client) {
	if i := slices.Index(c.clients, cl); i >= 0 {
		c.clients = slices.Delete(c.clients, i, i+1)
		c.input.answer(cl.owed.take())
		c.fit()
		c.count()
	}
	if !slices.ContainsFunc(c.clients, func(other *client) bool { return other.suspended }) {
		c.wake() // Nobody is left to type fg.
	}
}

func (c *Console) dismiss(cl *client, ending wire.Ending) {
	if slices.Contains(c.clients, cl) {
		cl.release(wire.Ended, wire.JSON(ending))
		c.leave(cl)
	}
}

// promote makes cl the client last used.
func (c *Console) promote(cl *client) {
	if i := slices.Index(c.clients, cl); i >= 0 {
		c.clients = slices.Insert(slices.Delete(c.clients, i, i+1), 0, cl)
		c.fit()
		c.wake()
	}
}

// fit gives the console the size of the client last used.
func (c *Console) fit() {
	if len(c.clients) == 0 {
		c.first.Store(nil)
		return
	}
	c.first.Store(c.clients[0])
	c.resize(c.clients[0].size)
}

// leader returns the client whose terminal answers queries, or nil.
func (c *Console) leader() *client {
	if i := slices.IndexFunc(c.clients, (*client).following); i >= 0 {
		return c.clients[i]
	}
	return nil
}

func (c *Console) count() {
	var shownIn []string
	var seats, left []wire.Seat
	for _, cl := range c.clients {
		switch seat := cl.seat; {
		case seat.Pane == "":
		case cl.suspended:
			seat.Suspended = true
			left = append(left, seat)
		default:
			seats = append(seats, seat)
		}
		if cl.inside != "" {
			shownIn = append(shownIn, cl.inside)
		}
	}
	c.owner.Clients(len(c.clients), shownIn, append(seats, left...))
}

func (c *Console) wake() {
	if c.suspended.Swap(false) {
		c.owner.Continue()
	}
}

// resume redraws for a client that runs again. One that was stopped by a
// signal, and not by us, kept its modes but shared its screen with a shell.
func (c *Console) resume(cl *client, size wire.Size) {
	redraw := (*screen.Screen).Repaint
	if cl.suspended {
		redraw = (*screen.Screen).Reenter
	}
	cl.suspended, cl.size = false, size
	if slices.Contains(c.clients, cl) {
		c.resize(size)
		cl.write(wire.Output, c.draw(redraw))
		c.promote(cl)
		c.count()
	}
}

// Suspend stops the client last typed in, because the program has stopped.
// With no terminal to type fg in, the program goes on.
func (c *Console) Suspend() {
	// What the program wrote on its way out must reach the terminal first.
	c.settle(30*time.Millisecond, 500*time.Millisecond)
	c.out.Lock()
	defer c.out.Unlock()
	c.suspended.Store(true)
	cl := c.leader()
	if cl == nil {
		c.wake()
		return
	}
	cl.release(wire.Suspended, nil)
	cl.suspended = true
	c.count()
}

// Switch sends the client last typed in, or every client, to another pane.
func (c *Console) Switch(pane string, all bool) error {
	c.out.Lock()
	defer c.out.Unlock()
	leaving := slices.Clone(c.clients)
	if !all {
		if leaving = []*client{c.leader()}; leaving[0] == nil {
			return errors.New("no terminal shows it")
		}
	}
	for _, cl := range leaving {
		c.dismiss(cl, wire.Ending{SwitchTo: pane})
	}
	return nil
}

// End tells the clients that the last program has exited.
func (c *Console) End(exitCode int) {
	c.out.Lock()
	defer c.out.Unlock()
	c.ending = &wire.Ending{ExitCode: &exitCode}
	for _, cl := range c.clients {
		cl.release(wire.Ended, wire.JSON(*c.ending))
		if !cl.behind {
			cl.conn.Close()
		}
	}
	c.clients = nil
}

// Linger waits a while for stalled clients to hear of the end.
func (c *Console) Linger() {
	gone := make(chan struct{})
	go func() {
		c.served.Wait()
		close(gone)
	}()
	select {
	case <-gone:
	case <-time.After(farewellPatience):
	}
}
