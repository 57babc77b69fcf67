package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// adopterPatience bounds the wait for a second pane's turn, so that two
// handoffs that want each other's pane end with a refusal.
const adopterPatience = 10 * time.Second

func (s *server) handoff(ctx context.Context, c caller, target records.Record, request api.Handoff) (api.Launched, error) {
	if !slices.Contains([]launchspec.Lane{"", launchspec.LaneTerminal, launchspec.LaneChat, launchspec.LaneACP}, request.Lane) {
		return api.Launched{}, api.Errorf(api.Invalid, "the lanes are %s, %s and %s, not %q", launchspec.LaneTerminal, launchspec.LaneChat, launchspec.LaneACP, request.Lane)
	}
	if request.Lane == "" && request.To == "" {
		return api.Launched{}, api.Errorf(api.Invalid, "name a lane with --lane, or a pane with --to")
	}
	m, err := s.begin(ctx, c, target.Pane, request.Origin)
	if err != nil {
		return api.Launched{}, err
	}
	defer m.done()
	next := m.record
	next.Lane = cmp.Or(request.Lane, next.Lane)
	if _, err := m.past(); err != nil {
		return api.Launched{}, err
	}
	if err := cmp.Or(m.busy(), m.rehearse(next)); err != nil {
		return api.Launched{}, err
	}
	if request.To != "" {
		return m.handTo(ctx, request.To, next.Lane)
	}
	if err := m.halt(); err != nil {
		return api.Launched{}, m.back(err)
	}
	launched, err := m.relaunch("handoff", next, m.record.Status.Conversation, "handoff to the "+string(next.Lane)+" lane")
	if err != nil {
		err = m.back(err)
	}
	return launched, err
}

// adopter takes the turn of the pane that is to adopt a conversation. For a new
// pane it returns nil.
func (m *move) adopter(ctx context.Context, name string) (*move, error) {
	if name == api.NewPane {
		return nil, checkCount(m.panes.live())
	}
	c := m.from.caller
	found, err := m.find(c, name)
	if err != nil {
		return nil, err
	}
	if found.Pane == m.record.Pane {
		return nil, errors.New("that is the same pane")
	}
	if err := m.permit(c, reach, found); err != nil {
		return nil, err
	}
	if found.Host != m.record.Host {
		return nil, fmt.Errorf("%s is on %s, and the conversation and its files are on %s", found.Pane, machineName(found.Host), machineName(m.record.Host))
	}
	ctx, cancel := context.WithTimeout(ctx, adopterPatience)
	defer cancel()
	to, err := m.begin(ctx, c, found.Pane, m.from.Origin)
	if err != nil {
		return nil, fmt.Errorf("%s is not free: %w", found.Pane, err)
	}
	if to.record.Live() && to.record.Profile != settings.Shell {
		to.done()
		return nil, fmt.Errorf(`%s runs %s; a conversation can go to an exited pane, an idle shell or "new"`, found.Pane, label(found))
	}
	return to, nil
}

// handTo moves the conversation to another pane, with its folder, its
// environment, its lineage and the terminals that show it.
func (m *move) handTo(ctx context.Context, name string, lane launchspec.Lane) (launched api.Launched, err error) {
	to, err := m.adopter(ctx, name)
	if err != nil {
		return launched, err
	}
	if to != nil {
		defer to.done()
		// The shell goes first: if it is not idle after all, the agent is untouched.
		was := to.record
		was.Status = was.Status.Storable()
		err = inOrder(
			func() error { return to.intend(func(intent *records.Move) { intent.Was = &was }) },
			func() error { return m.intend(func(intent *records.Move) { intent.To = was.Pane }) },
			to.halt,
		)
		if err != nil {
			return launched, err
		}
		defer func() {
			if err != nil {
				err = to.back(err)
			}
		}()
	}
	if err := m.halt(); err != nil {
		return launched, m.back(err)
	}

	source := m.record
	l := launch{path: "handoff", from: m.from, record: heirOf(source), conversation: source.Status.Conversation, again: true, prove: true, argsOf: source.Pane}
	l.record.Lane, l.record.Lineage, l.record.Worktrees = lane, source.Lineage, source.Worktrees
	l.lastTurn = source.Status.LastTurn
	if to == nil {
		if source.Shown.Pane != "" { // Its terminal goes along, and keeps it in that window.
			l.record.Tab, l.record.Tmux = source.Tab, source.Tmux
		}
		l.announce = m.announce
		launched, err = m.create(l)
	} else {
		old := to.record
		m.panes.store.NoteFolders(old)
		l.record.Pane, l.record.Tab, l.record.Created, l.record.OpenedBy, l.record.Depth = old.Pane, old.Tab, old.Created, old.OpenedBy, old.Depth
		l.record.Tmux = old.Tmux
		l.record.Worktrees, l.notice = slices.Concat(old.Worktrees, source.Worktrees), "berth: handoff from "+source.Pane
		if checkName(old.Name, old.Pane, m.panes.live()) == nil {
			l.record.Name = old.Name
		}
		launched, err = m.launch(l)
	}
	if err != nil {
		return launched, m.back(err)
	}
	return m.leaveFor(launched), nil
}

// leaveFor ends a pane whose conversation another has adopted. The handoff is
// made by then, so nothing here can fail it.
func (m *move) leaveFor(adopter api.Launched) api.Launched {
	source := m.record
	if m.halted {
		// An adopter that has a tmux pane keeps it.
		if adopter.TmuxPane == "" && m.sidecar(source.Pane).Switch(m.ctx, adopter.ID, true) == nil && source.Shown.Pane != "" {
			if record, err := m.awaitViewer(m.ctx, adopter.ID); err == nil {
				adopter.Pane = m.view(m.from.caller, record)
			}
		}
		if m.cut = hosts.IsUnreachable(m.end()); m.cut {
			return adopter // The recovery does the rest.
		}
	}
	// The name goes with the conversation, unless the adopter has its own.
	if adopter.Name == "" && checkName(source.Name, adopter.ID, m.panes.live()) == nil {
		adopter.Name = source.Name
		_, _ = m.panes.update(adopter.ID, func(r *records.Record) { r.Name = source.Name })
	}
	_, _ = m.panes.update(source.Pane, func(r *records.Record) {
		r.Lineage, r.Worktrees = records.Lineage{HandedTo: adopter.ID}, nil
		r.Status.Conversation, r.Status.ExitCode = launchspec.Conversation{}, new(0)
		if adopter.Name == "" || adopter.Name == r.Name {
			r.Name = ""
		}
	})
	adopter.Attached = adopter.Attached || source.Status.Clients > 0
	return adopter
}

// otherLane returns the lane that a handoff without further words means.
func otherLane(current records.Launch) launchspec.Lane {
	switch {
	case current.Lane != launchspec.LaneTerminal:
		return launchspec.LaneTerminal
	case current.Kind == launchspec.Claude{}.Name():
		return launchspec.LaneChat
	default:
		return launchspec.LaneACP
	}
}
