package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/view"
)

// foreignPollInterval spaces the looks at a foreign pane's screen. Its layout gives no event for a change.
const foreignPollInterval = 200 * time.Millisecond

// Capture returns a pane's screen, or the last one of a pane that has exited.
func (s *Controller) Capture(
	ctx context.Context, _ access.Caller, pane records.Record, request api.Capture,
) (captured api.Captured, err error) {
	captured.Pane = pane.Pane
	if pane.Foreign {
		captured.Text, err = s.Layouts.Of(pane).Capture(ctx, pane, request)
		return captured, err
	}
	if request.Scrollback < 0 {
		return captured, api.Errorf(api.Invalid, "the number of lines of history cannot be negative")
	}
	client, err := s.Monitor.Running(ctx, pane.Pane)
	if err == nil {
		captured.Text, err = client.Capture(ctx, request)
	}
	record, exited := s.Monitor.FailedByExit(ctx, pane.Pane, err)
	if !exited {
		return captured, err
	}
	last := record.Status.LastScreen
	if last == nil {
		return captured, errors.New("it has exited, and its last screen is no longer kept")
	}
	text := last.Text
	if request.ANSI {
		text = last.ANSI
	}
	lines := strings.SplitAfter(text, "\n")
	scrolledOff := max(strings.Count(last.Text, "\n")-last.Visible, 0)
	captured.Text = strings.Join(lines[min(max(scrolledOff-request.Scrollback, 0), len(lines)):], "")
	return captured, nil
}

// Screens sends a pane's screen, and again whenever it changes, until send reports false.
// Once the pane has exited it ends with the last screen.
func (s *Controller) Screens(
	ctx context.Context, c access.Caller, pane records.Record, send func(api.Captured) bool,
) error {
	if client, err := s.Monitor.Running(ctx, pane.Pane); err == nil {
		// The capture below meets any fault that matters again.
		_ = client.Screens(ctx, func(text string) bool { return send(api.Captured{Pane: pane.Pane, Text: text}) })
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	last, err := s.Capture(ctx, c, pane, api.Capture{ANSI: true})
	if err == nil {
		send(last)
	}
	return err
}

// Wait waits for a state, for a match on the screen, or for a pause in the output.
func (s *Controller) Wait(
	ctx context.Context, c access.Caller, pane records.Record, request api.Wait,
) (api.Waited, error) {
	// A screen is lines, so ^ and $ stand for their ends.
	pattern, err := regexp.Compile("(?m)" + request.Match)
	if _, asTyped := regexp.Compile(request.Match); err != nil {
		return api.Waited{}, api.Errorf(api.Invalid, "%v", cmp.Or(asTyped, err))
	}
	ctx, cancel := withOptionalTimeout(ctx, request.Timeout)
	defer cancel()
	var match string
	states, matches, quiet := len(request.States) > 0, request.Match != "", request.Quiet > 0
	onScreen := !states && matches != quiet
	switch {
	case pane.Foreign && onScreen:
		match, err = s.pollScreen(ctx, pane, pattern, request)
	case pane.Foreign:
		err = api.Errorf(api.Invalid, "it has no state; wait for one of: a match, quiet")
	case request.SetUp:
		pane, err = s.Panes.Await(ctx, pane.Pane, func(r records.Record) bool { return !r.Status.SettingUp })
	case onScreen:
		for again := true; again; again = s.Monitor.AwaitReconnection(ctx, pane, err) {
			match, err = s.awaitScreen(ctx, pane.Pane, pattern, request)
		}
		if err != nil && ctx.Err() != nil {
			err = ctx.Err()
		}
		pane, _ = s.Panes.Get(pane.Pane)
	case states && !matches && !quiet:
		pane, err = s.awaitState(ctx, pane, request)
	default:
		err = api.Errorf(api.Invalid, "wait for exactly one of: a state, a match, quiet")
	}
	if errors.Is(err, context.DeadlineExceeded) {
		state := string(pane.Status.State)
		switch {
		case pane.Unreachable:
			state = "unreachable"
		case pane.GoesOn():
			state = "at its limit"
		case pane.Status.State == sidecar.Idle && pane.Queue.Runs():
			state = "idle, with a queued prompt that has yet to go"
		}
		err = timedOut(pane.Status, "timed out after %v; %s is %s", request.Timeout, pane.Pane, state)
	}
	return api.Waited{Pane: view.Pane(s.Panes, c, pane), Match: match}, err
}

// withOptionalTimeout takes a time-out of zero for none.
func withOptionalTimeout(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	if timeout <= 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, timeout)
}

// timedOut returns the error of a time-out, with what the pane's status can say of its cause.
func timedOut(status sidecar.Status, format string, args ...any) error {
	words := fmt.Sprintf(format, args...)
	if status.Retrying != nil {
		return api.Errorf(api.TimedOut, "%s; it waits to ask the model again (%s)", words, status.Retrying.Kind)
	}
	return api.Errorf(api.TimedOut, "%s", status.WithVersion(words))
}

func (s *Controller) awaitState(ctx context.Context, pane records.Record, request api.Wait) (records.Record, error) {
	possible := []string{"running", "idle", "working", "blocked", "exited"} // A plain program may yet report.
	if pane.IsAgent() {
		possible = []string{"starting", "idle", "working", "blocked", "exited"}
	}
	for _, state := range request.States {
		if !slices.Contains(possible, string(state)) {
			return pane, api.Errorf(api.Invalid, "it is never %q; its states are %s", state,
				strings.Join(possible, ", "))
		}
	}
	reached := func(r records.Record) bool {
		hasPrompt := r.Queue.Runs() || r.Status.TaskPending || r.Status.ReasonPending
		aboutToWork := r.Status.State == sidecar.Idle && hasPrompt || r.GoesOn()
		return slices.Contains(request.States, r.Status.State) && !r.Unreachable && !aboutToWork
	}
	// If berth has gone on after a limit, the agent was idle meanwhile, and its work was not over.
	if !request.Since.IsZero() && !reached(pane) && pane.Limit.Prompt == "" {
		for _, status := range s.Monitor.Statuses(ctx, pane, 0) {
			pane.Status = status
			if reached(pane) && status.Since.After(request.Since) {
				return pane, nil
			}
		}
	}
	// Of an agent that berth cannot follow, it still sees the exit.
	hopeless := func(r records.Record) bool {
		return r.Status.State == sidecar.Starting && r.Status.Unfollowed != "" &&
			slices.ContainsFunc(request.States, func(state sidecar.State) bool { return state != sidecar.Exited })
	}
	pane, err := s.Panes.Await(ctx, pane.Pane, func(r records.Record) bool { return reached(r) || hopeless(r) })
	switch {
	case err != nil || reached(pane):
		return pane, err
	case hopeless(pane):
		return pane, errors.New(pane.Status.Unfollowed)
	default:
		return pane, panes.ExitedError{Record: pane}
	}
}

func (s *Controller) awaitScreen(
	ctx context.Context, pane string, pattern *regexp.Regexp, request api.Wait,
) (match string, _ error) {
	client, err := s.Monitor.Running(ctx, pane)
	if err == nil && request.Match != "" {
		match, err = client.Wait(ctx, sidecar.WaitScreen{Match: pattern.String()})
	} else if err == nil {
		_, err = client.Wait(ctx, sidecar.WaitScreen{Quiet: request.Quiet})
	}
	record, exited := s.Monitor.FailedByExit(ctx, pane, err)
	switch last := record.Status.LastScreen; {
	case !exited:
		return match, err
	case request.Match == "":
		return "", nil
	case last != nil && pattern.MatchString(last.Text):
		return pattern.FindString(last.Text), nil
	default:
		return "", fmt.Errorf("it exited without showing %q", request.Match)
	}
}

// pollScreen is awaitScreen for a foreign pane.
func (s *Controller) pollScreen(
	ctx context.Context, pane records.Record, pattern *regexp.Regexp, request api.Wait,
) (match string, _ error) {
	for last, changed := "", time.Now(); ; time.Sleep(foreignPollInterval) {
		screen, err := s.Layouts.Of(pane).Capture(ctx, pane, api.Capture{})
		if screen != last {
			last, changed = screen, time.Now()
		}
		switch {
		case err != nil, request.Quiet > 0 && time.Since(changed) >= request.Quiet:
			return "", err
		case request.Match != "" && pattern.MatchString(screen):
			return pattern.FindString(screen), nil
		}
	}
}
