package deep

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/scripted/model"
	"github.com/berth/berth/supervisor/scripted/offline"
)

const (
	// settleTime is how long a process may look wrong to the guard. One that is just starting cannot be read whole.
	settleTime = 2 * time.Second
	// captureTimeout bounds the look at a pane after a step has run out of time.
	captureTimeout = 10 * time.Second
)

// A refusal ends the scenario, because another prompt might reach a real provider.
type refusal struct{ error }

func refusef(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

// start runs a command that launches the agent. It returns the pane once that may be prompted.
func (s *scenario) start(ctx context.Context, command string, args ...string) (api.Pane, error) {
	var pane api.Pane
	if err := s.berth(ctx, &pane, command, append([]string{"--detach"}, args...)...); err != nil {
		return pane, declined{err}
	}
	s.shown = pane.ID
	err := s.berth(ctx, &pane, "wait", pane.ID, "--state", "idle,blocked")
	// The guard also explains a start that has gone wrong.
	if fault := s.awaitGuard(pane.PID); fault != "" {
		return pane, refusef("the agent might use your account: %s; %s", fault, advice)
	}
	switch {
	case err != nil:
		return pane, fmt.Errorf("the agent did not become idle: %w", err)
	case pane.State == sidecar.Blocked:
		return pane, fmt.Errorf("the agent starts with a question: %s", pane.Question)
	}
	// A client of an agent that runs elsewhere would neither use this home nor start berth's MCP server.
	if !slices.ContainsFunc(sidecar.ProcessTree(pane.PID), s.guard.isBerth) && !s.homeChanged().After(s.homeWritten) {
		return pane, refusef("nothing shows that the agent runs in the throw-away home; %s", advice)
	}
	return pane, nil
}

// awaitGuard polls, because no event tells when a process has finished starting.
func (s *scenario) awaitGuard(pid int) (fault string) {
	if pid == 0 {
		return ""
	}
	s.guard.args = s.launchArgs()
	for start := time.Now(); ; time.Sleep(100 * time.Millisecond) {
		fault = s.guard.fault(sidecar.ProcessTree(pid))
		if fault == "" || time.Since(start) > settleTime {
			return fault
		}
	}
}

// A turn is a prompt, and what the scenario does about it.
type turn struct {
	prompt  string
	replies []model.Step
	// onQuestion is called whenever the agent asks. Without it, all is allowed.
	onQuestion func(context.Context) error
}

// take sends a turn's prompt, and waits for the turn to end. It returns the last request of the turn.
func (s *scenario) take(ctx context.Context, pane string, t turn) (model.Request, api.Prompted, error) {
	s.shown = pane
	s.model.On(t.prompt, t.replies...)
	before := len(s.model.Requests())
	if t.onQuestion == nil {
		t.onQuestion = func(ctx context.Context) error { return s.allow(ctx, pane) }
	}
	ctx, cancel := context.WithCancelCause(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		for s.berth(ctx, nil, "wait", pane, "--state", "blocked") == nil {
			if err := t.onQuestion(ctx); err != nil {
				cancel(err)
			}
		}
	}()
	var ended api.Prompted
	err := s.berth(ctx, &ended, "prompt", pane, "--wait", t.prompt)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	cancel(nil)
	<-watched

	requests := s.model.Requests()[before:]
	if len(requests) == 0 && ended.Outcome != "" {
		return model.Request{}, ended, refusef("the agent ended a turn without asking the scripted model, so it " +
			"gets no further prompt")
	}
	if len(requests) == 0 {
		return model.Request{}, ended, errors.Join(errors.New("the prompt did not reach the model"), err)
	}
	last := requests[len(requests)-1]
	if last.APIKey != "" && last.APIKey != offline.Key {
		return last, ended, refusef("the agent has a key that the check did not give it; %s", advice)
	}
	if errors.Is(err, errTimeUp) {
		err = fmt.Errorf("berth did not see the turn end: %w", err)
	}
	return last, ended, err
}

// allow lets the agent go on. If berth cannot answer, Enter picks the first option, so that a fault in
// the reading of questions does not hide the other features.
func (s *scenario) allow(ctx context.Context, pane string) error {
	if s.berth(ctx, nil, "answer", pane, "allow") == nil {
		return nil
	}
	if err := s.berth(ctx, nil, "send", pane, "Enter"); err != nil {
		return err
	}
	return s.berth(ctx, nil, "wait", pane, "--state", "working,idle")
}

// screen returns the text of the pane that was last used, without blank lines.
func (s *scenario) screen(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, captureTimeout)
	defer cancel()
	var captured struct{ Text string }
	if s.shown == "" || s.berth(ctx, &captured, "capture", s.shown) != nil {
		return ""
	}
	return strings.Join(slices.DeleteFunc(strings.Split(captured.Text, "\n"), func(line string) bool {
		return strings.TrimSpace(line) == ""
	}), "\n")
}

// stopPanes stops what a step has left in an unknown state. The next step starts a new conversation.
func (s *scenario) stopPanes(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, cleanUpTimeout)
	defer cancel()
	var panes []api.Pane
	_ = s.berth(ctx, &panes, "ls") // The end of the stage stops any that remain.
	for _, pane := range panes {
		_ = s.berth(ctx, nil, "stop", pane.ID)
	}
	s.pane, s.history = "", nil
}
