package pane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agents"
	"github.com/berth/berth/sidecar/internal/lifecycle"
	"github.com/berth/berth/sidecar/internal/prepare"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// launchTimeout is how long an agent has to fail. One that still runs by then has started.
	launchTimeout = 20 * time.Second
	// historyTimeout is how long a launch waits, once the agent is idle, for a sign
	// that it has loaded the history. An agent whose hooks are off may give none.
	historyTimeout = 2 * time.Second
)

// start is the last step of the launch path. If the first launch fails the
// sidecar ends, and after a later one it waits for another spec.
func (p *pane) start(_ context.Context, request wire.Start) (started wire.Started, err error) {
	spec, err := agents.Kinds().Open(request.Spec)
	if err != nil {
		return started, fmt.Errorf("the sidecar cannot read the request: %w", err)
	}
	p.operation.Lock()
	defer p.operation.Unlock()
	first, before := p.status.Phase() == lifecycle.New, p.status.Current().Conversation
	if err := p.fire(lifecycle.Start); err != nil {
		return started, err
	}
	if first {
		_ = p.console.Resize(request.Size) // This fails if a terminal is attached, which then sets the size.
	}
	started, err = p.launch(spec, request)
	switch {
	case err != nil && first:
		p.firstLaunchErr = err
		_ = p.fire(lifecycle.FirstLaunchFailed)
	case err != nil:
		p.status.SetConversation(before)
		_ = p.fire(lifecycle.LaunchFailed)
	}
	return started, err
}

func (p *pane) launch(spec launchspec.Spec, request wire.Start) (wire.Started, error) {
	var warnings []string
	if request.Relaunch {
		if warning := p.recoverFiles(); warning != "" {
			warnings = []string{warning}
		}
	}
	prepared, err := p.Prepare(p.life, spec, request)
	if err != nil {
		return wire.Started{}, err
	}
	if cause := prepared.NotesLost(); cause != "" && request.Move {
		return wire.Started{}, errors.New(cause)
	} else if cause != "" {
		warnings = append(warnings, cause)
	}
	if request.Notice != "" {
		p.console.Print(request.Notice)
	}
	prepared.Warnings = append(warnings, prepared.Warnings...)
	return p.run(prepared)
}

// run starts a program that has been prepared.
func (p *pane) run(prepared *prepare.Launch) (started wire.Started, err error) {
	l := p.newLaunch(prepared)
	if err := l.spawn(); err != nil {
		return started, err
	}
	p.status.SetProgram(l.job.PID, l.plain != nil)
	p.latest.Store(l)
	_ = p.fire(lifecycle.Spawned)
	if l.Step != nil {
		_ = p.fire(lifecycle.SetUpBegun)
	} else if !l.AwaitReady {
		_ = p.fire(lifecycle.Ready)
	}

	started.Status, started.Withheld, started.Notes = p.status.Current(), l.Rendered.Withheld, len(l.Notes)
	started.Untrusted, started.ProxyPasswords = l.Rendered.Untrusted, l.Rendered.ProxyPasswords
	versionWarnings := l.checkVersion()
	go l.follow()
	started.Warnings = slices.Concat(l.Warnings, versionWarnings())
	if l.plain == nil {
		// A supervisor that finds this sidecar dead, and never heard of the launch, learns its conversation.
		p.file.Save()
	}
	if l.Step != nil {
		p.carrier.Interlude()
		return started, nil
	}
	if l.AwaitReady {
		started.Status, err = l.awaitReady()
		if err != nil {
			return started, err
		}
		if started.Status.State == wire.Starting {
			started.Warnings = append(started.Warnings, fmt.Sprintf("the agent is still starting, so berth has not "+
				`seen it load the conversation; "berth wait %s --state idle" tells whether it does`, p.ID))
		}
	}
	l.forgotten.Save() // Until here a move could be rolled back.
	l.onFirstReport(l.renameACPCheckpoints)
	started.Warnings = append(started.Warnings, p.carrier.FinishMove(p.life, l.forCarrier(), l.From)...)
	return started, nil
}

// awaitReady waits until the agent is ready and has its history, or has exited.
func (l *launch) awaitReady() (wire.Status, error) {
	p := l.pane
	ctx, stop := context.WithTimeout(p.life, launchTimeout)
	defer stop()
	go func() {
		<-l.gone
		stop()
	}()
	ready, _ := p.status.AwaitStarted(ctx, launchTimeout)
	if p.status.Current().State == wire.Idle {
		select {
		case <-l.historyLoaded:
		case <-ctx.Done():
		case <-time.After(historyTimeout):
		}
	}
	if p.status.Current().Fault == "" && p.fire(lifecycle.Ready) == nil {
		return ready, nil
	}
	<-l.gone
	if fault := p.status.Current().Fault; fault != "" {
		return ready, errors.New(fault)
	}
	lines := strings.Split(strings.TrimSpace(p.console.Capture(0, false)), "\n")
	message := fmt.Sprintf("the agent exited with code %d as it started: %s", l.exitCode, lines[len(lines)-1])
	return ready, errors.New(strings.TrimSpace(message))
}

// halt ends a program that is at rest, and keeps the pane, so that terminals stay attached through the next launch.
func (p *pane) halt(ctx context.Context, _ wire.None) (wire.Status, error) {
	_, _ = p.status.AwaitStarted(ctx, launchTimeout)
	p.operation.Lock()
	defer p.operation.Unlock()
	next, _, err := lifecycle.Next(p.status.Phase(), lifecycle.Halt)
	if next == lifecycle.Halting {
		// With the terminal held, no prompt can be typed between the check of the state and the halt.
		err = p.console.Exclusively(p.latest.Load().halt)
	}
	if errors.Is(err, lifecycle.ErrExited) {
		<-p.life.Done() // The caller then finds the exit in the status.
	}
	return p.status.Current(), err
}

func (l *launch) halt() error {
	p := l.pane
	err := p.carrier.Collect(l.forCarrier(), func() error {
		current := p.status.Current()
		if l.plain != nil && l.job.Busy() {
			return fmt.Errorf("the shell in %s is running a command", p.ID)
		}
		return current.Busy(p.ID)
	})
	if err == nil {
		err = p.fire(lifecycle.Halt)
	}
	if err != nil {
		return err
	}
	<-l.gone
	if l.chat != nil {
		p.carrier.AddDraft(wire.DraftOf(l.chat.View.Draft()))
	}
	return nil
}

func (p *pane) handOver(conn *wire.Conn, request wire.HandOver) error {
	p.operation.Lock()
	defer p.operation.Unlock()
	if err := p.fire(lifecycle.HandOver); err != nil {
		return conn.Reply(nil, err)
	}
	return p.carrier.HandOver(conn, request.To)
}

func (p *pane) stop(context.Context, wire.None) (wire.Stopped, error) {
	p.watched()
	p.operation.Lock()
	defer p.operation.Unlock()
	var before []wire.Process
	if l := p.running(); l != nil {
		before = l.job.Processes()
	}
	if err := p.fire(lifecycle.Stop); err != nil {
		return wire.Stopped{}, err
	}
	<-p.life.Done()
	return wire.Stopped{Status: p.status.Current(), Swept: p.carrier.Swept(before)}, nil
}

// stopWhenIdle ends an agent that has been idle and detached, and has had no key, for long enough.
func (l *launch) stopWhenIdle() {
	p := l.pane
	unused := func(s wire.Status) bool { return s.State == wire.Idle && s.Clients == 0 && !s.ExpectsPrompt }
	for l.life.Err() == nil {
		since, _ := p.status.Await(l.life, unused)
		lastKey := p.console.LastKey()
		wait, stop := context.WithTimeout(l.life, l.StopIdleAfter)
		_, err := p.status.Follow(wait, since.Seq, func(s wire.Status) bool { return !unused(s) })
		stop()
		// berth's own prompt is due soon after a wait for a limit, even if the machine has slept through its end.
		if until := l.keepUntil.Load(); err == nil || until > 0 {
			if time.Since(time.Unix(until, 0)) > time.Minute {
				l.keepUntil.CompareAndSwap(until, 0)
			}
			continue
		}
		p.prompts.IfEmpty(func() {
			_ = p.console.Exclusively(func() error {
				stillUnused := l.life.Err() == nil && unused(p.status.Current()) && p.console.LastKey().Equal(lastKey)
				if stillUnused && p.status.Accepts(lifecycle.IdleTimeout) {
					p.Log.Info("sidecar.stopped_idle", "after", l.StopIdleAfter.String())
					_ = p.fire(lifecycle.IdleTimeout)
					<-l.life.Done()
				}
				return nil
			})
		})
	}
}
