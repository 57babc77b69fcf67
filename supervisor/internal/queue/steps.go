package queue

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
)

const (
	// typingTimeout bounds the typing of a prompt, with a sign-in to its services.
	typingTimeout = 2 * time.Minute
	// turnTimeout is how long an agent that has taken a prompt may stay idle, before it counts as done with it.
	turnTimeout = 30 * time.Second
	// exitTimeout is how long a pane whose sidecar has refused a prompt has to be seen exiting.
	exitTimeout = 10 * time.Second
)

var errChanged = errors.New("the pane has changed")

// step does what is due. A call that fails leaves the record as it is, and so is made again.
func (k *keeper) step(ctx context.Context, r records.Record) {
	switch sending := r.Queue.Sending; {
	case !isAvailable(r):
	case sending.Key != "" && (!r.Live() || sending.SidecarPID != r.Launch.SidecarPID):
		k.settleWithoutSidecar(ctx, r)
	case r.Status.ExpectsPrompt != r.Queue.Runs():
		_, _ = k.Monitor.Sidecar(r.Pane).Expect(ctx, r.Queue.Runs())
	case r.Queue.IsSending():
		k.send(r)
	case r.Status.State == sidecar.Running && sending.Taken: // The program has left a shell's pane after its turn.
		k.settle(r, drop)
	case r.Status.State != sidecar.Idle:
	case sending.Taken:
		k.awaitTurn(ctx, r)
	case r.Limit.Step == "": // berth's own prompt to go on comes first.
		k.begin(ctx, r)
	}
}

// begin waits until the agent is free, and then writes that the first prompt is being sent.
func (k *keeper) begin(ctx context.Context, r records.Record) {
	free, err := k.Monitor.Sidecar(r.Pane).AwaitFree(ctx)
	if err != nil || !free.Since.Equal(r.Status.Since) { // The record is behind, and may be about to pause.
		return
	}
	_, unlock, err := k.Panes.Lock(ctx, r.Pane) // A move or a merge that has begun comes first.
	if err != nil {
		return
	}
	defer unlock()
	next := r.Queue
	if first := next.Prompts[0]; mayPrompt(k.Panes, first.By, r.Pane) {
		next.Sending = records.Sending{Key: rand.Text(), SidecarPID: r.Launch.SidecarPID, IdleSince: free.Since}
	} else {
		next.Paused = lostGrant(first)
	}
	_, _ = k.Panes.ChangeQueue(r.Pane, func(now records.Record) (records.Queue, error) {
		if !isSameCase(now, r) {
			return next, errChanged
		}
		return next, nil
	})
}

// mayPrompt reports whether the sender of a queued prompt could still give it to the pane itself.
func mayPrompt(table *panes.Table, by, pane string) bool {
	sender, exists := table.Get(by)
	target, _ := table.Get(pane)
	return by == "" ||
		exists && sender.Live() && access.Caller{Record: sender}.Permit(table, access.Prompt, target) == nil
}

func lostGrant(p records.Queued) string {
	return fmt.Sprintf("%s is from %s, which has exited or may no longer prompt this pane", p.ID, p.By)
}

// callFor returns the call for the prompt that is being sent. Any call may be a repeated one.
func callFor(q records.Queue, timeout time.Duration) sidecar.Prompt {
	return sidecar.Prompt{
		ID: q.Sending.Key, IdleSince: q.Sending.IdleSince, Command: q.Prompts[0].Command, Timeout: timeout,
		Again: &sidecar.Again{Text: q.Prompts[0].Text, Began: q.Sending.IdleSince},
	}
}

// send gives the sidecar the prompt, or learns what came of an earlier call.
func (k *keeper) send(r records.Record) {
	if k.Panes.Save(r.Pane) != nil { // No prompt may go that the next supervisor would send again.
		return
	}
	life := k.Monitor.Life
	result, err := k.Monitor.Sidecar(r.Pane).Prompt(life, callFor(r.Queue, typingTimeout))
	switch refusal, refused := errors.AsType[*sidecar.Error](err); {
	case result.Delivered:
		_, _ = k.Panes.AwaitStatus(life, r.Pane, result.Status)
		k.settle(r, func(q *records.Queue) { q.Sending.Taken = true })
	case result.TimedOut:
		k.settle(r, keepAndPause("the agent did not take "+r.Queue.Prompts[0].ID+" in time"))
	case !refused:
	case refusal.Busy:
		k.settle(r, keepAndPause(""))
	case k.stillRuns(r):
		k.settle(r, keepAndPause(fmt.Sprintf("cannot send %s: %v", r.Queue.Prompts[0].ID, err)))
	}
}

// stillRuns reports whether a pane has outlasted the failure of a call, which its exit did not cause then.
func (k *keeper) stillRuns(r records.Record) bool {
	ctx, cancel := context.WithTimeout(k.Monitor.Life, exitTimeout)
	defer cancel()
	status, err := k.Monitor.Sidecar(r.Pane).Status(ctx)
	return err == nil && status.State != sidecar.Exited && !status.Stopped && !status.Restorable
}

// awaitTurn takes the first prompt out of the queue once its turn is over. The agent may be idle before that too.
func (k *keeper) awaitTurn(ctx context.Context, r records.Record) {
	call := callFor(r.Queue, turnTimeout)
	call.Wait = true
	result, err := k.Monitor.Sidecar(r.Pane).Prompt(ctx, call)
	if _, refused := errors.AsType[*sidecar.Error](err); err != nil && (!refused || !k.stillRuns(r)) {
		return
	}
	now, err := k.Panes.AwaitStatus(ctx, r.Pane, result.Status)
	if err == nil && now.Live() && now.Status.Outcome == sidecar.Unfinished { // The agent is going down.
		k.settleWithoutSidecar(ctx, now)
	} else if err == nil && now.Status.State == sidecar.Idle {
		k.settle(r, drop)
	}
}

// settleWithoutSidecar finds out from the conversation what became of a prompt.
func (k *keeper) settleWithoutSidecar(ctx context.Context, r records.Record) {
	first, sending := r.Queue.Prompts[0], r.Queue.Sending
	var read sidecar.Transcript
	past, err := k.PastOf(ctx, launch.Site{Machine: k.Monitor.Machines(r.Host)}, r, r.Dir)
	if err == nil {
		read, _ = past.Read(r.Status) // What cannot be read proves no arrival.
	}
	// An earlier prompt may have the same words, but its turn was over when this one was sent.
	arrived := slices.ContainsFunc(read.Turns, func(turn sidecar.PastTurn) bool {
		return !turn.At.Before(sending.IdleSince.Truncate(time.Millisecond)) &&
			api.IsSamePrompt(turn.Prompt, first.Text)
	})
	switch {
	case ctx.Err() != nil:
	case !arrived && (!first.Command || !sending.Taken): // A command is no turn of the conversation.
		k.settle(r, keepAndPause(fmt.Sprintf(
			"the agent ended as it was given %s, and berth cannot tell whether the model got that", first.ID)))
	case r.Status.LastIdle.After(sending.IdleSince) && r.Status.Outcome != "" || r.Status.Stopped && sending.Taken:
		k.settle(r, drop) // The turn's own outcome has been reported.
	default:
		k.settle(r, func(q *records.Queue) {
			drop(q)
			q.Paused = cmp.Or(q.Paused, "the agent ended before berth saw the turn of "+first.ID+" end")
		})
	}
}

// settle writes what came of the prompt that was being sent in r, unless the queue has gone to another pane.
func (k *keeper) settle(r records.Record, change func(*records.Queue)) {
	_, _ = k.Panes.ChangeQueue(r.Pane, func(now records.Record) (records.Queue, error) {
		if now.Queue.Sending == r.Queue.Sending {
			change(&now.Queue)
		}
		return now.Queue, nil
	})
}

func drop(q *records.Queue) { q.Prompts, q.Sending = q.Prompts[1:], records.Sending{} }

// keepAndPause leaves the first prompt to be sent again: at once without a reason, and otherwise after a pause.
func keepAndPause(reason string) func(*records.Queue) {
	return func(q *records.Queue) { q.Sending, q.Paused = records.Sending{}, cmp.Or(reason, q.Paused) }
}
