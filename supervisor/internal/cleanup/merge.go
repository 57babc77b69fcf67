package cleanup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/view"
)

// largestMessage keeps a commit message small enough to be an argument.
const largestMessage = 64 << 10

// isBusy reports whether a pane's agent or its set-up may be writing files, or is about to.
func isBusy(r records.Record) bool {
	state := r.Status.State
	return r.Live() && (state == sidecar.Starting || state == sidecar.Working || state == sidecar.Blocked ||
		r.Queue.Runs() || r.Status.TaskPending)
}

func foldersOf(pane records.Record, site launch.Site) sidecar.PaneFolders {
	return sidecar.PaneFolders{Dir: pane.Dir, Worktrees: pane.Worktrees, Environ: site.Environ}
}

// planMerge returns where a pane's merge runs, what it lands, and the request for that.
func (s Cleaner) planMerge(
	ctx context.Context, c access.Caller, pane records.Record, request api.Merge,
) (site launch.Site, target sidecar.MergeTarget, merge sidecar.MergeRequest, err error) {
	switch {
	case !regexp.MustCompile(`^[A-Za-z0-9]{1,64}$`).MatchString(request.ID):
		return site, target, merge, api.Errorf(api.Invalid, "the id must be 1 to 64 letters and digits")
	case request.Message != "" && strings.TrimSpace(request.Message) == "":
		return site, target, merge, api.Errorf(api.Invalid, "the message is blank; write one, or leave it out")
	case len(request.Message) > largestMessage || strings.ContainsRune(request.Message, 0):
		return site, target, merge, api.Errorf(api.Invalid, "the message must be text of at most %d KiB",
			largestMessage>>10)
	}
	site, shell, err := s.ShellOf(ctx, c, request.Origin, pane)
	if err == nil {
		target, err = machine.FindMergeTarget.Call(ctx, site, foldersOf(pane, site))
	}
	merge = sidecar.MergeRequest{
		ID: request.ID, Shell: shell.In(target.Top), Base: cmp.Or(request.Into, target.Base), Check: target.Check,
		Squash: request.Squash, Message: request.Message,
	}
	if err == nil && merge.Base == "" {
		err = errors.New("berth does not know which branch it is to land on; name one with --into")
	}
	return site, target, merge, err
}

// Merge lands the work in a pane's worktree on its base branch.
func (s Cleaner) Merge(
	ctx context.Context, c access.Caller, pane records.Record, request api.Merge, output io.Writer,
) (api.Merged, error) {
	pane, unlock, err := s.Panes.Lock(ctx, pane.Pane)
	if err != nil {
		return api.Merged{}, err
	}
	defer unlock()
	site, target, merge, err := s.planMerge(ctx, c, pane, request)
	if err != nil {
		return api.Merged{}, err
	}
	if target.Check != "" && !target.Trust.Allowed {
		return api.Merged{}, untrustedCheck(c, pane, target.Trust)
	}
	writers := append([]records.Record{pane}, s.othersIn(pane, target.Top)...)
	if i := slices.IndexFunc(writers, isBusy); i >= 0 && writers[i].Pane == c.Pane {
		return api.Merged{}, errors.New("an agent cannot merge its worktree during its own turn; " +
			"end the turn, and leave the merge to the person or another pane")
	} else if i >= 0 && writers[i].Queue.Runs() {
		return api.Merged{}, fmt.Errorf(`%s works through its queue in that worktree; `+
			`run "berth wait %[1]s --state idle" first`, writers[i].Pane)
	} else if i >= 0 {
		return api.Merged{}, fmt.Errorf(`%s is %s in that worktree; run "berth wait %[1]s --state idle" first, `+
			`or stop it`, writers[i].Pane, writers[i].Status.State)
	}
	if merge.Message == "" {
		merge.Prompts = s.promptsOf(ctx, site, pane)
	}
	watched, cancel := s.untilBusy(ctx, writers)
	defer cancel()
	result, err := machine.Merge.Call(watched, site, merge, output)
	if cause := cmp.Or(context.Cause(watched), err); ctx.Err() == nil && err != nil &&
		(watched.Err() != nil || hosts.IsUnreachable(err)) {
		// On a host the merge may still be going on, and may yet land.
		result, err = s.outcomeOf(ctx, c, pane, request)
		switch {
		case err != nil:
			err = fmt.Errorf("the merge was cut off, and may have landed; merge again to find out: %w", err)
		case result.Commit != "":
		case hosts.IsUnreachable(cause):
			err = errors.New("the link to its host dropped, and nothing has landed; merge again")
		default:
			err = cause
		}
	}
	if result.Commit != "" {
		s.Log.Info("supervisor.merged", "pane", pane.Pane, "commit", result.Commit)
	}
	return api.Merged{Pane: pane.Pane, MergeResult: result}, err
}

func untrustedCheck(c access.Caller, pane records.Record, request sidecar.TrustRequest) error {
	refusal := &api.Error{Code: api.Denied, Message: fmt.Sprintf(
		`the project's check is not trusted; run "berth trust" in %s`, request.Repository)}
	if pane.Host != "" {
		refusal.Message = fmt.Sprintf(`the project's check is not trusted; run "berth trust --host %s DIR" for %s`,
			pane.Host, request.Repository)
	}
	if c.IsPerson() {
		refusal.Offer = &api.TrustOffer{Host: pane.Host, Requests: []sidecar.TrustRequest{request}}
	}
	return refusal
}

// untilBusy returns a context that ends when one of the panes begins a turn. Its edits would
// otherwise be taken for what the check has written.
func (s Cleaner) untilBusy(ctx context.Context, writers []records.Record) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	for _, writer := range writers {
		go func() {
			if now, err := s.Panes.Await(ctx, writer.Pane, isBusy); err == nil && now.Live() {
				cancel(fmt.Errorf("%s has begun to work, so nothing has landed; merge when it is idle", now.Pane))
			}
		}()
	}
	return ctx, func() { cancel(nil) }
}

// promptsOf returns the start of each prompt of a pane's conversation. A plain program has none.
func (s Cleaner) promptsOf(
	ctx context.Context, site launch.Site, pane records.Record,
) (prompts []sidecar.MergePrompt) {
	if past, err := s.PastOf(ctx, site, pane, pane.Dir); err == nil {
		transcript, _ := past.Read(pane.Status) // There is a message without them.
		for _, turn := range transcript.Turns {
			prompts = append(prompts, sidecar.MergePrompt{Text: fmt.Sprintf("%.300s", turn.Prompt), At: turn.At})
		}
	}
	if len(prompts) == 0 && pane.Status.Prompt != "" {
		prompts = append(prompts, sidecar.MergePrompt{Text: pane.Status.Prompt})
	}
	return prompts
}

// MergeOutcome waits for the end of a merge whose caller has lost it, and says whether that has landed.
func (s Cleaner) MergeOutcome(
	ctx context.Context, c access.Caller, pane records.Record, request api.Merge,
) (api.Merged, error) {
	pane, unlock, err := s.Panes.Lock(ctx, pane.Pane)
	if err != nil {
		return api.Merged{}, err
	}
	defer unlock()
	result, err := s.outcomeOf(ctx, c, pane, request)
	return api.Merged{Pane: pane.Pane, MergeResult: result}, err
}

// outcomeOf finds the pane's site anew, since the link to its host may have dropped. The
// relay may not have noticed that yet, so the first attempts can meet the dead link.
func (s Cleaner) outcomeOf(
	ctx context.Context, c access.Caller, pane records.Record, request api.Merge,
) (result sidecar.MergeResult, _ error) {
	const attempts, pause = 3, 300 * time.Millisecond
	for attempt := 1; ; attempt++ {
		site, _, merge, err := s.planMerge(ctx, c, pane, request)
		if err == nil {
			result, err = machine.MergeOutcome.Call(ctx, site, merge)
		}
		if !hosts.IsUnreachable(err) || attempt == attempts {
			return result, err
		}
		time.Sleep(pause)
	}
}

// RecoverMerges ends the merges that the last supervisor has left. A hook of one may still be
// running, and the supervisor's start does not wait long for that.
func (s Cleaner) RecoverMerges() {
	done := wait.Go(nil, func() {
		if err := sidecar.RecoverMerges(s.Monitor.Life, s.Monitor.Home); err != nil {
			s.Log.Warn("supervisor.merge_not_recovered", "error", err)
		}
	})
	select {
	case <-done:
	case <-time.After(2 * time.Second):
	}
}

// Merged lists the panes that can be removed with their branches, because all their work has landed.
func (s Cleaner) Merged(ctx context.Context, c access.Caller, from api.Origin) (api.Prunable, error) {
	found := api.Prunable{Panes: []api.MergedPane{}}
	down := map[string]bool{}
	for _, pane := range s.Panes.Where(func(r *records.Record) bool { return len(r.Worktrees) > 0 }) {
		guests, free := s.guestsOf(pane)
		if !free || down[pane.Host] || !c.Reaches(pane) {
			continue
		}
		var merged []sidecar.MergedWorktree
		site, err := s.SiteOf(ctx, c, from, pane)
		if err == nil {
			merged, err = machine.MergedWorktrees.Call(ctx, site, foldersOf(pane, site))
		}
		if err != nil {
			down[pane.Host] = hosts.IsUnreachable(err)
			found.Warnings = append(found.Warnings, fmt.Sprintf("cannot look at %s: %v", pane.Pane, err))
		} else if len(merged) > 0 {
			found.Panes = append(found.Panes,
				api.MergedPane{Pane: view.Pane(s.Panes, c, pane), Merged: merged, Guests: guests})
		}
	}
	return found, ctx.Err()
}

// guestsOf returns the other panes that have worked in a pane's worktrees. Those are free
// if all the guests have exited, and the pane has too or is an idle agent.
func (s Cleaner) guestsOf(pane records.Record) (guests []string, free bool) {
	for _, top := range pane.Worktrees {
		for _, guest := range s.othersIn(pane, top) {
			if guest.Live() || len(guest.Worktrees) > 0 {
				return nil, false
			}
			guests = append(guests, guest.Pane)
		}
	}
	return guests, !pane.Live() || pane.IsAgent() && pane.Status.State == sidecar.Idle && !isBusy(pane)
}
