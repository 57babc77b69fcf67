package server

import (
	"context"
	"errors"
	"fmt"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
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
	moving bool
	// cut is set if a link has dropped, so that nobody knows how far the move came.
	cut     bool
	release func()
}

// begin takes a pane's turn. A live pane is launched again from its own
// environment, whoever asks; an exited one from the caller's.
func (s *server) begin(ctx context.Context, c caller, pane string, given api.Origin) (*move, error) {
	if err := s.recoverFirst(ctx, c, pane, given); err != nil {
		return nil, err
	}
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
	link, pane := m.link(m.record.Host), m.record.Pane
	if m.cut || m.moving && m.wasCut() {
		_ = link.Forward(m.ctx, pane, nil) // For a pane that has exited, the relay would not try again.
		go m.recoverHosted(link, pane)
	} else if m.moving {
		if record, _ := m.panes.update(pane, func(r *records.Record) { r.Moving = nil }); link.Name != "" && !record.Live() {
			link.Release(m.ctx, pane)
		}
	}
	m.release()
}

// intend writes down how the pane is, and what is about to be done as far as
// that is known. Each call adds to the one before.
func (m *move) intend(add func(*records.Move)) error {
	_, err := m.panes.update(m.record.Pane, func(r *records.Record) {
		intent := records.Move{PID: r.Status.PID, Dir: r.Dir, Lane: r.Lane, Lineage: r.Lineage}
		if m.moving {
			intent = *r.Moving
		}
		intent.Conversation = r.Status.Conversation.ID
		add(&intent)
		m.moving, r.Moving = true, &intent
	})
	return err
}

// announce notes the new pane that a move is opening.
func (m *move) announce(pane string) error {
	return m.intend(func(intent *records.Move) { intent.To, intent.New = pane, true })
}

// originFor returns the origin of a pane's next launch, with its site.
func (s *server) originFor(ctx context.Context, c caller, record records.Record, given api.Origin) (from origin, err error) {
	if record.Live() {
		from, err = s.keptOrigin(ctx, c, record, given)
		if err == nil {
			err = s.renewHost(ctx, from, record)
		}
	} else {
		from, err = s.originOf(ctx, c, given)
	}
	if err != nil {
		return from, err
	}
	return s.toward(ctx, from, record.Host)
}

// renewHost replaces the berth on a live pane's host if that is from before an
// upgrade, and so may lack the ops that a move calls. The pane goes on meanwhile.
func (s *server) renewHost(ctx context.Context, from origin, record records.Record) error {
	if record.Host == "" {
		return nil
	}
	state, err := s.link(record.Host).State(ctx)
	if err != nil || len(state.Builds) == 0 || state.Builds[len(state.Builds)-1] == s.binary {
		return nil // A link that is down shows at the next call.
	}
	config, err := settings.Load(from.settings)
	if err == nil {
		_, err = hosts.Reach(ctx, s.home, config, record.Host, from.Environ)
	}
	return err
}

func (s *server) keptOrigin(ctx context.Context, c caller, record records.Record, given api.Origin) (origin, error) {
	s.meet(c, given)
	kept, err := s.sidecar(record.Pane).Environment(ctx)
	if err != nil {
		return origin{}, err
	}
	given.Environ, given.Umask = kept.Environ, kept.Umask
	return s.inheritedOn(ctx, origin{Origin: given, caller: c, settings: record.Launch.Settings, denied: kept.Denied}, record)
}

// pastOf returns what a pane's agent left in a folder.
func (s *server) pastOf(ctx context.Context, record records.Record, dir string, from origin) (machine.Past, error) {
	if record.Lineage.HandedTo != "" {
		return nil, exitedError{record}
	}
	if record.Salvaged() {
		return nil, errors.New(s.panes.store.Damage(record.Pane))
	}
	folders := sidecar.Folders{Dir: dir, Visited: record.Visited, Earlier: record.Lineage.Dirs()}
	return machine.OpenPast(ctx, from.site.link, machine.Whose{Kind: record.Launch.Kind, Environ: from.site.Environ, Folders: folders})
}

// past returns the pane's past for a move, which needs the pane's folder.
func (m *move) past() (machine.Past, error) {
	past, err := m.pastOf(m.ctx, m.record, m.record.Dir, m.from)
	if err != nil {
		return nil, err
	}
	return past, checkFolder(m.ctx, m.from.site, m.record.Dir, m.record.Pane)
}

// busy reports whether the agent is in the middle of a turn.
func (m *move) busy() error { return m.record.Status.Busy(m.record.Pane) }

// rehearse refuses, while the agent still runs, a launch that is sure to fail.
func (m *move) rehearse(next records.Record) error {
	program, err := launch{from: m.from, record: next, conversation: next.Status.Conversation}.program()
	if err != nil {
		return err
	}
	_, err = machine.CheckLaunch.Call(m.ctx, m.from.site.link, program)
	if err != nil && m.record.Live() {
		// An agent writes its transcript a moment after it has answered, and Read waits for that.
		if past, pastErr := m.pastOf(m.ctx, m.record, m.record.Dir, m.from); pastErr == nil {
			_, _ = past.Read(m.record.Status)
			_, err = machine.CheckLaunch.Call(m.ctx, m.from.site.link, program)
		}
	}
	if err != nil {
		return err
	}
	return checkRoom(m.home)
}

// halt ends the pane's program, and leaves its terminals attached.
func (m *move) halt() error {
	if err := m.intend(func(*records.Move) {}); err != nil || !m.record.Live() {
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
	l := launch{path: path, from: m.from, record: next, conversation: conversation, again: true, prove: true, notice: "berth: " + notice}
	if conversation == m.record.Status.Conversation {
		l.lastTurn = m.record.Status.LastTurn
	}
	return m.launch(l)
}

// back starts again what halt ended, and returns the cause with what came of that.
func (m *move) back(cause error) error {
	if m.moving && m.wasCut() {
		return fmt.Errorf("%w; once the host is back, %s is as it was or as it was to be", m.unlessCut(m.ctx, m.record, cause), m.record.Pane)
	}
	if !m.halted {
		return cause
	}
	m.halted = false
	from := m.from
	from.Attach, from.caller = false, caller{}
	_, err := m.launch(launch{
		path: "back", from: from, record: m.record, conversation: m.record.Status.Conversation, lastTurn: m.record.Status.LastTurn,
		again: true, prove: m.record.IsAgent(),
	})
	if err == nil {
		return fmt.Errorf("%w; %s is back as it was", cause, m.record.Pane)
	}
	if m.wasCut() {
		return m.back(cause)
	}
	return errors.Join(fmt.Errorf(`%w; %s has exited, and "berth resume %[2]s" goes on as it was`, cause, m.record.Pane), m.end())
}

// wasCut reports whether the channel on which the move began has ended.
func (m *move) wasCut() bool {
	m.cut = m.cut || m.from.site.link.Name != "" && m.from.site.link.Dropped(m.ctx)
	return m.cut
}

// end ends a halted pane.
func (m *move) end() error {
	_, err := m.stopSidecar(m.ctx, m.record)
	return err
}

// heirOf returns the record for a new pane that runs as another does.
func heirOf(record records.Record) records.Record {
	return records.Record{
		Profile: record.Profile, Args: record.Args, Lane: record.Lane,
		Dir: record.Dir, Visited: record.Visited, Host: record.Host, LaunchedIn: record.LaunchedIn,
	}
}
