package api

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Distinct returns the panes that the names stand for, each once, in the order given. It fails if any is unknown,
// so that a command can refuse before it has done anything.
func (c *Client) Distinct(ctx context.Context, names []string) ([]Pane, error) {
	var found []Pane
	for _, name := range names {
		pane, err := c.Pane(ctx, name)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(found, func(p Pane) bool { return p.ID == pane.ID }) {
			found = append(found, pane)
		}
	}
	return found, nil
}

// WaitSeveral asks for a wait on several panes at once.
type WaitSeveral struct {
	Wait
	// Any ends the wait when one pane meets the condition.
	Any bool
	// Failed is called as soon as the wait for a pane fails, other than by the time-out. The others go on.
	Failed func(error)
}

// ErrSomeFailed occurs when a wait on several panes has ended, and failures kept it from succeeding.
var ErrSomeFailed = errors.New("the wait failed")

// WaitSeveral returns the panes that have met the condition, in the order given, even with an error. A time-out's
// error names the panes that were still awaited. A wait that is refused for any pane ends at once, with no panes.
func (c *Client) WaitSeveral(ctx context.Context, panes []Pane, wait WaitSeveral) ([]Waited, error) {
	type end struct {
		index  int
		waited Waited
		err    error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	arrivals := make(chan end, len(panes))
	for i, pane := range panes {
		go func() {
			waited, err := c.Wait(ctx, pane.ID, wait.Wait)
			arrivals <- end{i, waited, err}
		}()
	}
	ends := make([]end, len(panes))
	for range panes {
		e := <-arrivals
		ends[e.index] = e
		switch {
		case e.err == nil && wait.Any:
			return []Waited{e.waited}, nil
		case CodeOf(e.err) == Invalid, CodeOf(e.err) == Denied:
			return nil, e.err
		case e.err != nil && CodeOf(e.err) != TimedOut:
			wait.Failed(e.err)
		}
	}
	met := []Waited{}
	var awaited []string
	for i, e := range ends {
		switch {
		case e.err == nil:
			met = append(met, e.waited)
		case CodeOf(e.err) == TimedOut:
			awaited = append(awaited, c.describeAwaited(ctx, panes[i]))
		}
	}
	switch {
	case len(awaited) > 0:
		return met, Errorf(TimedOut, "timed out after %v, still waiting for %s", wait.Timeout,
			strings.Join(awaited, ", "))
	case len(met) < len(panes):
		return met, ErrSomeFailed
	}
	return met, nil
}

// describeAwaited names a pane with its present state, such as "p2 (cart, working)".
func (c *Client) describeAwaited(ctx context.Context, pane Pane) string {
	now, err := c.Pane(ctx, pane.ID)
	if err != nil {
		return pane.ID
	}
	state := now.Standing()
	if now.Unreachable {
		state = "unreachable"
	}
	return fmt.Sprintf("%s (%s)", now.ID, strings.TrimPrefix(now.Name+", "+state, ", "))
}
