package pane

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"fmt"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/lifecycle"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

// This file is for a plain program that reports its states.

const (
	// firstReportTimeout is how long after its start a plain program is expected to report, if it ever does.
	// One that has asked for the protocol has readyTimeout.
	firstReportTimeout = 3 * time.Second
	// noticeTime is how long the end of a turn stays the pane's state before an exit that follows at once.
	noticeTime = time.Second
)

// reportStatus serves "berth status".
func (p *pane) reportStatus(ctx context.Context, request wire.Report) (none wire.None, _ error) {
	l, err := p.awaitProgram(ctx)
	switch {
	case err != nil:
		return none, err
	case l.Step != nil:
		return none, lifecycle.ErrSettingUp
	case subtle.ConstantTimeCompare([]byte(request.Token), []byte(l.Token)) != 1:
		return none, errors.New("this command was not started by the program that the pane runs now")
	case l.plain == nil:
		return none, fmt.Errorf("it runs the agent %s, whose states berth follows by itself", l.Agent.Kind.Name())
	}
	p.console.AwaitReports()
	report := agent.Report{State: request.State, Kind: request.Kind, Message: request.Message, ID: request.ID}
	l.plain.Report(report, request.PID, request.Group, func() { l.readFolderOnce(ctx) })
	l.awaitTurnEnd()
	return none, nil
}

// readFolderOnce copies a folder that is new to the launch, which may take longer than a turn's checkpoint can.
func (l *launch) readFolderOnce(ctx context.Context) {
	if store := l.recorder.Store(); store != nil && l.readStore.Swap(store) != store {
		_ = store.Warm(ctx) // The turn meets the same error, and records it.
	}
}

// awaitTurnEnd returns once the hooks at the end of the last turn are done.
func (l *launch) awaitTurnEnd() {
	if ended := l.turnEnded.Load(); ended != nil {
		<-*ended
	}
}

// followProgramTo has the checkpoints cover the folder of a program that was started by hand. "" is the launch's.
func (l *launch) followProgramTo(dir string) {
	own, home := fspath.Real(l.Plan.Dir), fspath.Real(cmp.Or(l.Environ.Get("HOME"), "/"))
	if isCovered := fspath.Holds(own, dir) && !fspath.Holds(own, home); dir == "" || isCovered {
		dir = l.Plan.Dir
	}
	l.SetFolder(dir)
}

// awaitReporting returns an error unless the plain program reports. One that has just started gets time to.
func (l *launch) awaitReporting(ctx context.Context) error {
	owner := l.pane.status
	reports := func(s wire.Status) bool { return s.State != wire.Running }
	for _, timeout := range []time.Duration{firstReportTimeout, readyTimeout} {
		isExpected := l.plain.Asked() || timeout == firstReportTimeout && !job.IsShellCommand(l.Rendered.Argv)
		if isExpected {
			ctx, stop := context.WithDeadline(ctx, l.began.Add(timeout))
			_, _ = owner.Await(ctx, reports)
			stop()
		}
	}
	if !reports(owner.Current()) {
		return fmt.Errorf(`it runs a plain program, not an agent, and that reports no state; `+
			`type into it with "berth send %s KEYS"`, l.pane.ID)
	}
	return nil
}

// holdOutcome delays the exit of a plain program that has only just ended a turn, unless a terminal of its own
// shows it. The supervisor needs the sidecar to send the notification.
func (l *launch) holdOutcome() {
	l.awaitTurnEnd()
	s := l.pane.status.Current()
	isNews := s.Outcome == wire.Done || s.Outcome == wire.Failed
	if isNews && s.State == wire.Idle && !l.job.Asked() && s.Clients <= len(s.Seats)+len(s.ShownIn) {
		_ = wait.Sleep(l.pane.life, time.Until(s.LastIdle.Add(noticeTime)))
	}
}
