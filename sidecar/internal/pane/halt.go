package pane

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/wire"
)

// provePatience is how long an agent has to fail. One that still runs by then
// has started, whatever it has said.
const provePatience = 20 * time.Second

// halt ends the program and keeps the pane, so that attached terminals stay
// attached through the next launch. It takes only a program that is at rest.
func (p *pane) halt(ctx context.Context, _ wire.None) (wire.Status, error) {
	starting, stop := context.WithTimeout(ctx, provePatience)
	defer stop()
	_, _ = p.journal.await(starting, func(s wire.Status) bool { return s.State != wire.Starting })

	p.launching.Lock()
	defer p.launching.Unlock()
	r := p.running()
	if r == nil {
		return p.journal.current(), nil
	}
	// No prompt can be typed between the look at the state and the halt.
	err := p.console.Exclusively(func() error {
		switch state := p.journal.current().State; {
		case state == wire.Blocked:
			return fmt.Errorf(`the agent is blocked; attach, or run "berth answer %s allow|deny"`, p.id)
		case state == wire.Working:
			return fmt.Errorf(`the agent is %s; wait, or run "berth interrupt %s"`, state, p.id)
		case state == wire.Running && r.job.Busy():
			return fmt.Errorf("the shell in %s is running a command", p.id)
		}
		p.retain(r, true)
		r.turns.mute()
		return nil
	})
	if err != nil {
		return wire.Status{}, err
	}
	r.job.End()
	<-r.gone
	if p.life.Err() != nil {
		return wire.Status{}, errExited
	}
	p.claim.release()
	p.save(p.journal.current())
	p.vacate()
	return p.journal.current(), nil
}

// retain says whether the pane outlasts r. It reports whether r still runs.
func (p *pane) retain(r *run, retained bool) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	r.retained = retained
	return p.run == r
}

// prove waits until the agent just launched is ready, or has exited.
func (p *pane) prove(r *run) (wire.Status, error) {
	ctx, stop := context.WithTimeout(p.life, provePatience)
	defer stop()
	go func() {
		<-r.gone
		stop()
	}()
	status, _ := p.journal.await(ctx, func(s wire.Status) bool { return s.State != wire.Starting })
	r.awaitLoaded(ctx)
	if p.retain(r, false) {
		return status, nil
	}
	<-r.gone
	if fault := p.journal.current().Fault; fault != "" {
		return status, errors.New(fault)
	}
	lines := strings.Split(strings.TrimSpace(p.console.Capture(0, false)), "\n")
	return status, errors.New(strings.TrimSpace(fmt.Sprintf("the agent exited with code %d as it started: %s", r.exitCode, lines[len(lines)-1])))
}
