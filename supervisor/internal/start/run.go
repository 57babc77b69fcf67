// Package start has the commands that open a pane or run one again: run, split, resume,
// attach and restore. They choose the pane, the folder and the conversation of a launch.
package start

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/control"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/layout"
	"github.com/berth/berth/supervisor/internal/move"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// A Starter carries out those commands.
type Starter struct {
	*move.Mover
	Control *control.Controller
	// restoring keeps two restores from showing a pane twice.
	restoring sync.Mutex
	// races counts the names that races have been offered.
	races atomic.Int64
}

// Run opens a pane in a new tab.
func (s *Starter) Run(ctx context.Context, c access.Caller, request api.Run) (launched api.Launched, err error) {
	request.Dir = cmp.Or(request.Dir, c.Dir)
	creation := move.Creation{Opening: layout.Opening{Tab: true, Name: request.Name}}
	if request.Near != "" {
		creation.Near, err = s.Layouts.Locate(ctx, c, request.Near)
		if err != nil {
			return launched, err
		}
	}
	launched, err = s.open(ctx, c, c.Host, creation, request)
	if err != nil {
		what := settings.Shell
		if request.DefaultProfile {
			what = "the agent"
		}
		return launched, fmt.Errorf("cannot launch %s: %w", cmp.Or(request.Profile, request.Command, what), err)
	}
	return launched, nil
}

// Split opens a pane in the tab of another.
func (s *Starter) Split(
	ctx context.Context, c access.Caller, near records.Record, request api.Run,
) (api.Launched, error) {
	if !slices.Contains([]api.Direction{"", api.SplitRight, api.SplitDown}, request.Direction) {
		return api.Launched{}, api.Errorf(api.Invalid, "a split opens right or down, not %q", request.Direction)
	}
	request.Dir = cmp.Or(request.Dir, near.Dir)
	return s.open(ctx, c, near.Host,
		move.Creation{Near: near, Opening: layout.Opening{Direction: request.Direction}}, request)
}

// open opens a pane on that host, unless the request or its profile names another machine.
func (s *Starter) open(
	ctx context.Context, c access.Caller, host string, creation move.Creation, request api.Run,
) (api.Launched, error) {
	from, err := s.OriginOf(ctx, c, request.Origin)
	if err == nil {
		request.Profile, err = chooseProfile(from, request)
	}
	if err != nil {
		return api.Launched{}, err
	}
	creation.Path, creation.Task = launch.Create, request.Task
	creation.Worktree = sidecar.NewWorktree{Branch: request.Worktree, Base: request.Base, Carry: request.Carry}
	creation.Record = records.Record{
		Name: request.Name, Profile: request.Profile, Command: request.Command, Args: request.Args,
		Dir: request.Dir, Host: host, Race: request.Race,
	}
	creation.Site, err = s.ChooseSite(ctx, from, &creation.Record, request.Host, request.HostDir)
	if err != nil {
		return api.Launched{}, err
	}
	launched, err := s.createOrJoin(ctx, creation, request.Args)
	if err != nil {
		return s.explainBranchInUse(ctx, creation, request.Profile, err)
	}
	if !launched.Existing {
		launched.Warnings = append(launched.Warnings, s.folderWarnings(launched.Pane)...)
	}
	return launched, nil
}

// createOrJoin opens a new pane, unless another already runs the conversation that the launch asks for.
func (s *Starter) createOrJoin(ctx context.Context, creation move.Creation, args []string) (api.Launched, error) {
	if err := creation.OfferTrust(ctx, creation.Worktree.Branch != ""); err != nil {
		return api.Launched{}, err
	}
	launched, err := s.Create(creation)
	if holder, held := s.Holder(err); held && creation.Task == "" {
		return s.join(ctx, creation.Site.From, holder, args)
	}
	return launched, err
}

// join answers a request for a conversation with the pane that runs it. A prompt among args goes to its agent.
func (s *Starter) join(
	ctx context.Context, from launch.Origin, holder records.Record, args []string,
) (api.Launched, error) {
	if err := from.Caller.Permit(s.Panes, access.Reach, holder); err != nil {
		return api.Launched{}, fmt.Errorf("that conversation runs in pane %s: %w", holder.Pane, err)
	}
	if holder.Status.Clients > 0 {
		return api.Launched{}, fmt.Errorf(`pane %s shows that in another terminal; `+
			`"berth attach %[1]s" shows it here too, and "berth fork %[1]s" branches off`, holder.Pane)
	}
	asked := from.KindOf(holder).ParseArgs(args)
	if asked.Prompt != "" {
		prompt := sidecar.Prompt{Text: asked.Prompt, Timeout: 10 * time.Second}
		if _, err := s.Control.Prompt(ctx, from.Caller, holder, prompt); err != nil {
			return api.Launched{}, api.Errorf(api.Failed,
				"that conversation runs in pane %s, which did not take the prompt: %v", holder.Pane, err)
		}
	}
	launched, err := s.Existing(ctx, from.Caller, from.Settings, holder.Pane)
	if asked.HasOptions {
		launched.Warnings = append(launched.Warnings, fmt.Sprintf(`that conversation already runs in pane %s, `+
			`with the options it had; for others, run "berth stop %[1]s" first`, holder.Pane))
	}
	return launched, err
}

// folderWarnings says so if the agent's own flags have opened a conversation in
// another folder than the one in which berth last ran it.
func (s *Starter) folderWarnings(pane api.Pane) []string {
	if pane.Conversation == "" {
		return nil
	}
	last, _ := s.Panes.Store.FolderOf(pane.Conversation)
	if ran := s.Panes.Where(func(r *records.Record) bool {
		return r.Pane != pane.ID && r.Status.Conversation.ID == pane.Conversation
	}); len(ran) > 0 {
		last.Dir = panes.Latest(ran).Dir
	}
	if last.Dir == pane.Dir || last.Dir == "" {
		return nil
	}
	return []string{fmt.Sprintf("that conversation last ran in %s, and goes on in %s", last.Dir, pane.Dir)}
}
