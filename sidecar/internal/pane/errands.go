package pane

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/wire"
)

// mostErrands is how many prompts a sidecar remembers.
const mostErrands = 64

var errForgotten = errors.New(`its sidecar cannot tell; "berth capture PANE" shows its screen`)

// An errand is one prompt, through all the calls that are made for it.
type errand struct {
	id      string
	arrived time.Time
	// calls holds a token during each, which guards the rest.
	calls chan struct{}

	// turn is set once the text has been typed, and err if that went wrong.
	turn <-chan wire.Turn
	err  error
	// before numbers the last status ahead of the turn, and end is its end.
	before uint64
	end    *wire.Turn
}

// errands lets a prompt's call be made again when a supervisor has died under it.
type errands struct {
	mu     sync.Mutex
	latest []*errand
	// whole is the time since which latest has every prompt, with its id.
	whole time.Time
}

// take returns the errand of a call, once the call before it is over.
func (all *errands) take(ctx context.Context, request wire.Prompt) (_ *errand, done func(), _ error) {
	e, err := all.find(request)
	if err != nil {
		return nil, nil, err
	}
	select {
	case e.calls <- struct{}{}:
		return e, func() { <-e.calls }, nil
	case <-ctx.Done():
		return nil, nil, context.Cause(ctx)
	}
}

func (all *errands) find(request wire.Prompt) (*errand, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	e := &errand{id: request.ID, arrived: time.Now(), calls: make(chan struct{}, 1)}
	switch i := slices.IndexFunc(all.latest, func(other *errand) bool { return other.id == e.id }); {
	case e.id == "": // An older supervisor may have dropped it.
		all.whole = e.arrived
		return e, nil
	case i >= 0:
		return all.latest[i], nil
	case request.Again != nil && request.Again.Began.Before(all.whole):
		return nil, errForgotten
	}
	if len(all.latest) == mostErrands {
		if oldest := all.latest[0]; oldest.arrived.After(all.whole) {
			all.whole = oldest.arrived
		}
		all.latest = slices.Delete(all.latest, 0, 1)
	}
	all.latest = append(all.latest, e)
	return e, nil
}
