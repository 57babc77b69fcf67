// Package asking reads what a blocked agent asks, and gives it the person's answer: once, and only
// to the question that the answer was for.
package asking

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/prompt"
	"github.com/berth/berth/sidecar/internal/status"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// An agent may say that it is blocked before it has drawn the question. It has drawTimeout
	// for the first, and redrawTimeout for one that follows without a change of state.
	drawTimeout   = 5 * time.Second
	redrawTimeout = time.Second
	// readInterval separates two readings. A question counts once two in a row agree.
	readInterval = 25 * time.Millisecond
	// reactionTimeout is how long an agent has to act on an answer.
	reactionTimeout = 10 * time.Second
	// endTimeout is how long a denial has to end the turn by itself, before berth interrupts that.
	endTimeout = 2 * time.Second
)

// An Agent is one launch of an agent, as its questions see it.
type Agent struct {
	// Life ends with the agent. An answer that has been begun is finished even if its caller hangs up.
	Life     context.Context
	Status   *status.Owner
	Controls agent.Controls
	// Typing runs a function with the terminal to itself, and counts what that does as the person's input.
	Typing func(func() error) error
	// PromptAfter is [prompt.Queue.DeliverAfter].
	PromptAfter func(ctx context.Context, first func() error, text string) error

	// busy holds a token through each reading and each answer, so that nobody reads a question that is half answered.
	busy     chan struct{}
	makeBusy sync.Once
	// answers is part of each id, which is therefore good for one answer.
	answers int
	// finished is the value of answers when the last one was over.
	finished atomic.Int64
}

// lock waits for any other reading or answer. A caller that hangs up meanwhile has given no answer.
func (a *Agent) lock(ctx context.Context) error {
	a.makeBusy.Do(func() { a.busy = make(chan struct{}, 1) })
	return wait.Send(ctx, a.busy, struct{}{})
}

func (a *Agent) unlock() { <-a.busy }

// Question returns what the agent asks.
func (a *Agent) Question(ctx context.Context) (question.Question, error) {
	if err := a.lock(ctx); err != nil {
		return question.Question{}, err
	}
	defer a.unlock()
	asked, current, err := a.read(ctx)
	asked.Text = cmp.Or(asked.Text, current.Question)
	asked.Options = append([]question.Option{}, asked.Options...)
	return asked.Shortened(question.Longest), err
}

// read returns the question once it is drawn in full, and the status in which it is asked.
func (a *Agent) read(ctx context.Context) (question.Question, wire.Status, error) {
	began := time.Now()
	for {
		before, first := a.Status.Current(), a.Controls.Question()
		if before.State != wire.Blocked {
			return question.Question{}, before, fmt.Errorf("the agent is %s, and asks nothing", before.State)
		}
		if err := wait.Sleep(ctx, readInterval); err != nil {
			return question.Question{}, before, err
		}
		asked, current := a.Controls.Question(), a.Status.Current()
		isWhole := asked.Answerable() || asked.Unanswerable
		overdue := time.Since(current.Since) > drawTimeout && time.Since(began) > redrawTimeout
		if current.Since.Equal(before.Since) && (isWhole && asked.Same(first) || overdue) {
			digest := sha256.Sum256(fmt.Append(nil, current.Since.UnixNano(), a.answers, asked.Fingerprint()))
			asked.ID, asked.Type = fmt.Sprintf("q%x", digest[:4]), cmp.Or(asked.Type, question.Dialog)
			return asked, current, nil
		}
	}
}

// Answer checks an answer against the question, and returns once the agent has acted on it.
func (a *Agent) Answer(ctx context.Context, answer question.Answer) error {
	before := a.finished.Load()
	return a.reply(ctx, func(asked question.Question) (question.Reply, error) {
		// An answer that had to wait for another was written for the same question as that one.
		if answer.ID == "" && a.finished.Load() != before {
			return question.Reply{}, question.ErrChanged
		}
		return asked.Resolve(answer)
	})
}

// Reply is Answer for the chat view, which has the driver's own question and has checked the reply.
func (a *Agent) Reply(ctx context.Context, shown question.Question, reply question.Reply) error {
	return a.reply(ctx, func(asked question.Question) (question.Reply, error) {
		if !asked.Same(shown) {
			return reply, question.ErrChanged
		}
		return reply, nil
	})
}

func (a *Agent) reply(ctx context.Context, decide func(question.Question) (question.Reply, error)) error {
	if err := a.lock(ctx); err != nil {
		return err
	}
	defer a.unlock()
	defer func() { a.finished.Store(int64(a.answers)) }()
	if a.Status.Current().Suspended {
		return prompt.ErrSuspended
	}
	asked, during, err := a.read(ctx)
	if err != nil {
		return err
	}
	if asked.Unanswerable { // The driver says how else to answer.
		return a.Controls.Answer(ctx, asked, question.Reply{})
	}
	reply, err := decide(asked)
	switch {
	case err != nil:
		return err
	case !reply.Deny || reply.Text == "" || asked.TakesReason:
		return a.give(asked, during, reply)
	case !during.InTurn && (asked.Type == question.Trust || asked.Type == question.Dialog):
		return errors.New("the question is not the model's, so nobody would read a reason; deny without one")
	default:
		return a.denyAndPrompt(asked, during, reply)
	}
}

// give hands the driver a reply to the question that was read in that status.
func (a *Agent) give(asked question.Question, during wire.Status, reply question.Reply) error {
	return a.Typing(func() error {
		if !a.Status.Current().Since.Equal(during.Since) { // The person has answered at the terminal.
			return question.ErrChanged
		}
		if err := a.Controls.Answer(a.Life, asked, reply); err != nil {
			return err
		}
		a.answers++
		return a.awaitReaction(asked, during)
	})
}

// awaitReaction returns once the agent has left the state in which it asked, or asks something else.
func (a *Agent) awaitReaction(asked question.Question, during wire.Status) error {
	for began := time.Now(); time.Since(began) < reactionTimeout; {
		ctx, stop := context.WithTimeout(context.Background(), readInterval)
		current, err := a.Status.Await(ctx, func(s wire.Status) bool { return !s.Since.Equal(during.Since) })
		stop()
		if err == nil {
			return nil
		}
		if next := a.Controls.Question(); !next.Same(asked) && (next.Answerable() || current.Asked != during.Asked) {
			// A driver that follows the screen reports the next question a moment after it can be read.
			ctx, stop := context.WithTimeout(context.Background(), 4*readInterval)
			_, _ = a.Status.Await(ctx, func(s wire.Status) bool { return s.Asked != during.Asked })
			stop()
			a.Status.CountQuestionAfter(during.Asked)
			return nil
		}
	}
	// A small pane may hide all that tells two equal calls apart.
	return errors.New(during.WithVersion("the answer was sent, but the agent reports no change; " +
		"it has ignored the answer, or now asks the same about another call"))
}

// denyAndPrompt is for an agent that can be given a reason only as a prompt.
func (a *Agent) denyAndPrompt(asked question.Question, during wire.Status, reply question.Reply) error {
	denied := false
	defer a.Status.SetReasonPending(false)
	err := a.PromptAfter(a.Life, func() error {
		a.Status.SetReasonPending(true)
		denial := question.Reply{Deny: true, Picks: reply.Picks, ReasonFollows: true}
		if err := a.give(asked, during, denial); err != nil {
			return err
		}
		denied = true
		return a.endTurn()
	}, reply.Text)
	if err != nil && denied {
		return fmt.Errorf("it was denied, but the reason was not sent: %w", err)
	}
	return err
}

// endTurn interrupts a turn that goes on after a denial, since the model would act without knowing the reason.
func (a *Agent) endTurn() error {
	ended := func(within time.Duration) error {
		ctx, stop := context.WithTimeoutCause(a.Life, within, errors.New("the agent's turn does not end"))
		defer stop()
		_, err := a.Status.Await(ctx, func(s wire.Status) bool { return s.State == wire.Idle })
		return err
	}
	if ended(endTimeout) == nil {
		return nil
	}
	if err := a.Typing(func() error { return a.Controls.Interrupt(a.Life) }); err != nil {
		return err
	}
	return ended(reactionTimeout)
}
