package status

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/failure"
	"github.com/berth/berth/sidecar/internal/lifecycle"
	"github.com/berth/berth/sidecar/internal/wire"
)

// signalLag is how long before its exit an agent may have given up its turn, on a signal that berth did not see.
const signalLag = time.Second

// lastAnswerLength is how many characters of a turn's answer the status has.
const lastAnswerLength = 500

// Turns takes what the program of one launch reports, and derives the pane's state and
// the outcome of each turn from it. Its fields are guarded by the owner's lock.
type Turns struct {
	owner *Owner
	// zone names the agent's time zone, in which it says when a limit resets.
	zone string
	// plain is set for a plain program, whose errors mean nothing to berth.
	plain bool

	// open is the prompt being worked on, and closed the one before it.
	open, closed string
	// answered is the prompt of the last turn, if that turn was completed.
	answered string
	// lastAnswer is the start of the answer in the last turn that was completed.
	lastAnswer string
	// working is set from the report that the agent works until its turn's end.
	working bool
	// ending counts the turns whose end hooks still run. idleHeld is set if the agent has gone idle meanwhile.
	ending   int
	idleHeld bool
	// runningHeld is set if a plain program has then stopped reporting.
	runningHeld bool
	waiters     []chan<- wire.Turn
	// last is the outcome of a turn, until it is published with the state Idle.
	last wire.LastTurn
	// earlier is the outcome of the turn before the latest. It stands if the latest prompt was cancelled.
	earlier   wire.LastTurn
	cancelled bool
	// limit is the usage limit that a blocked agent asks about, and givenUp one for which berth ends the turn.
	limit, givenUp *wire.Failure
}

// BeginLaunch resets the status for a new launch. From now on, only the reports to the returned Turns count.
func (o *Owner) BeginLaunch(conversation launchspec.Conversation, last wire.LastTurn, zone string) *Turns {
	t := &Turns{owner: o, zone: zone}
	o.update(func(s *wire.Status) {
		o.turns = t
		s.State, s.Conversation, s.LastTurn, s.LastIdle = wire.Starting, conversation, last, time.Now()
		s.Answered, s.Prompt, s.Dir, s.Fault, s.Untested, s.ToolsRejected, s.Touched = "", "", "", "", "", false, nil
		s.LastAnswer, s.Unfollowed = "", ""
	})
	return t
}

func (t *Turns) lock() (unlock func()) {
	t.owner.mu.Lock()
	return t.owner.mu.Unlock
}

// SetState takes a report. The state Idle is held back until the hooks at the end of the turn are done.
func (t *Turns) SetState(state wire.State, question agent.Blocked) {
	var limit *wire.Failure
	if question.Limit != "" {
		limit = t.readFailure("", question.Limit)
	}
	defer t.lock()()
	t.limit = limit
	if state == wire.Working {
		t.last = wire.LastTurn{}
	}
	t.working = state == wire.Working || t.working && state == wire.Blocked
	if t.idleHeld && state == wire.Running { // That follows the state Idle, with which the outcome is published.
		t.runningHeld = true
		return
	}
	t.runningHeld = false
	if t.idleHeld && state != wire.Idle && state != wire.Working { // The turn is over, and a question has followed it.
		t.report(wire.Idle, agent.Blocked{})
	}
	t.idleHeld = state == wire.Idle && t.ending > 0
	if !t.idleHeld {
		t.report(state, question)
	}
}

func (t *Turns) report(state wire.State, question agent.Blocked) {
	if _, _, err := lifecycle.Next(t.owner.phase, lifecycle.Report); err == nil {
		t.publish(state, question)
	}
}

func (t *Turns) publish(state wire.State, question agent.Blocked) {
	t.owner.updateLocked(func(s *wire.Status) {
		if t.owner.turns != t || s.Restorable || s.Stopped {
			return
		}
		if state == wire.Idle && s.State != wire.Idle {
			s.LastIdle, s.Answered = time.Now(), t.answered
		}
		switch {
		case state == wire.Working && !s.InTurn:
			t.earlier, s.LastTurn = s.LastTurn, wire.LastTurn{}
		case state == wire.Idle && s.InTurn && t.cancelled:
			s.LastTurn, t.last, t.cancelled = t.earlier, wire.LastTurn{}, false
		case state == wire.Idle && t.last.Outcome != "":
			s.LastTurn, t.last = t.last, wire.LastTurn{}
		}
		if state == wire.Blocked {
			s.Retrying = t.limit
		} else if state != wire.Working || s.State == wire.Blocked {
			s.Retrying = nil
		}
		if state == wire.Blocked && (s.State != wire.Blocked || s.Question != question.Text) {
			s.Asked++
		}
		s.LastAnswer = ""
		if s.Outcome == wire.Done {
			s.LastAnswer = t.lastAnswer
		}
		s.InTurn = state == wire.Working || s.InTurn && state == wire.Blocked
		s.State, s.Question, s.Choice, s.Unfollowed = state, question.Text, question.Choice, ""
	})
}

// CannotFollow notes why an agent that is starting will report no state.
func (t *Turns) CannotFollow(reason string) {
	t.owner.update(func(s *wire.Status) {
		if t.owner.turns == t && s.State == wire.Starting {
			s.Unfollowed = reason
		}
	})
}

// Working reports whether the agent is in a turn.
func (t *Turns) Working() bool {
	defer t.lock()()
	return t.working
}

// SetCancelled says whether berth refused the latest prompt because its sender had
// given it up. An agent may report that as a failed turn, though there was no turn.
func (t *Turns) SetCancelled(cancelled bool) {
	defer t.lock()()
	t.cancelled = cancelled
}

// Retrying says why the agent waits to ask the model again, or with "" that the wait is over.
func (t *Turns) Retrying(message string) {
	var reason *wire.Failure
	if message != "" {
		reason = t.readFailure("", message)
	}
	t.owner.update(func(s *wire.Status) {
		if s.State == wire.Working {
			s.Retrying = reason
		}
	})
}

// GiveUp reports whether the turn is stuck at a usage limit. If so, it fails with that limit once it is interrupted.
func (t *Turns) GiveUp() bool {
	limit := t.owner.Current().Retrying
	defer t.lock()()
	if limit.IsLimit() {
		t.givenUp = limit
	}
	return limit.IsLimit()
}

// EndsAtLimit reports whether the turn that is ending so has failed on a usage limit, or was stuck at one.
func (t *Turns) EndsAtLimit(turn wire.Turn) bool {
	failed := turn.Outcome == wire.Failed && t.readFailure(turn.Code, turn.Answer).IsLimit()
	stuck := t.owner.Current().Retrying.IsLimit()
	defer t.lock()()
	return failed || stuck || t.givenUp != nil
}

// readFailure reads the time zone from disk, so the caller must not hold the lock.
func (t *Turns) readFailure(code, message string) *wire.Failure {
	now := time.Now()
	if zone, err := time.LoadLocation(strings.TrimPrefix(t.zone, ":")); t.zone != "" && err == nil {
		now = now.In(zone)
	}
	return failure.Read(code, message, now)
}

// Begin takes the arguments of [agent.Pane.SetTurnID], and reports whether they start a new turn.
func (t *Turns) Begin(id string, begun bool) bool {
	defer t.lock()()
	if id == "" || id == t.open || id == t.closed || t.open != "" && !begun {
		return false
	}
	t.open, t.closed = id, cmp.Or(t.open, t.closed)
	return true
}

// NextEnd returns a channel that gets the end of the next turn.
func (t *Turns) NextEnd() <-chan wire.Turn {
	defer t.lock()()
	waiter := make(chan wire.Turn, 1)
	t.waiters = append(t.waiters, waiter)
	return waiter
}

// End notes a turn's end, and returns its id, or "" if it had none. The pane is not idle until done is called.
func (t *Turns) End(turn wire.Turn) (id string, done func()) {
	last := wire.LastTurn{Outcome: turn.Outcome, Denied: turn.Denied}
	switch turn.Outcome {
	case wire.Failed:
		last.Failure = t.readFailure(turn.Code, turn.Answer)
	case wire.Unfinished:
		turn.Outcome = wire.Failed // That is what a prompt's caller is told.
	}
	defer t.lock()()
	if t.plain && last.Failure != nil {
		last.Failure = &wire.Failure{Kind: wire.FailureOther, Message: last.Failure.Message}
	}
	if limit := t.givenUp; limit != nil && turn.Outcome != wire.Done {
		turn = wire.Turn{Outcome: wire.Failed, Answer: limit.Message}
		last = wire.LastTurn{Outcome: wire.Failed, Failure: limit}
	}
	t.givenUp = nil
	for _, waiter := range t.waiters {
		waiter <- turn
	}
	id, t.open, t.closed = t.open, "", cmp.Or(t.open, t.closed)
	t.working, t.last, t.waiters, t.answered = false, last, nil, ""
	if turn.Outcome == wire.Done {
		t.answered, t.lastAnswer = id, fmt.Sprintf("%.*s", lastAnswerLength, strings.TrimSpace(turn.Answer))
	}
	t.ending++
	return id, func() {
		defer t.lock()()
		t.ending--
		if t.ending == 0 && t.idleHeld {
			t.idleHeld = false
			t.report(wire.Idle, agent.Blocked{})
		}
		if t.ending == 0 && t.runningHeld {
			t.runningHeld = false
			t.report(wire.Running, agent.Blocked{})
		}
	}
}

// Mute sets the state to Starting, and ignores the launch's later reports.
func (t *Turns) Mute() {
	defer t.lock()()
	t.publish(wire.Starting, agent.Blocked{})
	t.closeLocked()
}

// Close ignores the later reports of a program that has exited.
func (t *Turns) Close() {
	defer t.lock()()
	t.closeLocked()
}

func (t *Turns) closeLocked() {
	if t.owner.turns == t {
		t.owner.turns = nil
	}
}

// RecordExit gives an outcome to the turn, if any, that the program's exit has
// ended. signalled is set if a signal from outside ended the program.
func (t *Turns) RecordExit(signalled bool) {
	t.owner.update(func(s *wire.Status) {
		s.Restorable = s.Restorable || signalled
		switch {
		case s.Restorable && s.Outcome != "" && s.Outcome != wire.Done && time.Since(s.LastIdle) < signalLag:
			s.LastTurn = wire.LastTurn{Outcome: wire.Unfinished}
		case !s.InTurn:
		case t.last.Outcome == wire.Done, t.last.Outcome == wire.Failed && !s.Restorable && !s.Stopped:
			s.LastTurn = t.last // The turn had ended, and only its hooks were still running.
		case s.Stopped:
			s.LastTurn = wire.LastTurn{Outcome: wire.Interrupted}
		default:
			s.LastTurn = wire.LastTurn{Outcome: wire.Unfinished}
		}
		s.InTurn, s.Retrying = false, nil
	})
}
