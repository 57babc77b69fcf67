package server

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
	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// settleTime lets a state prove that it lasts: an agent with a prompt queued is
// idle only for a moment, and a question's text may follow the state.
const settleTime = 300 * time.Millisecond

// news returns what a change of status is to a person who is not looking.
func news(was, is sidecar.Status) api.EventType {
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

// watched reports whether a pane is in somebody's view. Only tmux can tell, so
// any other terminal counts as looked at.
func (s *server) watched(record records.Record, depth int) bool {
	status := record.Status
	if record.Shown.Pane != "" {
		status.Clients -= len(status.Seats)
	}
	return record.Shown.Watched || status.Clients > len(status.ShownIn) || depth > 0 && slices.ContainsFunc(status.ShownIn, func(pane string) bool {
		outer, ok := s.panes.get(pane)
		return ok && s.watched(outer, depth-1)
	})
}

// notify tells the person of a state that still holds, unless they have seen it.
// A status is applied once, by one supervisor, and so is told once.
func (s *server) notify(then records.Record, kind api.EventType) {
	pane, status := then.Pane, then.Status
	time.Sleep(settleTime)
	record, _ := s.panes.get(pane)
	s.refresh(s.life, record)
	record, _ = s.panes.get(pane)
	holds := func(r records.Record) bool {
		return r.Status.State == status.State && r.Status.Since.Equal(status.Since)
	}
	cameAndWent := !record.Used.Equal(then.Used) && record.Status.Clients <= status.Clients
	if !holds(record) || cameAndWent || s.watched(record, deepest) {
		return
	}
	if kind != api.EventBlocked && !record.Unseen {
		record, _ = s.panes.update(pane, func(r *records.Record) { r.Unseen = holds(*r) && r.Used.Equal(record.Used) })
	}
	config, err := settings.Load(record.Launch.Settings)
	if err != nil {
		s.log.Warn("notify.failed", "pane", pane, "error", err)
		config = settings.Defaults()
	}
	if config.Notify.Tmux {
		s.announce(record, kind)
	}
	if len(config.Notify.Command) > 0 {
		if err := s.runNotifier(record, kind, config.Notify.Command); err != nil {
			s.log.Warn("notify.failed", "pane", pane, "error", err)
		}
	}
}

// announce uses the server that shows the pane, or else every one that is known.
func (s *server) announce(record records.Record, kind api.EventType) {
	did := map[api.EventType]string{api.EventBlocked: "needs you", api.EventFinished: "has finished", api.EventFailed: "has failed"}[kind]
	if failure := record.Status.Failure; kind == api.EventFailed && failure != nil {
		did += " (" + string(failure.Kind) + ")"
	}
	line := strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return '?'
		}
		return r
	}, fmt.Sprintf("berth: %s (%s in %s) %s", record.Pane, label(record), filepath.Base(record.Dir), did))
	for _, server := range s.tmuxes.all() {
		if record.Shown.Pane == "" || record.Tmux.Socket == server.Socket {
			survey, _ := s.survey(s.life, server)
			for _, command := range survey.Announce(line) {
				_, _ = server.Run(s.life, command) // The terminal may have gone since.
			}
		}
	}
}

func (s *server) runNotifier(record records.Record, kind api.EventType, argv []string) error {
	event, err := json.Marshal(api.Event{Time: time.Now(), Type: kind, Pane: s.view(caller{}, record)})
	if err != nil {
		return err
	}
	borrower, err := s.borrower(s.life, caller{record})
	if err != nil {
		return err
	}
	return credential.Command{Setting: "notify.command", Argv: argv, Environ: borrower.Environ, Dir: borrower.Dir}.Feed(s.life, append(event, '\n'))
}

// unseen reports whether a pane, once it has the next status, rests after a turn
// whose end nobody has seen. For a pane that tmux shows, notify finds that out.
func unseen(record records.Record, next sidecar.Status) bool {
	if next.Clients > 0 {
		return record.Unseen && next.State == sidecar.Idle && next.Clients <= record.Status.Clients
	}
	return next.State == sidecar.Idle && (record.Unseen || record.Status.State == sidecar.Working)
}
