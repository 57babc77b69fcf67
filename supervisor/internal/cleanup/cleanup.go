// Package cleanup ends a pane's work: it merges its worktree, and removes panes with what they
// leave behind, on request and when they are old.
package cleanup

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/view"
)

// A Cleaner merges and removes panes.
type Cleaner struct{ *launch.Launcher }

func (s Cleaner) logFailure(err error) {
	if err != nil {
		s.Log.Warn("supervisor.prune_failed", "error", err)
	}
}

// neighbours returns the other panes of a pane's machine.
func (s Cleaner) neighbours(pane records.Record) []records.Record {
	return s.Panes.Where(func(r *records.Record) bool { return r.Pane != pane.Pane && r.Host == pane.Host })
}

func remainsOf(pane records.Record, others []records.Record) machine.Remains {
	remains := machine.Remains{Pane: pane.Pane, Conversations: pane.Conversations()}
	for _, record := range others {
		for _, used := range record.Conversations() {
			isUsed := func(c launchspec.Conversation) bool { return c.Transcript == used.Transcript }
			remains.Conversations = slices.DeleteFunc(remains.Conversations, isUsed)
		}
		remains.Panes = append(remains.Panes, record.Pane)
		remains.Dirs = append(remains.Dirs,
			slices.Concat([]string{record.Dir}, record.Visited, record.Lineage.Dirs())...)
		if record.Live() {
			remains.Builds = append(remains.Builds, record.Launch.Binary)
		}
	}
	return remains
}

// ForgetHost removes the panes of a host that will not come back.
func (s Cleaner) ForgetHost(
	ctx context.Context, c access.Caller, host protocol.Named,
) (forgotten []api.Pane, _ error) {
	theirs := s.Panes.Where(func(r *records.Record) bool { return r.Host == host.Name })
	if host.Name == "" || len(theirs) == 0 {
		return nil, api.Errorf(api.NotFound, "no pane is on a host named %q", host.Name)
	}
	on := s.Monitor.Machines(host.Name)
	if on.Connected(context.WithoutCancel(ctx)) { // A caller that hangs up must not make the host look down.
		return nil, fmt.Errorf(`the host %s is reachable; `+
			`"berth stop PANE" and "berth rm PANE" leave nothing behind there`, host.Name)
	}
	for _, record := range theirs {
		on.Release(ctx, record.Pane)
		s.Panes.Report(record.Pane, sidecar.Status{State: sidecar.Exited, Since: time.Now()})
		kept, err := s.keepUnsent(record)
		if err == nil {
			err = s.Panes.Remove(record.Pane)
		}
		if err != nil {
			return nil, err
		}
		pane := view.Pane(s.Panes, c, record)
		pane.Warning = strings.Join(kept, "; ")
		forgotten = append(forgotten, pane)
	}
	return forgotten, nil
}

const (
	// keepExited is how long an exited pane can be resumed by its id.
	keepExited = 30 * 24 * time.Hour
	// mostEmpty is how many exited panes are kept that have no conversation and no worktree.
	mostEmpty = 200
)

// OnReport removes the oldest empty panes when one more has exited than are kept.
func (s Cleaner) OnReport(_, after records.Record) {
	if after.Live() {
		return
	}
	empty := s.Panes.Where(isEmpty)
	slices.SortFunc(empty, func(a, b records.Record) int { return b.Status.Since.Compare(a.Status.Since) })
	for _, record := range empty[min(mostEmpty, len(empty)):] {
		go func() { _, _ = s.Remove(s.Monitor.Life, access.Person, record, api.Remove{}) }()
	}
}

// isEmpty reports whether a pane has ended with nothing to go on with.
func isEmpty(r *records.Record) bool {
	return r.Status.ExitCode != nil && !r.Status.Restorable && !r.HasTurns() &&
		len(r.Lineage.Branches)+len(r.Worktrees)+len(r.Queue.Prompts) == 0 && !r.Salvaged()
}

// Prune removes panes that exited long ago, the files that were kept of removed panes, and the
// copies of berth that nothing runs. binary is the supervisor's own copy. A pane that
// waits for "berth restore" stays, however long the machine was off.
func (s Cleaner) Prune(binary string) {
	inUse := append(machine.RelayBuilds(s.Monitor.Life, s.Monitor.Home), binary)
	for _, record := range s.Panes.All() {
		if record.Live() {
			inUse = append(inUse, record.Launch.Binary)
		} else if time.Since(record.Status.Since) > keepExited && !record.Status.Restorable &&
			len(record.Worktrees)+len(record.Queue.Prompts) == 0 {
			_, _ = s.Remove(s.Monitor.Life, access.Person, record, api.Remove{})
		}
	}
	s.Panes.Store.PruneFolders()
	sidecar.PruneSearchIndex(s.Monitor.Home)
	s.logFailure(sidecar.PruneRemoved(s.Monitor.Home))
	if len(s.Panes.Faults()) == 0 {
		s.logFailure(s.Monitor.Home.PruneBuilds(inUse))
	}
}
