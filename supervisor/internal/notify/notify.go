// Package notify tells a person who is not looking that an agent needs them, or has ended a turn.
package notify

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/layout"
	"github.com/berth/berth/supervisor/internal/monitor"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
	"github.com/berth/berth/supervisor/internal/view"
)

// settleTime is how long a state must last to be worth a notification. An agent with
// a prompt queued is idle only for a moment, and a question's text may follow the state.
const settleTime = 300 * time.Millisecond

// A Notifier sends notifications through the layouts and the setting notify.command.
type Notifier struct {
	Monitor *monitor.Monitor
	Layouts layout.Set
}

// OnReport starts a notification if a sidecar's report calls for one. A report is
// applied once, by one supervisor, so the person is told once.
func (n *Notifier) OnReport(before, after records.Record) {
	// The news of a limit waits until it is known what follows.
	event, goesOn := eventOf(before.Status, after.Status), len(after.Queue.Waiting()) > 0 && after.Queue.Paused == ""
	if event != "" && after.Limit.Step != api.LimitHit && (event != api.EventFinished || !goesOn) {
		n.Notify(after, event)
	}
}

// Notify starts a notification of the state that a pane has in that record.
func (n *Notifier) Notify(then records.Record, event api.EventType) {
	time.AfterFunc(settleTime, func() { n.notify(then, event) })
}

// eventOf returns what a change of status means to the person, or "".
func eventOf(was, is sidecar.Status) api.EventType {
	switch {
	case is.State == sidecar.Blocked && was.State != sidecar.Blocked:
		return api.EventBlocked
	case is.State == sidecar.Idle && is.Outcome == sidecar.Failed && was.InTurn:
		return api.EventFailed
	case is.State == sidecar.Idle && was.State == sidecar.Working:
		return api.EventFinished
	default:
		return ""
	}
}

// notify tells the person of the state that a pane had then, if it still holds and they have not seen it.
func (n *Notifier) notify(then records.Record, event api.EventType) {
	life, table, log := n.Monitor.Life, n.Monitor.Panes, n.Monitor.Log
	record, _ := table.Get(then.Pane)
	n.Layouts.Refresh(life, record)
	record, _ = table.Get(then.Pane)
	lookedAndLeft := !record.Used.Equal(then.Used) && record.Status.Clients <= then.Status.Clients
	seen := lookedAndLeft || isWatched(table, record, panes.Deepest)
	// The agent's own screen does not tell what berth does about a limit.
	ofLimit := event != api.EventFinished && len(view.Limit(record).Lines()) > 0
	if !record.InStateOf(then) && event != api.EventContinued || seen && !ofLimit {
		return
	}
	if event != api.EventBlocked && event != api.EventContinued && !record.Unseen && !seen {
		record = table.MarkUnseen(record)
	}
	config, err := settings.Load(record.Launch.Settings)
	if err != nil {
		log.Warn("notify.failed", "pane", then.Pane, "error", err)
		config = settings.Defaults()
	}
	if config.Notify.Tmux {
		for _, l := range n.Layouts.All {
			l.Announce(life, record, line(record, event))
		}
	}
	if len(config.Notify.Command) > 0 && !seen {
		if err := n.runCommand(config.Notify.Command, record, event); err != nil {
			log.Warn("notify.failed", "pane", then.Pane, "error", err)
		}
	}
}

// isWatched reports whether a pane is in somebody's view. Only a layout with windows
// can tell, so any other terminal counts as looked at.
func isWatched(table *panes.Table, record records.Record, depth int) bool {
	status := record.Status
	plainTerminals := status.Clients - len(status.ShownIn)
	if record.InWindow() {
		plainTerminals -= len(status.Seats)
	}
	if record.Shown.Watched || plainTerminals > 0 {
		return true
	}
	return depth > 0 && slices.ContainsFunc(status.ShownIn, func(pane string) bool {
		outer, ok := table.Get(pane)
		return ok && isWatched(table, outer, depth-1)
	})
}

// line puts an event in words, without control characters.
func line(record records.Record, event api.EventType) string {
	did := map[api.EventType]string{
		api.EventBlocked: "needs you", api.EventFinished: "has finished", api.EventFailed: "has failed",
		api.EventContinued: "goes on",
	}[event]
	if event == api.EventFinished && record.Status.Outcome == sidecar.Interrupted {
		did = "was interrupted"
	}
	if failure := record.Status.Failure; event == api.EventFailed && failure != nil {
		did += " (" + string(failure.Kind) + ")"
	}
	if event != api.EventFinished {
		did = strings.Join(append([]string{did}, view.Limit(record).Lines()...), "; ")
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '?'
		}
		return r
	}, fmt.Sprintf("berth: %s (%s in %s) %s", record.Pane, record.Label(), filepath.Base(record.Dir), did))
}

func (n *Notifier) runCommand(argv []string, record records.Record, event api.EventType) error {
	pane := view.Pane(n.Monitor.Panes, access.Person, record)
	input, err := json.Marshal(api.Event{Time: time.Now(), Type: event, Pane: pane})
	if err != nil {
		return err
	}
	environ, dir, err := n.Monitor.HelperEnviron(n.Monitor.Life, record)
	if err != nil {
		return err
	}
	command := credential.Command{Setting: "notify.command", Argv: argv, Environ: environ, Dir: dir}
	return command.Feed(n.Monitor.Life, append(input, '\n'))
}
