package pane

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/berth/berth/sidecar/internal/lifecycle"
	"github.com/berth/berth/sidecar/internal/prepare"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

// This file runs the set-up of a new worktree. It runs in the pane, so that it outlasts
// the terminal and the supervisor, can be watched and answered, and ends with "berth stop".

// announce shows a line of berth's about the set-up, unless it is empty.
func (p *pane) announce(text string) {
	if text == "" {
		return
	}
	text = "berth: " + plainLine(strings.ReplaceAll(text, "\n", "; "))
	p.console.Print(text)
	p.setUpOutput.write([]byte(text + "\n"))
}

// endStep goes on after a step that has succeeded, and otherwise ends the pane.
func (l *launch) endStep() {
	p, step := l.pane, l.Step
	p.setUpOutput.endLine()
	succeeded := l.exitCode == 0 && !l.job.Asked()
	if err := step.Ended(p.life, succeeded); err != nil {
		p.announce(fmt.Sprintf("warning: %s may run again at the next launch: %v", step.Name, err))
	}
	if succeeded && p.fire(lifecycle.SetUpDone) == nil {
		go p.goOn(step.Next) // A stop may hold the operation lock until this launch is gone.
		return
	}
	if !l.job.Asked() {
		p.announce(fmt.Sprintf("%s failed with exit code %d", step.Name, l.exitCode))
		p.console.Print("berth: " + wire.AfterFailedSetUp(p.ID, l.Task != ""))
	}
	p.setUpOutput.close()
	_ = p.fire(lifecycle.Drained)
}

// goOn launches what follows a step, unless the pane has been stopped meanwhile.
func (p *pane) goOn(next *prepare.Launch) {
	p.operation.Lock()
	defer p.operation.Unlock()
	if next.Step == nil {
		defer p.setUpOutput.close()
	}
	if p.fire(lifecycle.Start) != nil {
		return
	}
	if _, err := p.run(next); err != nil {
		p.announce(err.Error())
		_ = p.fire(lifecycle.LaunchFailed)
		_ = p.fire(lifecycle.SpecTimeout)
	}
}

// followSetUp sends the lines that the set-up has printed and goes on to print, and hangs up when that is over.
func (p *pane) followSetUp(conn *wire.Conn, _ wire.None) error {
	ctx := wait.UntilClosed(context.Background(), conn)
	for next, over := 0, false; !over; {
		var lines []string
		lines, next, over = p.setUpOutput.read(ctx, next)
		if err := cmp.Or(conn.Reply(lines, nil), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}
