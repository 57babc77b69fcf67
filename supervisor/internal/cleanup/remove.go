package cleanup

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/view"
)

// Remove forgets an exited pane, with the worktrees and checkpoints that no other pane uses.
func (s Cleaner) Remove(
	ctx context.Context, c access.Caller, pane records.Record, request api.Remove,
) (api.Removed, error) {
	return s.RemoveWithOutput(ctx, c, pane, request, io.Discard)
}

// RemoveWithOutput is [Cleaner.Remove], and passes on what the project's teardown prints.
func (s Cleaner) RemoveWithOutput(
	ctx context.Context, c access.Caller, pane records.Record, request api.Remove, output io.Writer,
) (api.Removed, error) {
	pane, unlock, err := s.Panes.Lock(ctx, pane.Pane)
	if err != nil {
		return api.Removed{}, err
	}
	defer unlock()
	if err := mayRemove(c, pane, request); err != nil {
		return api.Removed{}, err
	}
	site, removal, inUse, err := s.planRemoval(ctx, c, pane, request)
	if err == nil && pane.Live() {
		if c.Pane == pane.Pane { // The caller ends with its pane.
			ctx, output = context.WithoutCancel(ctx), io.Discard
		}
		pane, err = s.stop(ctx, site, pane, removal)
	}
	if err != nil {
		return api.Removed{}, err
	}
	left, err := machine.RemoveFiles.Call(ctx, site, removal, output)
	// The next tidy of an unreachable host keeps the copies that undo made.
	if err != nil && (!hosts.IsUnreachable(err) || len(pane.Worktrees) > 0) {
		return api.Removed{}, err
	}
	for _, used := range inUse {
		if err := s.Panes.GiveWorktree(ctx, used.Pane, used.Path); err != nil {
			return api.Removed{}, err
		}
	}
	if !request.Force {
		kept, err := s.keepUnsent(pane)
		if err != nil {
			return api.Removed{}, err
		}
		left.Warnings = append(left.Warnings, kept...)
	} else if len(pane.Queue.Prompts) > 0 {
		left.Warnings = append(left.Warnings, pane.Pane+" had queued prompts, which are deleted")
	}
	s.Panes.Store.NoteFolders(pane)
	if err := s.Panes.Remove(pane.Pane); err != nil {
		return api.Removed{}, err
	}
	if len(s.Panes.Faults()) == 0 {
		_, err := machine.Tidy.Call(ctx, site, remainsOf(pane, s.neighbours(pane)))
		s.logFailure(err)
	}
	if (request.Branch || request.Discard) && len(removal.Worktrees) == 0 {
		left.Warnings = append(left.Warnings, "no worktree went with "+pane.Pane+", so no branch was deleted")
	}
	return api.Removed{
		Pane: view.Pane(s.Panes, c, pane), Kept: left.Kept, Worktrees: inUse,
		Branches: left.Branches, Warnings: left.Warnings,
	}, nil
}

func mayRemove(c access.Caller, pane records.Record, request api.Remove) error {
	switch {
	case request.Force && c.IsAgent():
		return api.Errorf(api.Denied, "only the person may delete unsaved work; leave out --force")
	case request.Discard && c.IsAgent():
		return api.Errorf(api.Denied, "only the person may give up a branch's work; leave out --discard")
	case request.Discard && request.Force:
		return api.Errorf(api.Invalid, "--discard keeps a backup and --force keeps nothing; give one of them")
	case pane.Unreachable:
		return fmt.Errorf(`it may still run on the host %s, which is unreachable; `+
			`if that is gone for good, run "berth host forget %[1]s"`, pane.Host)
	case request.Discard && len(pane.Worktrees) > 0:
	case isBusy(pane), pane.Live() && (!request.Branch || len(pane.Worktrees) == 0):
		return fmt.Errorf(`it is %s; run "berth stop %s" first`, pane.Status.State, pane.Pane)
	}
	return nil
}

// planRemoval returns what is to go, and the worktrees that stay because another pane works in them.
func (s Cleaner) planRemoval(
	ctx context.Context, c access.Caller, pane records.Record, request api.Remove,
) (site launch.Site, removal sidecar.Removal, inUse []api.WorktreeInUse, err error) {
	removal = sidecar.Removal{
		Pane: pane.Pane, Dir: pane.Dir, Force: request.Force, Branch: request.Branch, Discard: request.Discard,
	}
	site = launch.Site{Machine: s.Monitor.Machines(pane.Host)}
	if len(pane.Worktrees) > 0 {
		site, removal.Shell, err = s.ShellOf(ctx, c, request.Origin, pane)
	} else if len(request.Environ) > 0 {
		// If its host is down, the pane is removed all the same, since it has no worktree that may hold work.
		if connected, down := s.SiteOf(ctx, c, request.Origin, pane); down == nil {
			site = connected
		}
	}
	removal.Environ = site.Environ
	for _, top := range pane.Worktrees {
		if others := s.othersIn(pane, top); len(others) > 0 {
			inUse = append(inUse, api.WorktreeInUse{Path: top, Pane: others[0].Pane})
		} else {
			removal.Worktrees = append(removal.Worktrees, top)
		}
	}
	return site, removal, inUse, err
}

// othersIn returns the other panes that work in a worktree, or can be resumed there.
func (s Cleaner) othersIn(pane records.Record, top string) []records.Record {
	return slices.DeleteFunc(s.neighbours(pane), func(r records.Record) bool {
		// A pane that has handed its conversation on never runs again.
		return r.Lineage.HandedTo != "" || !strings.HasPrefix(r.Dir+"/", top+"/")
	})
}

// stop stops a pane whose removal would not be refused. The caller must hold the pane's operation lock.
func (s Cleaner) stop(
	ctx context.Context, site launch.Site, pane records.Record, removal sidecar.Removal,
) (records.Record, error) {
	removal.DryRun = true
	if _, err := machine.RemoveFiles.Call(ctx, site, removal, io.Discard); err != nil {
		return pane, err
	}
	stopped, _, err := s.Monitor.Stop(ctx, pane)
	_ = s.Layouts.Of(pane).Close(context.WithoutCancel(ctx), pane) // Its slot may have closed by itself.
	return stopped, err
}
