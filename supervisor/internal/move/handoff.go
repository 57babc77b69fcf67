package move

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
	"github.com/berth/berth/supervisor/internal/view"
)

// adopterTimeout bounds the wait for the adopting pane's operation lock, so that two
// handoffs which want each other's pane end with a refusal.
const adopterTimeout = 10 * time.Second

// Handoff moves a pane's conversation to another profile, lane or pane.
func (mover *Mover) Handoff(
	ctx context.Context, c access.Caller, target records.Record, request api.Handoff,
) (api.Launched, error) {
	switch request.Lane {
	case launchspec.LaneTerminal, launchspec.LaneChat, launchspec.LaneACP:
	case "":
		if request.To == "" && request.Profile == "" {
			return api.Launched{}, api.Errorf(api.Invalid,
				"name an agent with --profile, a lane with --lane, or a pane with --to")
		}
	default:
		return api.Launched{}, api.Errorf(api.Invalid, "the lanes are terminal, chat and acp, not %q", request.Lane)
	}
	if request.To != "" && request.Profile != "" {
		return api.Launched{}, api.Errorf(api.Invalid, "another profile goes on in the same pane, so leave --to out")
	}
	m, err := mover.beginWithConversation(ctx, c, target.Pane, request.Origin)
	if err != nil {
		return api.Launched{}, err
	}
	defer m.end()
	switch {
	case request.Unattended && !m.record.InStateOf(target):
		return api.Launched{}, errors.New("the pane has been used meanwhile")
	case request.Profile == m.record.Profile && request.Lane == "":
		return api.Launched{}, fmt.Errorf("it has the profile %s already", request.Profile)
	case request.Profile != "" && request.Profile != m.record.Profile:
		err = m.handToProfile(request)
		return m.launched, err
	}
	next := m.record
	next.Lane = cmp.Or(request.Lane, next.Lane)
	if err := cmp.Or(m.checkIdle(), m.rehearse(next)); err != nil {
		return api.Launched{}, err
	}
	switch request.To {
	case "":
		err = m.run(halt(), prepare("describe the launch", func() error {
			m.next = m.relaunchOf(launch.Handoff, next, "handoff to the "+string(next.Lane)+" lane")
			return nil
		}), startProgram())
		return m.launched, err
	case api.NewPane:
		err = m.handToNewPane(next.Lane)
	default:
		var adopter *move
		adopter, err = m.beginAdopter(ctx, request.To)
		if err == nil {
			defer adopter.end() // The adopter stays locked until it has the source's name and terminals.
			err = m.handToPane(adopter, next.Lane)
		}
	}
	if err != nil {
		return api.Launched{}, err
	}
	return m.finishHandoff(m.launched), nil
}

// describeHandoff sets the next launch to one that takes the conversation to another
// pane, with its folder, its arguments, its lineage and its worktrees.
func (m *move) describeHandoff(lane launchspec.Lane) *records.Record {
	next := m.record.Sibling()
	next.Lane, next.Lineage, next.Worktrees = lane, m.record.Lineage, m.record.Worktrees
	next.Lineage.Began = m.record.Began()
	m.next = m.relaunchOf(launch.Handoff, next, "")
	m.next.ArgsOf = m.record.Pane
	return &m.next.Record
}

func (m *move) handToNewPane(lane launchspec.Lane) error {
	return m.run(
		prepare("count the panes", m.Panes.CheckCount),
		halt(),
		prepare("describe the launch", func() error {
			next := m.describeHandoff(lane)
			if m.record.InWindow() { // The terminal goes along, and keeps the new pane in that window.
				next.Tab, next.Place = m.record.Tab, m.record.Place
			}
			return nil
		}),
		createPane(Creation{}),
	)
}

func (m *move) handToPane(adopter *move, lane launchspec.Lane) error {
	return m.run(
		haltAdopter(adopter), // It goes first: if its shell is not idle after all, the agent is untouched.
		halt(),
		prepare("describe the launch", func() error {
			next, old := m.describeHandoff(lane), adopter.record
			next.Pane, next.Tab, next.Place, next.Created = old.Pane, old.Tab, old.Place, old.Created
			next.OpenedBy, next.Depth = old.OpenedBy, old.Depth
			next.Worktrees = slices.Concat(old.Worktrees, next.Worktrees)
			if m.Panes.CheckName(old.Name, old.Pane) == nil {
				next.Name = old.Name
			}
			m.next.Notice = "berth: handoff from " + m.record.Pane
			m.Panes.Store.NoteFolders(old)
			return nil
		}),
		startProgram(),
	)
}

// beginAdopter begins the move of the pane that is to adopt the conversation.
func (m *move) beginAdopter(ctx context.Context, name string) (*move, error) {
	c := m.site.From.Caller
	found, err := c.Find(m.Panes, name)
	if err != nil {
		return nil, err
	}
	if found.Pane == m.record.Pane {
		return nil, errors.New("that is the same pane")
	}
	if err := c.Permit(m.Panes, access.Reach, found); err != nil {
		return nil, err
	}
	if found.Host != m.record.Host {
		return nil, fmt.Errorf("%s is on %s, and the conversation and its files are on %s",
			found.Pane, machine.Describe(found.Host), machine.Describe(m.record.Host))
	}
	ctx, cancel := context.WithTimeout(ctx, adopterTimeout)
	defer cancel()
	adopter, err := m.begin(ctx, c, found.Pane, m.site.From.Origin)
	if err != nil {
		return nil, fmt.Errorf("%s is not free: %w", found.Pane, err)
	}
	if adopter.record.Live() && adopter.record.Profile != settings.Shell {
		adopter.end()
		return nil, fmt.Errorf(`%s runs %s; a conversation can go to an exited pane, an idle shell or "new"`,
			found.Pane, found.Label())
	}
	if len(adopter.record.Queue.Prompts) > 0 {
		adopter.end()
		return nil, fmt.Errorf(`%s has queued prompts of its own; run "berth queue %[1]s --clear" first`, found.Pane)
	}
	return adopter, nil
}

// haltAdopter ends the adopting pane's shell, and its inverse starts that again. The
// adopter has an intent of its own, so after a crash its own recovery does that.
func haltAdopter(adopter *move) step {
	return step{
		name: "end the other pane's shell",
		do: func(m *move) error {
			was := adopter.record
			was.Status = was.Status.Storable()
			adopter.intent.Was, m.intent.To = &was, was.Pane
			if err := cmp.Or(adopter.writeIntent(), m.writeIntent()); err != nil {
				return err
			}
			return adopter.halt()
		},
		undo: func(*move) (string, error) { return adopter.restart() },
	}
}

// finishHandoff ends a pane whose conversation another has adopted, and sends its terminals
// there. The handoff is made by then, so nothing here can fail it. It is safe to run twice.
func (m *move) finishHandoff(adopter api.Launched) api.Launched {
	source := m.record
	if m.halted {
		// If a window shows the adopter already, it needs no second terminal.
		adopted, _ := m.Panes.Get(adopter.ID)
		switched := !adopted.InWindow() && m.Monitor.Sidecar(source.Pane).Switch(m.ctx, adopter.ID, true) == nil
		if switched && source.InWindow() {
			if record, err := m.Panes.AwaitWindow(m.ctx, adopter.ID, source.Shown.Layout); err == nil {
				adopter.Pane = view.Pane(m.Panes, m.site.From.Caller, record)
			}
		}
		if _, _, err := m.Monitor.Stop(m.ctx, source); hosts.IsUnreachable(err) {
			m.disconnected = true // The recovery does the rest.
			return adopter
		}
	}
	adopter.Name = m.Panes.HandOver(source, adopter.ID, adopter.Name)
	adopter.Attached = adopter.Attached || source.Status.Clients > 0
	return adopter
}
