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
	if err := p.console.Exclusively(r.replace); err != nil {
		return wire.Status{}, err
	}
	if p.life.Err() != nil {
		return wire.Status{}, errExited
	}
	p.claim.release()
	p.save()
	p.vacate()
	return p.journal.current(), nil
}

// replace ends a program that is at rest, and keeps its draft, the keys that are typed
// from now on, and the processes that it started. The caller has the terminal.
func (r *run) replace() error {
	p := r.pane
	if err := r.refuseIfBusy(); err != nil {
		return err
	}
	p.console.KeepKeys(true)
	p.input.close()
	if r.driver != nil {
		time.Sleep(time.Until(p.console.LastTyping().Add(drawTime)))
	}
	var found wire.Draft
	err := r.refuseIfBusy() // The last key may have submitted a prompt.
	if err == nil {
		found, err = r.readDraft()
	}
	if err != nil {
		go r.returnInput()
		return err
	}
	p.input.add(found)
	p.retain(r, true)
	r.turns.mute()
	r.replaced.Store(true)
	r.job.Replace()
	<-r.gone
	if r.chat != nil {
		p.input.add(wire.DraftOf(r.chat.view.Draft()))
	}
	return nil
}

func (r *run) refuseIfBusy() error {
	status := r.pane.journal.current()
	if status.State == wire.Running && r.job.Busy() {
		return fmt.Errorf("the shell in %s is running a command", r.pane.id)
	}
	return status.Busy(r.pane.id)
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
