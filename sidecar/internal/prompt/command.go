package prompt

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// settleTime is how long an idle agent's screen must stay the same before its command counts as over.
	settleTime = 1500 * time.Millisecond
	// settleTimeout ends the wait for a screen that keeps changing.
	settleTimeout  = 8 * time.Second
	settleInterval = 50 * time.Millisecond
)

const dialogWarning = "the command has opened a dialog; attach, or send Escape, to close it"

// An effect is what a command has done.
type effect struct {
	// answer is that of a command which the driver has carried out by itself.
	answer string
	// over is set if the command has left the agent without work, and dialog if a dialog then shows.
	over, dialog bool
}

// prepareCommand is [Queue.prepare] for a command.
func (a *Agent) prepareCommand(text string) (agent.Prompt, error) {
	c, err := agent.ParseCommand(text)
	if a.Driver.Commands.Run == nil {
		err = errors.New("berth cannot run this agent's commands")
	}
	return agent.Prompt{Text: c.String()}, err
}

// runCommand is [Agent.submit] for a command, which may begin a turn, open a dialog, or do neither.
func (a *Agent) runCommand(ctx context.Context, text string, mayType func(wire.Status) bool) (delivery, error) {
	c, _ := agent.ParseCommand(text) // It has been prepared.
	try, answer := newAttempt(text), make(chan string, 1)
	try.run = func(ctx context.Context) error {
		a.command.Store(try)
		said, err := a.Driver.Commands.Run(ctx, c)
		answer <- said
		return err
	}
	d, err := a.submit(ctx, try, mayType)
	if d.turn == nil || err != nil {
		return d, err
	}
	d.effect = new(effect)
	if len(answer) > 0 {
		d.effect.answer = <-answer
	}
	if check := a.Driver.Commands.Check; check != nil {
		a.awaitSettled(ctx, d.turn)
		if try.takenForText.Load() {
			return d, errTakenForText(c)
		}
		if a.Status.Current().State == wire.Idle && a.command.Load() == try && a.Life.Err() == nil {
			err = a.Console.Abortably(a.PaneLife, func(ctx context.Context) (err error) {
				d.effect.dialog, err = check(ctx, c)
				return err
			})
		}
	}
	now := a.Status.Current()
	d.before, d.effect.over = now.Seq, !now.InTurn
	d.effect.dialog = (d.effect.dialog || now.State == wire.Blocked && !now.InTurn) && a.Life.Err() == nil
	if d.effect.over && len(d.turn) == 0 { // The next turn to end is not the command's.
		d.turn = make(chan wire.Turn)
	}
	return d, err
}

// InCommand reports whether berth has run a command, and no prompt has followed it.
func (a *Agent) InCommand() bool { return a.command.Load() != nil }

func errTakenForText(c agent.Command) error {
	if c.Args != "" {
		return fmt.Errorf("%w that takes these arguments", c.Unknown())
	}
	return c.Unknown()
}

// checkCommand is told of each prompt that is about to reach the model, and refuses a command that has become one.
func (a *Agent) checkCommand(prompt string) error {
	try := a.command.Swap(nil)
	if try == nil || !a.Driver.Commands.FallBackToText || try.excerpt != agent.Excerpt(prompt) {
		return nil
	}
	try.takenForText.Store(true)
	return errors.New("berth was asked to run this as a command, and there is no such command")
}

// awaitSettled returns once a command in the terminal lane has made a prompt, or has left the screen at rest.
func (a *Agent) awaitSettled(ctx context.Context, ended <-chan wire.Turn) {
	ctx, stop := context.WithTimeout(ctx, settleTimeout)
	defer stop()
	shown, changed := "", time.Now()
	for wait.Sleep(ctx, settleInterval) == nil && a.Life.Err() == nil {
		if text := agent.Look(a.Console, func(s *screen.Screen) string { return s.Text(0) }); text != shown {
			shown, changed = text, time.Now()
		}
		now, prompted := a.Status.Current(), a.command.Load() == nil
		atRest := now.State != wire.Working && time.Since(changed) > settleTime
		if atRest || prompted && (now.InTurn || len(ended) > 0) {
			return
		}
	}
}

// awaitEnd waits for the end of a prompt's turn, or of a command's work. There is none if a dialog is all that came.
func (q *Queue) awaitEnd(ctx context.Context, d delivery, untilBlocked bool) (_ *wire.Turn, err error) {
	var last wire.Status
	if d.effect == nil || !d.effect.over {
		last, err = q.status.Follow(ctx, d.before, func(s wire.Status) bool {
			return s.State == wire.Idle && (len(d.turn) > 0 || d.effect != nil) ||
				s.State == wire.Blocked && untilBlocked
		})
	}
	switch {
	case len(d.turn) > 0:
		return new(<-d.turn), nil
	case err != nil, d.effect == nil, d.effect.dialog, last.State == wire.Blocked:
		return nil, err
	default:
		return &wire.Turn{Outcome: wire.Done, Answer: d.effect.answer}, nil
	}
}
