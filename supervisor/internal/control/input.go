package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/view"
)

// Send types text and keys into a pane.
func (s *Controller) Send(
	ctx context.Context, c access.Caller, pane records.Record, request api.Send,
) (api.Pane, error) {
	if pane.Foreign {
		return view.Pane(s.Panes, c, pane), s.Layouts.Of(pane).Type(ctx, pane, request)
	}
	if request.Text == "" && len(request.Keys) == 0 {
		return api.Pane{}, api.Errorf(api.Invalid, "there is neither text nor a key to send")
	}
	client, err := s.Monitor.Running(ctx, pane.Pane)
	if err == nil {
		// The sidecar checks again at each key, since the agent may ask a question meanwhile.
		err = client.Send(ctx, sidecar.Send{Text: request.Text, Keys: request.Keys, UnlessBlocked: !c.IsPerson()})
	}
	return view.Pane(s.Panes, c, pane), s.orExit(ctx, pane.Pane, err)
}

// Question returns what an agent asks.
func (s *Controller) Question(
	ctx context.Context, _ access.Caller, pane records.Record, _ struct{},
) (api.Asked, error) {
	client, err := s.Monitor.Running(ctx, pane.Pane)
	if err != nil {
		return api.Asked{}, err
	}
	asked, err := client.Question(ctx)
	return api.Asked{Pane: pane.Pane, Question: asked}, s.orExit(ctx, pane.Pane, err)
}

// Answer replies to an agent's question.
func (s *Controller) Answer(
	ctx context.Context, c access.Caller, pane records.Record, answer api.Answer,
) (api.Pane, error) {
	client, err := s.Monitor.Running(ctx, pane.Pane)
	if err != nil {
		return api.Pane{}, err
	}
	status, err := client.Answer(ctx, answer)
	return s.paneAfter(ctx, c, pane.Pane, status, err)
}

// Interrupt ends an agent's turn, and what berth would do by itself about a limit. It pauses the queue.
func (s *Controller) Interrupt(
	ctx context.Context, c access.Caller, pane records.Record, _ struct{},
) (api.Pane, error) {
	client, err := s.Monitor.Running(ctx, pane.Pane)
	if err != nil {
		return api.Pane{}, err
	}
	s.Panes.PauseQueue(pane.Pane, "the agent was interrupted")
	s.Panes.CallOffLimit(pane.Pane)
	status, err := client.Interrupt(ctx)
	return s.paneAfter(ctx, c, pane.Pane, status, err)
}

// paneAfter takes the results of a call to a sidecar, and returns the pane once its record has that status.
func (s *Controller) paneAfter(
	ctx context.Context, c access.Caller, pane string, status sidecar.Status, err error,
) (api.Pane, error) {
	if err != nil {
		return api.Pane{}, s.orExit(ctx, pane, err)
	}
	record, err := s.Panes.AwaitStatus(ctx, pane, status)
	return view.Pane(s.Panes, c, record), err
}

// orExit returns the error of a call to a sidecar, or its pane's exit if that is why it failed.
func (s *Controller) orExit(ctx context.Context, pane string, err error) error {
	if errors.Is(err, sidecar.ErrGone) {
		if record, exited := s.Monitor.FailedByExit(ctx, pane, err); exited {
			return panes.ExitedError{Record: record}
		}
	}
	return err
}

// Prompt submits text to an agent. The request is an [api.Prompt], with what lets a client repeat the call.
func (s *Controller) Prompt(
	ctx context.Context, c access.Caller, pane records.Record, request sidecar.Prompt,
) (prompted api.Prompted, _ error) {
	if request.Command && !c.IsPerson() {
		return prompted, api.Errorf(api.Denied,
			"only the person can run an agent's commands, which can widen its access")
	}
	if !c.IsPerson() && pane.Status.State == sidecar.Blocked && request.Again == nil {
		return prompted, fmt.Errorf("the agent is blocked on %q, which only the person can answer; "+
			"wait until it is idle", pane.Status.Question)
	}
	result, err := s.promptAcrossDisconnects(ctx, pane, request)
	if errors.Is(err, sidecar.ErrGone) {
		// Unless the sidecar ended its agent for a fault, the prompt may have got through.
		if record, exited := s.Monitor.FailedByExit(ctx, pane.Pane, err); exited && record.Status.Fault != "" {
			return prompted, panes.ExitedError{Record: record}
		}
		return prompted, fmt.Errorf(`%w, and the agent may have had the prompt; `+
			`look at "berth history %s", and go on with "berth resume %[2]s"`, sidecar.ErrGone, pane.Pane)
	}
	now, err := s.paneAfter(ctx, c, pane.Pane, result.Status, err)
	prompted.Pane, prompted.Warnings = now, result.Changes
	switch {
	case err != nil:
	case result.TimedOut && result.Delivered:
		err = timedOut(result.Status, "%s took the prompt, but is still %s after %v",
			now.ID, now.State, request.Timeout)
	case result.TimedOut:
		err = timedOut(result.Status, "%s is still %s after %v; the prompt was not sent",
			now.ID, now.State, request.Timeout)
	case result.Turn != nil:
		prompted.Outcome, prompted.Answer = result.Turn.Outcome, result.Turn.Answer
	}
	return prompted, err
}

// promptAcrossDisconnects repeats a prompt's call when the link to its pane has dropped
// and come back. The sidecar knows the prompt by its id, and types the text only once.
func (s *Controller) promptAcrossDisconnects(
	ctx context.Context, pane records.Record, prompt sidecar.Prompt,
) (sidecar.Prompted, error) {
	call := func() (sidecar.Prompted, error) {
		client, err := s.Monitor.Running(ctx, pane.Pane)
		if err != nil {
			return sidecar.Prompted{}, err
		}
		return client.Prompt(ctx, prompt)
	}
	began, timeout := time.Now(), prompt.Timeout
	limited, cancel := withOptionalTimeout(ctx, timeout)
	defer cancel()
	result, err := call()
	if prompt.ID == "" || pane.Unreachable && prompt.Again == nil {
		return result, err
	}
	prompt.Text, prompt.Again = "", cmp.Or(prompt.Again, &sidecar.Again{Text: prompt.Text, Began: began})
	for s.Monitor.AwaitReconnection(limited, pane, err) {
		prompt.Timeout = protocol.TimeLeft(timeout, began)
		result, err = call()
		if err != nil {
			err = fmt.Errorf("the link dropped meanwhile, and the agent may have the prompt: %w", err)
		}
	}
	switch now, _ := s.Panes.Get(pane.Pane); {
	case !errors.Is(err, sidecar.ErrGone):
	case ctx.Err() != nil:
		err = ctx.Err()
	case limited.Err() != nil && now.Unreachable:
		err = api.Errorf(api.TimedOut, "%s is unreachable after %v, and may have the prompt", pane.Pane, timeout)
	}
	return result, err
}
