package main

import (
	"testing"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

func TestOnlyAQueueThatShouldHaveGoneOnStandsStill(t *testing.T) {
	early, late := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	for name, c := range map[string]struct {
		pane    api.Pane
		created time.Time
		want    bool
	}{
		"long idle":   {api.Pane{State: sidecar.Idle, Since: early}, early, true},
		"newly idle":  {api.Pane{State: sidecar.Idle, Since: late}, early, false},
		"newly added": {api.Pane{State: sidecar.Idle, Since: early}, late, false},
		"working":     {api.Pane{State: sidecar.Working, Since: early}, early, false},
		"paused":      {api.Pane{State: sidecar.Idle, Since: early, QueuePaused: "on request"}, early, false},
		"unreachable": {api.Pane{State: sidecar.Idle, Since: early, Unreachable: true}, early, false},
	} {
		if got := standsStill(c.pane, []api.QueuedPrompt{{Created: c.created}}); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
