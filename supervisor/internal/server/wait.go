package server

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

func (s *server) wait(ctx context.Context, c caller, target records.Record, request api.Wait) (api.Waited, error) {
	if request.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, request.Timeout)
		defer cancel()
	}
	var match string
	var err error
	switch states, matches, quiet := len(request.States) > 0, request.Match != "", request.Quiet > 0; {
	case states && !matches && !quiet:
		target, err = s.waitState(ctx, target, request.States, request.Since)
	case !states && matches != quiet:
		for again := true; again; again = s.backFromCut(ctx, target, err) {
			match, err = s.waitScreen(ctx, target.Pane, request)
		}
		if err != nil && ctx.Err() != nil {
			err = ctx.Err()
		}
		target, _ = s.panes.get(target.Pane)
	default:
		err = api.Errorf(api.Invalid, "wait for exactly one of: a state, a match, quiet")
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = timedOut(target.Status, "timed out after %v; %s is %s", request.Timeout, target.Pane, stateOf(target))
	}
	return api.Waited{Pane: s.view(c, target), Match: match}, err
}

// timedOut is the error of a time-out, with what the pane's status can say of its cause.
func timedOut(status sidecar.Status, format string, args ...any) error {
	words := fmt.Sprintf(format, args...)
	if status.Retrying != nil {
		return api.Errorf(api.TimedOut, "%s; it waits to ask the model again (%s)", words, status.Retrying.Kind)
	}
	return api.Errorf(api.TimedOut, "%s", status.WithVersion(words))
}

func (s *server) waitState(ctx context.Context, target records.Record, wanted []sidecar.State, since time.Time) (records.Record, error) {
	possible := []sidecar.State{sidecar.Running, sidecar.Exited}
	if target.IsAgent() {
		possible = []sidecar.State{sidecar.Starting, sidecar.Idle, sidecar.Working, sidecar.Blocked, sidecar.Exited}
	}
	for _, state := range wanted {
		if !slices.Contains(possible, state) {
			var names []string
			for _, other := range possible {
				names = append(names, string(other))
			}
			return target, api.Errorf(api.Invalid, "it is never %q; its states are %s", state, strings.Join(names, ", "))
		}
	}
	reached := func(r records.Record) bool { return slices.Contains(wanted, r.Status.State) && !r.Unreachable }
	if !since.IsZero() && !reached(target) {
		for _, target.Status = range s.journal(ctx, target, 0) {
			if reached(target) && target.Status.Since.After(since) {
				return target, nil
			}
		}
	}
	record, err := s.panes.await(ctx, target.Pane, reached)
	if err == nil && !reached(record) {
		err = exitedError{record}
	}
	return record, err
}

func (s *server) waitScreen(ctx context.Context, pane string, request api.Wait) (match string, err error) {
	if _, err := regexp.Compile(request.Match); err != nil {
		return "", api.Errorf(api.Invalid, "%v", err)
	}
	// A screen is lines, so ^ and $ stand for their ends.
	pattern := regexp.MustCompile("(?m)" + request.Match)
	client, err := s.live(ctx, pane)
	switch {
	case err != nil:
	case request.Match != "":
		match, err = client.WaitMatch(ctx, pattern.String())
	default:
		err = client.WaitQuiet(ctx, request.Quiet)
	}
	record, exited := s.exited(ctx, pane, err)
	if !exited {
		return match, err
	}
	if request.Match == "" {
		return "", nil
	}
	if last := record.Status.LastScreen; last != nil && pattern.MatchString(last.Text) {
		return pattern.FindString(last.Text), nil
	}
	return "", fmt.Errorf("it exited without showing %q", request.Match)
}
