// Package status owns a pane's phase and status. Nothing else writes either: each
// change is a method of the [Owner] or of its [Turns], and gets a number.
package status

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/lifecycle"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// historyLength is how many changes a supervisor can miss and still hear of
	// each. Every entry is the whole status, so missing more loses only history.
	historyLength = 256
	maxIdleSpans  = 4096
	maxTouched    = 200
)

// An Owner holds one pane's phase and status. None of its methods uses the disk or waits
// for it, so the console may call them under its output lock. A [File] does the saving.
type Owner struct {
	mu      sync.Mutex
	phase   lifecycle.Phase
	history []wire.Status
	// changed is closed, and replaced, at each change of the phase or the status.
	changed chan struct{}
	// idle has the latest times in which the agent was idle.
	idle []wire.Span
	// turns belongs to the launch whose reports count. It may be nil.
	turns *Turns
}

// New returns the owner for a pane that has had no launch.
func New() *Owner {
	first := wire.Status{Seq: 1, State: wire.Starting, Since: time.Now()}
	return &Owner{phase: lifecycle.New, history: []wire.Status{first}, changed: make(chan struct{})}
}

// Phase returns the pane's phase.
func (o *Owner) Phase() lifecycle.Phase {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.phase
}

// Fire moves to the phase that follows an event, and returns the effects for the caller to carry out.
func (o *Owner) Fire(event lifecycle.Event) ([]lifecycle.Effect, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	next, effects, err := lifecycle.Next(o.phase, event)
	if next != o.phase {
		o.phase = next
		o.wake()
	}
	return effects, err
}

// Accepts reports whether the event is legal in the pane's phase.
func (o *Owner) Accepts(event lifecycle.Event) bool {
	_, _, err := lifecycle.Next(o.Phase(), event)
	return err == nil
}

// AwaitProgram returns once the phase allows calls that need the program.
func (o *Owner) AwaitProgram(ctx context.Context) error {
	for {
		o.mu.Lock()
		_, _, err := lifecycle.Next(o.phase, lifecycle.Use)
		changed := o.changed
		o.mu.Unlock()
		if err == nil {
			return nil
		}
		if err := wait.For(ctx, changed); err != nil {
			return err
		}
	}
}

func (o *Owner) wake() {
	close(o.changed)
	o.changed = make(chan struct{})
}

// Current returns the latest status.
func (o *Owner) Current() wire.Status {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.history[len(o.history)-1]
}

// Follow calls see with each status after the numbered one, until it returns true.
func (o *Owner) Follow(ctx context.Context, after uint64, see func(wire.Status) bool) (wire.Status, error) {
	for {
		over := ctx.Err()
		o.mu.Lock()
		history, changed := o.history, o.changed
		o.mu.Unlock()
		if i := slices.IndexFunc(history, func(s wire.Status) bool { return s.Seq > after && see(s) }); i >= 0 {
			return history[i], nil
		}
		last := history[len(history)-1]
		if over != nil {
			return last, context.Cause(ctx)
		}
		after = max(after, last.Seq)
		_ = wait.For(ctx, changed)
	}
}

// Await returns once holds is true of the status, now or later.
func (o *Owner) Await(ctx context.Context, holds func(wire.Status) bool) (wire.Status, error) {
	return o.Follow(ctx, o.Current().Seq-1, holds)
}

// AwaitStarted waits, for at most that long, until the program has left the state Starting. It does not wait
// for a set-up, or for an agent that berth cannot follow.
func (o *Owner) AwaitStarted(ctx context.Context, timeout time.Duration) (wire.Status, error) {
	ctx, stop := context.WithTimeout(ctx, timeout)
	defer stop()
	return o.Await(ctx, func(s wire.Status) bool {
		return s.State != wire.Starting || s.SettingUp || s.Unfollowed != ""
	})
}

// ExitError returns the error for a call on a pane that has exited, with the reason if berth ended the agent.
func ExitError(s wire.Status) error {
	if s.Fault == "" {
		return lifecycle.ErrExited
	}
	return fmt.Errorf("%w: %s", lifecycle.ErrExited, s.Fault)
}

// IdleSpans returns the times in which the agent was idle.
func (o *Owner) IdleSpans() []wire.Span {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.idle)
}

// AddIdleSpans adds the idle times of the pane that ran the conversation before.
func (o *Owner) AddIdleSpans(earlier []wire.Span) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.idle = slices.Concat(earlier, o.idle)
}

func (o *Owner) update(change func(*wire.Status)) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.updateLocked(change)
}

// updateLocked adds a status to the history if change makes a difference. Exited is final.
func (o *Owner) updateLocked(change func(*wire.Status)) {
	last := o.history[len(o.history)-1]
	next := last
	change(&next)
	if last.State == wire.Exited || reflect.DeepEqual(next, last) {
		return
	}
	next.Seq = last.Seq + 1
	if next.State != last.State {
		next.Since = time.Now()
		if last.State == wire.Working {
			next.Worked += next.Since.Sub(last.Since)
		}
		if last.State == wire.Idle {
			o.idle[len(o.idle)-1].To = next.Since
		} else if next.State == wire.Idle {
			o.idle = append(o.idle[max(len(o.idle)-maxIdleSpans, 0):], wire.Span{From: next.Since})
		}
	}
	o.history = append(o.history[max(len(o.history)-historyLength, 0):], next)
	o.wake()
}

// SetProgram notes the program's process. A plain program is running from then on, which ends any set-up.
func (o *Owner) SetProgram(pid int, plain bool) {
	o.update(func(s *wire.Status) {
		s.PID = pid
		if plain {
			s.State, s.SettingUp, o.turns.plain = wire.Running, false, true
		}
	})
}

// ClearProgram notes that the program has gone, and that the pane waits for the next.
func (o *Owner) ClearProgram() {
	o.update(func(s *wire.Status) { s.State, s.Question, s.PID, s.Suspended = wire.Starting, "", 0, false })
}

// SetConversation notes the conversation. If a running agent has switched to
// another, the last turn's outcome and the paths are dropped, because they belong to the old one.
func (o *Owner) SetConversation(next launchspec.Conversation) {
	o.update(func(s *wire.Status) {
		if s.Conversation.ID != "" && s.Conversation.ID != next.ID && s.State != wire.Starting {
			s.LastTurn, s.LastAnswer, s.Touched = wire.LastTurn{}, "", nil
		}
		s.Conversation = next
	})
}

// RecallPrompt notes the last prompt of a resumed conversation, unless a newer one has come.
func (o *Owner) RecallPrompt(conversation, excerpt string) {
	o.update(func(s *wire.Status) {
		if s.Conversation.ID == conversation && s.Prompt == "" {
			s.Prompt = excerpt
		}
	})
}

// NotePaths adds paths that a tool call has named.
func (o *Owner) NotePaths(paths []string) {
	if len(paths) == 0 {
		return
	}
	o.update(func(s *wire.Status) {
		repeated := func(old string) bool { return slices.Contains(paths, old) }
		all := append(slices.DeleteFunc(slices.Clone(s.Touched), repeated), paths...)
		s.Touched = all[max(len(all)-maxTouched, 0):]
	})
}

// ChangeAccess replaces the agent's access to its services with what change returns, in one step.
func (o *Owner) ChangeAccess(change func(*wire.ServiceAccess) *wire.ServiceAccess) {
	o.update(func(s *wire.Status) { s.Services = change(s.Services) })
}

// SetClients notes the attached terminals.
func (o *Owner) SetClients(count int, shownIn []string, seats []wire.Seat) {
	o.update(func(s *wire.Status) { s.Clients, s.ShownIn, s.Seats = count, shownIn, seats })
}

// SetPending notes what is to be done before the agent is free: a set-up, and the launch's task.
func (o *Owner) SetPending(setUp, task bool) {
	o.update(func(s *wire.Status) { s.SettingUp, s.TaskPending, s.TaskRefused = setUp, task, "" })
}

// EndTask notes that the agent has its task, or why it has not.
func (o *Owner) EndTask(refusal error) {
	o.update(func(s *wire.Status) {
		s.TaskPending = false
		if refusal != nil {
			s.TaskRefused = refusal.Error()
		}
	})
}

// CountQuestionAfter notes that another question has followed the one with that [wire.Status.Asked].
func (o *Owner) CountQuestionAfter(asked int) {
	o.update(func(s *wire.Status) { s.Asked = max(s.Asked, asked+1) })
}

// SetReasonPending notes whether the reason for a denial is on its way to the agent.
func (o *Owner) SetReasonPending(is bool) { o.update(func(s *wire.Status) { s.ReasonPending = is }) }

// SetExpectsPrompt notes whether the supervisor's queue is to send a prompt.
func (o *Owner) SetExpectsPrompt(does bool) {
	o.update(func(s *wire.Status) { s.ExpectsPrompt = does })
}

// SetSuspended notes whether the program is stopped, as after Ctrl-Z.
func (o *Owner) SetSuspended(is bool) { o.update(func(s *wire.Status) { s.Suspended = is }) }

// SetPrompt notes the start of the latest prompt.
func (o *Owner) SetPrompt(excerpt string) { o.update(func(s *wire.Status) { s.Prompt = excerpt }) }

// SetDir notes the folder that the agent has moved to.
func (o *Owner) SetDir(dir string) { o.update(func(s *wire.Status) { s.Dir = dir }) }

// SetFault notes why berth ends the agent.
func (o *Owner) SetFault(reason string) { o.update(func(s *wire.Status) { s.Fault = reason }) }

// SetWarning notes what could not be copied back from the launch's files.
func (o *Owner) SetWarning(text string) { o.update(func(s *wire.Status) { s.Warning = text }) }

// SetUntested notes a version that berth is not tested with.
func (o *Owner) SetUntested(text string) { o.update(func(s *wire.Status) { s.Untested = text }) }

// MarkToolsRejected notes that the agent has rejected its session servers.
func (o *Owner) MarkToolsRejected() { o.update(func(s *wire.Status) { s.ToolsRejected = true }) }

// MarkSignalled notes that a signal from outside ends the pane.
func (o *Owner) MarkSignalled() { o.update(func(s *wire.Status) { s.Restorable = true }) }

// MarkStopped notes that berth ends the program, unless a signal is the reason.
func (o *Owner) MarkStopped() { o.update(func(s *wire.Status) { s.Stopped = !s.Restorable }) }
