package launch

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
)

// startTimeout bounds a sidecar's start of its program.
const startTimeout = 45 * time.Second

// unreadableSpec opens a sidecar's refusal of a kind of agent that is newer than its build.
const unreadableSpec = "the sidecar cannot read the request"

// ErrUnsure occurs when the link to a host drops as a program is started. Its pane
// stays, and the caller must have it recovered once the host is back.
var ErrUnsure = errors.New(`"berth ls" will tell`)

// Unsure returns an error that wraps [ErrUnsure].
func Unsure(host string) error {
	return fmt.Errorf("%w; once it is back, %w", hosts.Lost(host), ErrUnsure)
}

// handOver gives the spec to the pane's sidecar. The record is written first, so that a
// supervisor which takes over at any point finds the program, and so that the token is
// valid by the time the program can use it.
func (l *Launcher) handOver(
	ctx context.Context, site Site, next records.Record, start sidecar.Start,
) (records.Record, sidecar.Started, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	before, _ := l.Panes.Get(next.Pane)
	next.Used = time.Now()
	next.Status = sidecar.Status{
		State: sidecar.Starting, Since: next.Used, Conversation: before.Status.Conversation, LastTurn: start.LastTurn,
	}
	if before.Live() && before.Status.Seq > 0 {
		return l.toHaltedSidecar(ctx, site, before, next, start)
	}
	return l.toNewSidecar(ctx, site, before, next, start)
}

func (l *Launcher) toNewSidecar(
	ctx context.Context, site Site, before, next records.Record, start sidecar.Start,
) (_ records.Record, started sidecar.Started, err error) {
	pane, client := next.Pane, l.Monitor.Sidecar(next.Pane)
	next.Launch.SidecarPID, err = site.Spawn(ctx, site.From.Launcher, pane)
	if err != nil {
		return before, started, err
	}
	err = l.Panes.Replace(next)
	if err == nil {
		started, err = client.Start(ctx, start)
	} else {
		_, _ = client.Stop(ctx)
	}
	if err == nil {
		record, err := l.Panes.Started(pane, started.Status)
		go func() {
			_ = l.Panes.Save(pane) // The sidecar knows all of this, so nobody need wait for the disk.
			l.Monitor.Follow(pane)
		}()
		return record, started, err
	}

	err = l.explain(site, next, err)
	if errors.Is(err, ErrUnsure) {
		go l.Monitor.Follow(pane)
		return next, started, err
	}
	site.Release(context.Background(), pane)
	if errors.Is(err, sidecar.ErrGone) { // Nothing is taken back under a program that its sidecar may have left.
		site.Bury(ctx, machine.LastLaunchOf(next))
	}
	_ = l.Panes.Replace(before)
	return before, started, err
}

func (l *Launcher) toHaltedSidecar(
	ctx context.Context, site Site, before, next records.Record, start sidecar.Start,
) (_ records.Record, started sidecar.Started, err error) {
	err = l.Panes.ReplaceHalted(next, before.Status.Conversation)
	if err == nil {
		started, err = l.Monitor.Sidecar(next.Pane).Start(ctx, start)
	}
	if err == nil {
		record, err := l.Panes.AwaitStatus(ctx, next.Pane, started.Status)
		return record, started, err
	}

	err = l.explain(site, next, err)
	if errors.Is(err, ErrUnsure) {
		return next, started, err
	}
	if errors.Is(err, sidecar.ErrGone) { // The pane exits once the program that its sidecar may have left is gone.
		_, _ = l.Panes.AwaitExit(ctx, next.Pane)
	}
	if strings.HasPrefix(err.Error(), unreadableSpec) {
		err = fmt.Errorf("the sidecar of %s is of an older build, which cannot run that; "+
			"stop the pane and resume it first", next.Pane)
	}
	_ = l.Panes.ReplaceHalted(before, before.Status.Conversation)
	return before, started, err
}

// explain returns the error of a start that has failed, or [ErrUnsure] if it only may have.
func (l *Launcher) explain(site Site, pane records.Record, err error) error {
	refusal, refused := errors.AsType[*sidecar.Error](err)
	if !refused && !site.Connected(context.Background()) {
		return Unsure(site.Host())
	}
	if holder, held := l.Holder(err); held && !pane.MaySpeakFor(holder) {
		refusal.HeldBy = ""
	}
	return err
}

// Holder returns the pane that runs a conversation, if a launch has failed because one does.
func (l *Launcher) Holder(err error) (records.Record, bool) {
	if refusal, ok := errors.AsType[*sidecar.Error](err); ok {
		return l.Panes.Get(refusal.HeldBy)
	}
	return records.Record{}, false
}
