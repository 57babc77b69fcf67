package records

import (
	"testing"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

func TestWhatPausesAQueue(t *testing.T) {
	ended := func(last sidecar.LastTurn, step api.LimitStep) Record {
		return Record{Status: sidecar.Status{LastTurn: last}, Limit: Limit{Step: step}}
	}
	fails := sidecar.LastTurn{Outcome: sidecar.Failed}
	working, failed, atLimit := Record{}, ended(fails, ""), ended(fails, api.LimitWaiting)
	denied := ended(sidecar.LastTurn{Outcome: sidecar.Interrupted, Denied: true}, "")
	waits := Queue{Prompts: []Queued{{ID: "q1"}}}
	taken := Queue{Prompts: waits.Prompts, Sending: Sending{Key: "key", Taken: true}}
	for name, test := range map[string]struct {
		before, after Record
		queue         Queue
		want          string
	}{
		"a failure":                    {working, failed, waits, "a turn failed"},
		"a failure before the prompt":  {failed, failed, waits, ""},
		"a failure of the last prompt": {working, failed, taken, ""},
		"a denial":                     {working, denied, waits, ""},
		"a limit that is waited for":   {working, atLimit, waits, ""},
		"the end of that wait":         {atLimit, failed, waits, "a turn failed"},
		"a later turn":                 {failed, working, Queue{Prompts: waits.Prompts, Paused: "why"}, "why"},
		"an emptied queue":             {failed, failed, Queue{Paused: "why"}, ""},
		"an empty queue, on request":   {failed, failed, Queue{Paused: PausedOnRequest}, PausedOnRequest},
	} {
		test.after.Queue = test.queue
		if got := test.after.QueueAfter(test.before).Paused; got != test.want {
			t.Errorf("%s: the pause is %q; want %q", name, got, test.want)
		}
	}
}
