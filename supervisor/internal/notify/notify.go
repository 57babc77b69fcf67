// Package notify tells a person who is not looking that an agent needs them, or has ended a turn.
package notify

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/question"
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

// queueTime takes its place while a queue runs. An agent that is still idle by then needs the person.
const queueTime = 15 * time.Second

// callTimeout bounds a call to a sidecar, which may be frozen or on a host that has gone.
const callTimeout = 10 * time.Second

// A Notifier sends notifications through the layouts, the person's terminals and the setting notify.command.
type Notifier struct {
	Monitor *monitor.Monitor
	Layouts layout.Set

	// lastQuestion has, for each pane, the id of the last question that called for a notification.
	lastQuestion sync.Map
	// dashboards has a channel as its key for each call of [Notifier.Alerts].
	dashboards sync.Map
	pace       pace
}

// OnReport starts a notification if a sidecar's report calls for one. A report is
// applied once, by one supervisor, so the person is told once.
func (n *Notifier) OnReport(before, after records.Record) {
	switch event := eventOf(before.Status, after.Status); {
	case event == "", after.Limit.Step == api.LimitHit: // The news of a limit waits until it is known what follows.
	case event == api.EventFinished && len(after.Queue.Waiting()) > 0 && after.Queue.Paused == "":
		time.AfterFunc(queueTime, func() { n.notify(after, event) })
	default:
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
	case is.State == sidecar.Blocked && (was.State != sidecar.Blocked || is.Asked != was.Asked):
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
	// The turn that a denial has ended is no news, if its reason is about to start the next.
	denied := event == api.EventFinished && record.Status.ReasonPending
	if !record.IsAfterTurnOf(then) && event != api.EventContinued || denied {
		return
	}
	if !record.IsAgent() {
		if wait := n.pace.take(then.Pane, time.Now()); wait > 0 {
			time.AfterFunc(wait, func() { n.notify(then, event) })
			return
		}
	}
	if event != api.EventBlocked && event != api.EventContinued && !record.Unseen && !seen {
		record = table.MarkUnseen(record)
	}
	var asked *question.Question
	if event == api.EventBlocked {
		asked = n.questionOf(record)
		if !n.isNew(record, asked) {
			return
		}
	}
	config, err := settings.Load(record.Launch.Settings)
	if err != nil {
		log.Warn("notify.failed", "pane", then.Pane, "error", err)
		config = settings.Defaults()
	}
	m := messageOf(record, event, asked)
	if config.Notify.Tmux && (!seen || ofLimit) {
		for _, l := range n.Layouts.All {
			l.Announce(life, record, m.line())
		}
	}
	switch {
	case len(config.Notify.Command) > 0 && !seen:
		notification := api.Notification{Event: api.Event{Type: event}, Title: m.title, Text: m.text, Asks: asked}
		if err := n.runCommand(config.Notify.Command, record, notification); err != nil {
			log.Warn("notify.failed", "pane", then.Pane, "error", err)
		}
	// A plain terminal counts as looked at, but it may be behind another window. Only it can tell.
	case len(config.Notify.Command) == 0 && config.Notify.Terminal && !lookedAndLeft &&
		(!seen || plainTerminals(record) > 0):
		n.alert(record, m)
	}
}

// plainTerminals counts the attached terminals that are neither in a window of a layout nor in a pane.
func plainTerminals(record records.Record) int {
	count := record.Status.Clients - len(record.Status.ShownIn)
	if record.InWindow() {
		count -= len(record.Status.Seats)
	}
	return count
}

// isWatched reports whether a pane is in somebody's view. Only a layout with windows
// can tell, so any other terminal counts as looked at.
func isWatched(table *panes.Table, record records.Record, depth int) bool {
	if record.Shown.Watched || plainTerminals(record) > 0 {
		return true
	}
	return depth > 0 && slices.ContainsFunc(record.Status.ShownIn, func(pane string) bool {
		outer, ok := table.Get(pane)
		return ok && isWatched(table, outer, depth-1)
	})
}

// isNew reports whether the agent still asks a question of which the person has not been told, and notes that
// they now are. An agent may report one question several times, as it draws more of it.
func (n *Notifier) isNew(record records.Record, asked *question.Question) bool {
	if asked == nil {
		now, _ := n.Monitor.Panes.Get(record.Pane)
		return now.InStateOf(record)
	}
	last, _ := n.lastQuestion.Swap(record.Pane, asked.ID)
	return last != asked.ID
}

// questionOf returns what a blocked agent asks, or nil if its sidecar cannot tell.
func (n *Notifier) questionOf(record records.Record) *question.Question {
	ctx, stop := context.WithTimeout(n.Monitor.Life, callTimeout)
	defer stop()
	asked, err := n.Monitor.Sidecar(record.Pane).Question(ctx)
	if err != nil {
		return nil
	}
	return &asked
}

func (n *Notifier) runCommand(argv []string, record records.Record, notification api.Notification) error {
	notification.Time, notification.Pane = time.Now(), view.Pane(n.Monitor.Panes, access.Person, record)
	input, err := json.Marshal(notification)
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
