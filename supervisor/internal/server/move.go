package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

// A move is a pane in the hands of a handoff, an undo, a redo or a fork. It
// has the pane's turn, and knows how to put the pane back.
type move struct {
	*server
	// ctx outlasts the caller, who must not leave a move half made by hanging up.
	ctx  context.Context
	from origin
	// record is the pane as it was; after halt, as its program left it.
	record records.Record
	halted bool
	// moving is set once the record has the intent.
	moving  bool
	release func()
}

// begin takes a pane's turn. A live pane is launched again from its own
// environment, whoever asks; an exited one from the caller's.
func (s *server) begin(ctx context.Context, c caller, pane string, given api.Origin) (*move, error) {
	record, done, err := s.panes.take(ctx, pane)
	if err != nil {
		return nil, err
	}
	m := &move{server: s, ctx: context.WithoutCancel(ctx), record: record, release: done}
	if m.from, err = s.originFor(ctx, c, record, given); err != nil {
		done()
		return nil, err
	}
	return m, nil
}

// done gives the pane's turn back.
func (m *move) done() {
	if m.moving {
		_, _ = m.panes.update(m.record.Pane, func(r *records.Record) { r.Moving = nil })
	}
	m.release()
}

// intend writes down what is about to be done: the conversation that was made,
// and the name of the change to the files, once those are known.
func (m *move) intend(made launchspec.Conversation, files string) error {
	m.moving = true
	_, err := m.panes.update(m.record.Pane, func(r *records.Record) {
		intent := records.Move{PID: r.Status.PID, Conversation: r.Status.Conversation.ID, Dir: r.Dir, Lane: r.Lane, Lineage: r.Lineage}
		intent.Made, intent.Files = made, files
		r.Moving = &intent
	})
	return err
}

func (s *server) originFor(ctx context.Context, c caller, record records.Record, given api.Origin) (origin, error) {
	if !record.Live() {
		return s.originOf(ctx, c, given)
	}
	kept, err := s.sidecar(record.Pane).Environment(ctx)
	given.Environ, given.Umask = kept.Environ, kept.Umask
	return origin{Origin: given, caller: c, settings: record.Launch.Settings, denied: kept.Denied}, err
}

// pastOf returns what a pane's agent left in a folder.
func (s *server) pastOf(record records.Record, dir string, from origin) (sidecar.Past, error) {
	if record.Lineage.HandedTo != "" {
		return sidecar.Past{}, exitedError{record}
	}
	kind, err := launchspec.KindNamed(record.Launch.Kind)
	if err != nil {
		return sidecar.Past{}, err
	}
	var earlier []string
	for _, branch := range record.Lineage.Branches {
		earlier = append(earlier, branch.Dir)
	}
	return sidecar.OpenPast(s.home, kind, from.Environ, dir, earlier...)
}

func (m *move) past() (sidecar.Past, error) { return m.pastOf(m.record, m.record.Dir, m.from) }

// busy reports whether the agent is in the middle of a turn.
func (m *move) busy() error {
	switch m.record.Status.State {
	case sidecar.Working:
		return fmt.Errorf(`the agent is working; wait, or run "berth interrupt %s"`, m.record.Pane)
	case sidecar.Blocked:
		return fmt.Errorf(`the agent is blocked; attach, or run "berth answer %s allow|deny"`, m.record.Pane)
	default:
		return nil
	}
}

// rehearse refuses, while the agent still runs, a launch that is sure to fail.
func (m *move) rehearse(next records.Record) error {
	_, draft, err := launch{from: m.from, record: next, conversation: m.record.Status.Conversation}.draft()
	if err == nil {
		_, err = sidecar.LookPath(draft.Command, m.from.Environ, next.Dir)
	}
	return err
}

// halt ends the pane's program, and leaves its terminals attached.
func (m *move) halt() error {
	if !m.record.Live() {
		return nil
	}
	if err := m.intend(launchspec.Conversation{}, ""); err != nil {
		return err
	}
	status, err := m.sidecar(m.record.Pane).Halt(m.ctx)
	if err != nil {
		return err
	}
	m.halted = true
	m.record, err = m.panes.caughtUp(m.ctx, m.record.Pane, status)
	// The transcript is whole now, so nothing more is to be waited for.
	m.record.Status.Answered = ""
	return err
}

// relaunch starts next, which is the pane's record as it is to be, on a conversation.
func (m *move) relaunch(path string, next records.Record, conversation launchspec.Conversation, notice string) (api.Launched, error) {
	return m.launch(launch{path: path, from: m.from, record: next, conversation: conversation, again: true, prove: true, notice: "berth: " + notice})
}

// back starts again what halt ended, and returns the cause with what came of that.
func (m *move) back(cause error) error {
	if !m.halted {
		return cause
	}
	m.halted = false
	from := m.from
	from.Attach, from.caller = false, caller{}
	_, err := m.launch(launch{path: "back", from: from, record: m.record, conversation: m.record.Status.Conversation, again: true, prove: m.record.IsAgent()})
	if err == nil {
		return fmt.Errorf("%w; %s is back as it was", cause, m.record.Pane)
	}
	return errors.Join(fmt.Errorf(`%w; %s has exited, and "berth resume %[2]s" goes on as it was`, cause, m.record.Pane), m.end())
}

// end ends a halted pane.
func (m *move) end() error {
	if _, err := m.sidecar(m.record.Pane).Stop(m.ctx); err != nil && !errors.Is(err, sidecar.ErrGone) {
		return err
	}
	_, err := m.panes.await(m.ctx, m.record.Pane, func(records.Record) bool { return false })
	return err
}

// heirOf returns the record for a new pane that runs as another does.
func heirOf(record records.Record) records.Record {
	return records.Record{Profile: record.Profile, Args: record.Args, Lane: record.Lane, Dir: record.Dir}
}
