package console

import (
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// replayLines is how much history a client is given when it attaches.
	replayLines = 2000
	// lastOutputTimeout bounds the wait for clients to read the last output.
	lastOutputTimeout = 10 * time.Second
)

// Serve attaches the client on conn, and returns when it has gone.
func (c *Console) Serve(conn *wire.Conn, request wire.Attach) {
	offered := openOffered(conn.Conn, request.Offer)
	if offered != nil {
		defer offered.close()
	}
	cl := &client{console: c, conn: conn, terminal: offered, Attach: request}
	if !c.join(cl) {
		return
	}
	defer c.served.Done()

	// Frames that need the out lock are handled beside this loop, so that keys
	// and signs of life get through while a slow terminal holds that lock.
	tasks := make(chan func(), 64)
	defer close(tasks)
	go func() {
		for task := range tasks {
			c.out.Lock()
			task()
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
		if offered != nil {
			offered.noteAlive()
		}
		var size wire.Size
		switch tag {
		case wire.Input:
			cl.unanswered.noteReplies(payload)
			cl.noteFocus(payload)
			byPerson := typed(payload)
			if byPerson {
				if c.first.Load() != cl || c.suspended.Load() {
					tasks <- func() { c.promote(cl) }
				}
				// The person may be answering a question that the program has only just reported.
				c.statusReports.await(reportTimeout)
				c.owner.BeforeKeys(payload)
				if !c.input.isKeeping() {
					c.noteTyping(payload)
				}
			}
			c.input.fromClient(payload, byPerson)
		case wire.Progress:
			cl.progress.Add(1)
		case wire.Resize:
			_ = json.Unmarshal(payload, &size)
			tasks <- func() { cl.Size = size; c.fitSize() }
		case wire.Resume:
			_ = json.Unmarshal(payload, &size)
			tasks <- func() { c.resume(cl, size) }
		case wire.Detach:
			tasks <- func() { c.dismiss(cl, wire.Ending{}) }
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
		c.reportClients()
	}
	cl.write(wire.Output, c.draw(func(s *screen.Screen) []byte { return s.Snapshot(replayLines) }))
	if c.ending != nil {
		cl.release(wire.Ended, wire.JSON(*c.ending))
		return false
	}
	if !wait.Poll(c.attached) {
		close(c.attached)
	}
	return true
}

// The methods from here to Suspend are called with the out lock held.

func (c *Console) leave(cl *client) {
	if i := slices.Index(c.clients, cl); i >= 0 {
		c.clients = slices.Delete(c.clients, i, i+1)
		c.input.answer(cl.unanswered.take())
		c.fitSize()
		c.reportClients()
	}
	if !slices.ContainsFunc(c.clients, func(other *client) bool { return other.suspended }) {
		c.continueProgram() // Nobody is left to type fg.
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
		c.fitSize()
		c.continueProgram()
	}
}

// fitSize gives the console the size of the client last used.
func (c *Console) fitSize() {
	if len(c.clients) == 0 {
		c.first.Store(nil)
		return
	}
	c.first.Store(c.clients[0])
	c.resize(c.clients[0].Size)
}

// responder returns the client whose terminal answers queries, or nil.
func (c *Console) responder() *client {
	if i := slices.IndexFunc(c.clients, (*client).following); i >= 0 {
		return c.clients[i]
	}
	return nil
}

func (c *Console) reportClients() {
	var shownIn []string
	var seats, suspended []wire.Seat
	for _, cl := range c.clients {
		switch seat := cl.Seat; {
		case seat.Pane == "":
		case cl.suspended:
			seat.Suspended = true
			suspended = append(suspended, seat)
		default:
			seats = append(seats, seat)
		}
		if cl.Inside != "" {
			shownIn = append(shownIn, cl.Inside)
		}
	}
	c.owner.Clients(len(c.clients), shownIn, append(seats, suspended...))
}

func (c *Console) continueProgram() {
	if c.suspended.Swap(false) {
		c.owner.Continue()
	}
}

// resume redraws for a client that runs again. A client that was stopped by a signal from
// elsewhere still has the program's modes, but a shell has written on its screen.
func (c *Console) resume(cl *client, size wire.Size) {
	redraw := (*screen.Screen).Repaint
	if cl.suspended {
		redraw = (*screen.Screen).Reenter
	}
	cl.suspended, cl.Size = false, size
	if slices.Contains(c.clients, cl) {
		c.resize(size)
		cl.write(wire.Output, c.draw(redraw))
		c.promote(cl)
		c.reportClients()
	}
}

// Suspend stops the client last typed in, because the program has stopped.
// If there is no terminal to type fg in, the program continues.
func (c *Console) Suspend() {
	// What the program wrote on its way out must reach the terminal first.
	c.awaitQuiet(30*time.Millisecond, 500*time.Millisecond)
	c.out.Lock()
	defer c.out.Unlock()
	c.suspended.Store(true)
	cl := c.responder()
	if cl == nil {
		c.continueProgram()
		return
	}
	cl.release(wire.Suspended, nil)
	cl.suspended = true
	c.reportClients()
}

// Switch sends the client last typed in, or every client, to another pane.
func (c *Console) Switch(pane string, all bool) error {
	c.out.Lock()
	defer c.out.Unlock()
	leaving := []*client{c.responder()}
	if all {
		leaving = slices.Clone(c.clients)
	} else if leaving[0] == nil {
		return errors.New("no terminal shows it")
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
		if !cl.stalled {
			cl.conn.Close()
		}
	}
	c.clients = nil
}

// AwaitClients waits a while for stalled clients to hear of the end.
func (c *Console) AwaitClients() {
	wait.Within(lastOutputTimeout, wait.Go(nil, c.served.Wait))
}
