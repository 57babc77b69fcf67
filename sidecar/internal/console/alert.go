package console

import (
	"bytes"
	"context"
	"slices"

	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

// Alert sends a desktop notification through the terminal last typed in, of those that are neither in tmux nor
// in another pane. It reports false if there is none.
func (c *Console) Alert(ctx context.Context, alert wire.Alert) (bool, error) {
	for {
		if found, done := c.tryAlert(alert); done {
			return found, nil
		}
		if err := c.Await(ctx, (*screen.Screen).BetweenSequences); err != nil {
			return false, err
		}
	}
}

// tryAlert is not done if the output has stopped in the middle of a sequence, which the alert would break.
func (c *Console) tryAlert(alert wire.Alert) (found, done bool) {
	c.out.Lock()
	defer c.out.Unlock()
	i := slices.IndexFunc(c.clients, func(cl *client) bool {
		return cl.following() && cl.Seat.Pane == "" && cl.Inside == ""
	})
	if i < 0 {
		return false, true
	}
	var inFocus bool
	c.Read(func(s *screen.Screen) {
		done = s.BetweenSequences()
		inFocus = s.Modes().FocusEvents &&
			slices.ContainsFunc(c.clients, func(cl *client) bool { return cl.focused.Load() })
	})
	if done && (!alert.Own || !inFocus) {
		c.clients[i].write(wire.Output, []byte(c.clients[i].Alerts.Sequence(alert)))
	}
	return true, done
}

// noteFocus follows the reports of a terminal whose program has asked for them.
func (cl *client) noteFocus(input []byte) {
	gained, lost := bytes.LastIndex(input, []byte("\x1b[I")), bytes.LastIndex(input, []byte("\x1b[O"))
	if gained != lost {
		cl.focused.Store(gained > lost)
	}
}
