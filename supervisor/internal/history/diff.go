package history

import (
	"cmp"
	"context"
	"fmt"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
)

// Diff returns what some turns did to the working folder, or all that its checkout has changed.
func (r Reader) Diff(
	ctx context.Context, c access.Caller, pane records.Record, request api.Diff,
) (patch api.Patch, err error) {
	switch {
	case request.All && (request.Turn != 0 || request.Through != 0):
		return patch, api.Errorf(api.Invalid, "ask for all changes or for turns, not both")
	case request.All:
		patch.Difference, err = r.diffBranch(ctx, c, pane, request)
	default:
		patch, err = r.diffTurns(ctx, c, pane, request)
	}
	patch.Changes = append([]sidecar.Change{}, patch.Changes...) // It is never null in JSON.
	return patch, err
}

func (r Reader) diffTurns(
	ctx context.Context, c access.Caller, pane records.Record, request api.Diff,
) (api.Patch, error) {
	advice := fmt.Sprintf(`"berth diff %s --all" shows all changes in its checkout`, pane.Pane)
	if !pane.HasPast() && !pane.Salvaged() {
		return api.Patch{}, fmt.Errorf("it runs a plain program, which has reported no turn; %s", advice)
	}
	site, past, read, err := r.transcriptOf(ctx, c, pane, request.Origin)
	if err != nil {
		return api.Patch{}, err
	}
	turns := read.Turns
	if len(turns) == 0 {
		return api.Patch{}, fmt.Errorf("its conversation has %s; %s", CountTurns(0), advice)
	}
	inTurn := pane.Status.State == sidecar.Working || pane.Status.State == sidecar.Blocked
	patch := api.Patch{Turn: cmp.Or(request.Turn, len(turns)), Through: request.Through, Warnings: read.Damage}
	if patch.Through == api.LastTurn {
		patch.Through = len(turns)
		if inTurn && patch.Turn < len(turns) {
			patch.Through--
		}
	}
	last := cmp.Or(patch.Through, patch.Turn)
	if patch.Turn < 1 || last < patch.Turn || last > len(turns) {
		return patch, fmt.Errorf("its conversation has %s", CountTurns(len(turns)))
	}
	patch.Difference, err = past.Diff(ctx, turns[patch.Turn-1:last], diffOptions(site, request))
	if err != nil && inTurn && last == len(turns) {
		err = fmt.Errorf("%w; %s", err, advice)
	}
	return patch, err
}

func (r Reader) diffBranch(
	ctx context.Context, c access.Caller, pane records.Record, request api.Diff,
) (sidecar.Difference, error) {
	if pane.Salvaged() {
		return sidecar.Difference{}, r.Panes.Store.Damage(pane.Pane)
	}
	// git runs the filters that the repository names, so it gets no more than the pane's own programs.
	site, shell, err := r.ShellOf(ctx, c, request.Origin, pane)
	if err != nil {
		return sidecar.Difference{}, err
	}
	return machine.DiffBranch.Call(ctx, site, sidecar.BranchDiff{
		Folder: sidecar.Folder{Dir: pane.Dir, Environ: shell.Environ}, DiffOptions: diffOptions(site, request),
	})
}

func diffOptions(site launch.Site, request api.Diff) sidecar.DiffOptions {
	return sidecar.DiffOptions{
		Format: sidecar.DiffFormat{Colour: request.Colour, Stat: request.Stat},
		Paths:  request.Paths, Cwd: site.TypedIn(request.Origin),
	}
}
