package top

import (
	"context"
	"maps"
	"time"

	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/api"
)

const (
	// redialPause gives "berth supervisor restart" time to start the next supervisor, which may be of a newer
	// build than ours. No event says when it is up, so follow retries.
	redialPause    = 500 * time.Millisecond
	maxRedialPause = 8 * time.Second
)

// A snapshot is every pane at one moment. It is never changed.
type snapshot struct {
	panes map[string]api.Pane
	// connection counts the connections to a supervisor so far. lost is set while there is none.
	connection int
	lost       error
}

// A latest is a channel that keeps only the newest value, so that its one sender never blocks. The dashboard
// reads nothing while the person is attached to a pane. Make it with room for one value.
type latest[Value any] chan Value

func (l latest[Value]) put(value Value) {
	wait.Poll(l)
	l <- value
}

// follow sends a snapshot after each event, and reconnects when the supervisor restarts. It runs alongside for
// as long as each connection lasts.
func follow(ctx context.Context, client *api.Client, out latest[snapshot], alongside func(context.Context)) {
	var now snapshot
	for pause := redialPause; ; pause = min(2*pause, maxRedialPause) {
		connection, disconnect := context.WithCancel(ctx)
		now.lost = client.Follow(ctx, func(all []api.Pane) {
			go alongside(connection)
			now, pause = snapshot{panes: map[string]api.Pane{}, connection: now.connection + 1}, redialPause
			for _, pane := range all {
				now.panes[pane.ID] = pane
			}
			out.put(now)
		}, func(event api.Event) {
			now.panes = maps.Clone(now.panes)
			now.panes[event.ID] = event.Pane
			if event.Type == api.EventRemoved {
				delete(now.panes, event.ID)
			}
			out.put(now)
		})
		disconnect()
		out.put(now)
		if wait.Sleep(ctx, pause) != nil {
			return
		}
	}
}

// sameState reports whether a and b are the same pane, with no change of state or question between them.
func sameState(a, b api.Pane) bool {
	return a.ID == b.ID && a.State == b.State && a.Since.Equal(b.Since) && a.Question == b.Question &&
		a.Asked == b.Asked
}
