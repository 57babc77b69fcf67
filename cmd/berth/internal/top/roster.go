package top

import (
	"context"
	"maps"
	"time"

	"github.com/berth/berth/supervisor/api"
)

const (
	// redialPause leaves it to "berth supervisor restart" to start the next
	// supervisor, which may be of a newer build than ours.
	redialPause   = 500 * time.Millisecond
	longestRedial = 8 * time.Second
)

// A roster is every pane at one moment. It is never changed.
type roster struct {
	panes map[string]api.Pane
	// connection counts the times that a supervisor was reached, and lost is
	// set while none is.
	connection int
	lost       error
}

// A latest holds the newest value of one sender, who so never waits: the
// dashboard reads nothing while the person is attached to a pane.
type latest[Value any] chan Value

func newLatest[Value any]() latest[Value] { return make(latest[Value], 1) }

func (l latest[Value]) put(value Value) {
	select {
	case <-l:
	default:
	}
	l <- value
}

// follow sends a roster after each event, from one supervisor after another.
func follow(ctx context.Context, client *api.Client, out latest[roster]) {
	var now roster
	for pause := redialPause; ; pause = min(2*pause, longestRedial) {
		now.lost = client.Follow(ctx, func(all []api.Pane) {
			now, pause = roster{panes: map[string]api.Pane{}, connection: now.connection + 1}, redialPause
			for _, pane := range all {
				now.panes[pane.ID] = pane
			}
			out.put(now)
		}, func(event api.Event) {
			now.panes = maps.Clone(now.panes)
			if now.panes[event.ID] = event.Pane; event.Type == api.EventRemoved {
				delete(now.panes, event.ID)
			}
			out.put(now)
		})
		out.put(now)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// sameMoment reports whether two are the same pane, in the same spell of one
// state, and with the same question.
func sameMoment(a, b api.Pane) bool {
	return a.ID == b.ID && a.State == b.State && a.Since.Equal(b.Since) && a.Question == b.Question
}
