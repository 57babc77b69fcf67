package prompt

import (
	"context"
	"errors"
	"time"

	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

// This file is for the prompts that the supervisor has queued. They give way to the person, and to every other prompt.

const (
	// typingPause is how long the person must have typed nothing. They may have emptied the box only to start again.
	typingPause = time.Second
	// leftAlone is how long a box that shows text must be left alone before a prompt is tried. The text
	// may be an interrupted prompt, which the driver clears. A try holds back the person's keys.
	leftAlone = 10 * time.Second
	// lookInterval separates two looks at the box.
	lookInterval = 200 * time.Millisecond
)

var errUsed = errors.New("the agent has been used meanwhile")

// IsBusy reports whether a prompt was refused before any of it was typed, for a reason that passes.
func IsBusy(err error) bool {
	return errors.Is(err, errUsed) || errors.Is(err, ErrNotIdle) || isBoxTaken(err)
}

func isBoxTaken(err error) bool {
	return errors.Is(err, typist.ErrDraft) || errors.Is(err, typist.ErrNoBox)
}

// AwaitFree answers a call of [wire.OpAwaitFree].
func (q *Queue) AwaitFree(ctx context.Context, _ wire.None) (current wire.Status, _ error) {
	isIdle := func(s wire.Status) bool { return s.State == wire.Idle && !s.Suspended && !s.TaskPending }
	for {
		if _, err := q.status.Await(ctx, isIdle); err != nil {
			return current, err
		}
		a, err := q.current(ctx)
		if err != nil {
			return current, err
		}
		free := false
		q.IfEmpty(func() {
			current = q.status.Current()
			free = isIdle(current) && a.boxIsFree(current.Since)
		})
		if free {
			return current, nil
		}
		if err := wait.Sleep(ctx, lookInterval); err != nil {
			return current, err
		}
	}
}

// boxIsFree reports whether a prompt is worth a try, in an agent that has been idle since then.
func (a *Agent) boxIsFree(idleSince time.Time) bool {
	if a.Driver.BoxIsEmpty == nil {
		return true
	}
	empty, typed := a.Driver.BoxIsEmpty(), a.Console.LastTyping()
	if taken := a.boxTaken.Load(); taken != nil && taken.After(idleSince) &&
		(!empty || taken.After(typed) && time.Since(*taken) < leftAlone) {
		return false
	}
	return time.Since(typed) > leftAlone || empty && time.Since(typed) > typingPause
}
