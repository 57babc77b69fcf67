package main

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/api"
)

// limitDelay is how long a command waits before it listens for news of a limit. Most waits are over by then.
const limitDelay = time.Second

// noteLimits prints what berth does about the limits of those panes, and how to go on elsewhere.
func noteLimits(panes ...api.Pane) {
	for _, pane := range panes {
		for _, line := range pane.Limit.Lines() {
			notef("%s: %s", pane.ID, line)
		}
	}
}

// noteLimitOf is noteLimits after a detach, since berth cannot write over an agent's own interface. It starts
// no supervisor, and waits only a moment for one.
func (s *session) noteLimitOf(id string) {
	ctx, cancel := context.WithTimeout(s, 200*time.Millisecond)
	defer cancel()
	pane, _ := api.NewClient(s.place).Pane(ctx, id)
	noteLimits(pane)
	noteQueues(pane)
}

// watchLimits is noteLimits for as long as a command waits for the named panes, so that no wait of hours is
// silent. The function that it returns ends that, and prints what is new in the panes as they are at last.
func (s *session) watchLimits(names ...string) (end func(last ...api.Pane)) {
	said := map[[2]string]bool{}
	say := func(panes ...api.Pane) {
		for _, pane := range panes {
			for _, line := range pane.Limit.Lines() {
				if key := [2]string{pane.ID, line}; !said[key] {
					said[key] = true
					notef("%s: %s", pane.ID, line)
				}
			}
		}
	}
	sayIfNamed := func(panes ...api.Pane) {
		say(slices.DeleteFunc(panes, func(p api.Pane) bool {
			return !slices.Contains(names, p.ID) && (p.Name == "" || !slices.Contains(names, p.Name))
		})...)
	}
	ctx, cancel := context.WithCancel(s)
	var watching sync.WaitGroup
	watching.Go(func() {
		for client := api.NewClient(s.place); wait.Sleep(ctx, limitDelay) == nil; {
			// The command itself reports a supervisor that stays away.
			_ = client.Follow(ctx, func(all []api.Pane) { sayIfNamed(all...) },
				func(event api.Event) { sayIfNamed(event.Pane) })
		}
	})
	return func(last ...api.Pane) {
		cancel()
		watching.Wait()
		say(last...)
	}
}
