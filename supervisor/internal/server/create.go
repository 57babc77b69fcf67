package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// mostPanes stops an agent that opens panes in a loop.
const mostPanes = 500

// checkCount makes sure that one more pane may run.
func checkCount(live []records.Record) error {
	if len(live) >= mostPanes {
		return fmt.Errorf(`%d panes are running, which is the limit; run "berth stop PANE" on one first`, len(live))
	}
	return nil
}

func (s *server) run(ctx context.Context, c caller, request api.Run) (api.Launched, error) {
	request.Dir = cmp.Or(request.Dir, c.Dir)
	l := launch{record: records.Record{Host: c.Host}, opening: opening{tab: true, name: request.Name}}
	var err error
	if request.Near != "" {
		if l.near, err = s.locate(ctx, c, request.Near); err != nil {
			return api.Launched{}, err
		}
	}
	launched, err := s.open(ctx, c, l, request)
	if err != nil {
		return launched, fmt.Errorf("cannot launch %s: %w", cmp.Or(request.Profile, request.Command, settings.Shell), err)
	}
	return launched, nil
}

func (s *server) split(ctx context.Context, c caller, target records.Record, request api.Run) (api.Launched, error) {
	request.Dir = cmp.Or(request.Dir, target.Dir)
	if !slices.Contains([]api.Direction{"", api.SplitRight, api.SplitDown}, request.Direction) {
		return api.Launched{}, api.Errorf(api.Invalid, "a split opens %s or %s, not %q", api.SplitRight, api.SplitDown, request.Direction)
	}
	return s.open(ctx, c, launch{record: records.Record{Host: target.Host}, near: target, opening: opening{direction: request.Direction}}, request)
}

// open opens a pane where l says: on the host of its record, unless the request
// or its profile names another.
func (s *server) open(ctx context.Context, c caller, l launch, request api.Run) (api.Launched, error) {
	if request.Command == "" {
		request.Profile = cmp.Or(request.Profile, settings.Shell)
	} else if request.Profile != "" {
		return api.Launched{}, api.Errorf(api.Invalid, "give a profile or a command, not both")
	}
	from, err := s.originOf(ctx, c, request.Origin)
	if err != nil {
		return api.Launched{}, err
	}
	record := records.Record{Name: request.Name, Profile: request.Profile, Command: request.Command, Args: request.Args, Dir: request.Dir, Host: l.record.Host}
	if from, err = s.place(ctx, from, &record, request.Host, request.HostDir); err != nil {
		return api.Launched{}, err
	}
	l.path, l.from, l.record = "create", from, record
	if err := l.offerTrust(ctx); err != nil {
		return api.Launched{}, err
	}
	launched, err := s.createIn(l, sidecar.NewWorktree{Branch: request.Worktree})
	if holder, held := s.holder(err); held {
		return s.join(ctx, from, holder, request.Args)
	}
	if err == nil {
		launched.Warnings = append(launched.Warnings, s.folderWarnings(launched.Pane)...)
	}
	return launched, err
}

// create gives a launch a new pane, which is gone again if the launch fails.
func (s *server) create(l launch) (api.Launched, error) { return s.createIn(l, sidecar.NewWorktree{}) }

// createIn is create, in a new worktree if that has a branch.
func (s *server) createIn(l launch, worktree sidecar.NewWorktree) (api.Launched, error) {
	if !filepath.IsAbs(l.record.Dir) {
		return api.Launched{}, api.Errorf(api.Invalid, "the folder %q is not an absolute path", l.record.Dir)
	}
	if err := checkBranch(worktree.Branch); err != nil {
		return api.Launched{}, err
	}
	if !l.opening.tab && records.IsID(l.near.Tab) {
		l.record.Tab = l.near.Tab
	}
	if l.near.Shown.Pane == "" && l.record.Tmux.Socket == "" {
		s.arrive(s.life, l.from, &l.record)
	}
	args := l.record.Args
	l.record.Args, l.record.Created, l.record.Status.State = nil, time.Now(), sidecar.Starting
	l.record.Opening = true
	if c := l.from.caller; !c.isPerson() {
		l.record.OpenedBy, l.record.Depth = c.Pane, c.Depth+1
	}
	record, done, err := s.panes.add(l.record, func(live []records.Record) error {
		return cmp.Or(checkCount(live), checkName(l.record.Name, "", live))
	})
	if err != nil {
		return api.Launched{}, err
	}
	defer done()
	l.record, l.record.Args = record, args
	var launched api.Launched
	if l.announce != nil {
		err = l.announce(record.Pane)
	}
	if err == nil && worktree.Branch != "" {
		launched, err = s.launchInWorktree(l, worktree)
	} else if err == nil {
		launched, err = s.launchNear(l)
	}
	if err != nil && !errors.Is(err, errUnsure) {
		_ = s.panes.remove(record.Pane)
	}
	return launched, err
}

// holder returns the pane that runs the conversation which a launch asked for.
func (s *server) holder(err error) (records.Record, bool) {
	if refusal, ok := errors.AsType[*sidecar.Error](err); ok {
		return s.panes.get(refusal.HeldBy)
	}
	return records.Record{}, false
}

// join answers a request for a conversation that a pane is running, with that
// pane. A prompt among args goes to its agent.
func (s *server) join(ctx context.Context, from origin, holder records.Record, args []string) (api.Launched, error) {
	const promptPatience = 10 * time.Second
	if err := s.permit(from.caller, reach, holder); err != nil {
		return api.Launched{}, fmt.Errorf("that conversation runs in pane %s: %w", holder.Pane, err)
	}
	if holder.Status.Clients > 0 {
		return api.Launched{}, fmt.Errorf(`pane %s shows that in another terminal; "berth attach %[1]s" shows it here too, and "berth fork %[1]s" branches off`, holder.Pane)
	}
	var asked launchspec.Invocation
	if kind, err := launchspec.KindNamed(holder.Launch.Kind); err == nil {
		asked = kind.Read(args)
	}
	if asked.Prompt != "" {
		if _, err := s.prompt(ctx, from.caller, holder, sidecar.Prompt{Text: asked.Prompt, Timeout: promptPatience}); err != nil {
			return api.Launched{}, api.Errorf(api.Failed, "that conversation runs in pane %s, which did not take the prompt: %v", holder.Pane, err)
		}
	}
	launched, err := s.existing(ctx, from, holder.Pane)
	if asked.HasOptions {
		launched.Warnings = append(launched.Warnings,
			fmt.Sprintf(`that conversation already runs in pane %s, with the options it had; for others, run "berth stop %[1]s" first`, holder.Pane))
	}
	return launched, err
}

// existing returns a running pane as the result of a launch. Settings that do
// not load must not keep the person from it.
func (s *server) existing(ctx context.Context, from origin, pane string) (api.Launched, error) {
	if _, err := s.live(ctx, pane); err != nil {
		return api.Launched{}, err
	}
	record, _ := s.panes.get(pane)
	launched := api.Launched{Pane: s.view(from.caller, record), Existing: true}
	config, err := settings.Load(from.settings)
	if err != nil {
		config, launched.Warnings = settings.Defaults(), []string{err.Error()}
	}
	launched.DetachKey = config.Panes.DetachKey
	return launched, nil
}
