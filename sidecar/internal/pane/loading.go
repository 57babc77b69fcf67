package pane

import (
	"context"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/wire"
)

// loadedTimeout is how long a launch waits, once the agent is idle, for a sign
// that it has loaded the history. An agent whose hooks are off may give none.
const loadedTimeout = 2 * time.Second

// A loading is the wait for an agent to show that it holds the history.
type loading struct {
	// conversation is the id of the saved one that the launch is for, if any.
	conversation string
	once         sync.Once
	done         chan struct{}
}

// Resumed implements [agent.Pane].
func (r *run) Resumed() string { return r.loading.conversation }

// Loaded implements [agent.Pane].
func (r *run) Loaded() { r.loading.once.Do(func() { close(r.loading.done) }) }

// Fail implements [agent.Pane].
func (r *run) Fail(reason string) {
	if r.chat != nil {
		r.chat.Fail(reason)
		return
	}
	r.pane.journal.update(func(s *wire.Status) { s.Fault = reason })
	r.turns.mute()
	r.job.End()
}

// LostMode implements [agent.Pane].
func (r *run) LostMode(reason string) bool {
	if r.moved {
		r.Fail(reason + "; a move never widens what an agent may do, so change the mode yourself first")
	} else if r.chat != nil {
		r.chat.view.Note(reason)
	}
	r.pane.log.Warn("sidecar.mode_lost", "reason", reason)
	return r.moved
}

// showFault tells the person why berth ended an agent in the terminal lane. It
// is called after the agent's last output, which would otherwise cover the text.
func (r *run) showFault() {
	if fault := r.pane.journal.current().Fault; fault != "" && r.chat == nil {
		r.pane.console.Print("berth: " + fault)
		r.exitCode = exitUnfit
	}
}

// awaitLoaded returns once an agent that has left the state Starting is known to
// hold the history, has been ended for lacking it, or has given no sign in time.
func (r *run) awaitLoaded(ctx context.Context) {
	if r.pane.journal.current().State == wire.Idle {
		select {
		case <-r.loading.done:
		case <-ctx.Done():
		case <-time.After(loadedTimeout):
		}
	}
	if r.pane.journal.current().Fault != "" {
		<-r.gone
	}
}
