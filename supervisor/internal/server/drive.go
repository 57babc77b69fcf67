package server

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

// exitPatience is how long a sidecar that failed a call has to be seen exiting.
const exitPatience = time.Second

// exited reports whether a call to a sidecar failed because its pane exited,
// and returns the pane's record.
func (s *server) exited(ctx context.Context, pane string, failure error) (records.Record, bool) {
	if failure == nil {
		return records.Record{}, false
	}
	patience := exitPatience
	if record, _ := s.panes.get(pane); record.Host == "" && errors.Is(failure, sidecar.ErrGone) {
		patience = recordPatience // On a host, it may be only the link that has gone.
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	record, err := s.panes.await(ctx, pane, func(r records.Record) bool { return r.Unreachable })
	return record, err == nil && !record.Live()
}

// unlessExited returns the error of a call to a sidecar, or its pane's exit if
// that is why it failed: the socket closes before the record says so.
func (s *server) unlessExited(ctx context.Context, pane string, err error) error {
	if errors.Is(err, sidecar.ErrGone) {
		if record, exited := s.exited(ctx, pane, err); exited {
			return exitedError{record}
		}
	}
	return err
}

func (s *server) capture(ctx context.Context, _ caller, target records.Record, request api.Capture) (api.Captured, error) {
	captured := api.Captured{Pane: target.Pane}
	if request.Scrollback < 0 {
		return captured, api.Errorf(api.Invalid, "the number of lines of history cannot be negative")
	}
	client, err := s.live(ctx, target.Pane)
	if err == nil {
		captured.Text, err = client.Capture(ctx, request.Scrollback, request.ANSI)
	}
	record, exited := s.exited(ctx, target.Pane, err)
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
	history := max(strings.Count(last.Text, "\n")-last.Visible, 0)
	captured.Text = strings.Join(lines[min(max(history-request.Scrollback, 0), len(lines)):], "")
	return captured, nil
}

func (s *server) send(ctx context.Context, c caller, target records.Record, request api.Send) (api.Pane, error) {
	if request.Text == "" && len(request.Keys) == 0 {
		return api.Pane{}, api.Errorf(api.Invalid, "there is neither text nor a key to send")
	}
	client, err := s.live(ctx, target.Pane)
	if err == nil {
		// The sidecar checks again at each key, since the agent may block meanwhile.
		err = client.Send(ctx, sidecar.Send{Text: request.Text, Keys: request.Keys, UnlessBlocked: !c.isPerson()})
	}
	return s.view(c, target), s.unlessExited(ctx, target.Pane, err)
}

// prompt takes an [api.Prompt], with what lets a client repeat the call.
func (s *server) prompt(ctx context.Context, c caller, target records.Record, request sidecar.Prompt) (api.Prompted, error) {
	if !c.isPerson() && target.Status.State == sidecar.Blocked && request.Again == nil {
		return api.Prompted{}, fmt.Errorf("the agent is blocked on %q, which only the person can answer; wait until it is idle", target.Status.Question)
	}
	result, err := s.promptAcrossCuts(ctx, target, request)
	if errors.Is(err, sidecar.ErrGone) {
		return api.Prompted{}, s.whyUnanswered(ctx, target.Pane, err)
	}
	pane, err := s.after(ctx, c, target.Pane, result.Status, err)
	prompted := api.Prompted{Pane: pane, Warnings: result.Changes}
	switch {
	case err != nil:
	case result.TimedOut && result.Delivered:
		err = timedOut(result.Status, "%s took the prompt, but is still %s after %v", pane.ID, pane.State, request.Timeout)
	case result.TimedOut:
		err = timedOut(result.Status, "%s is still %s after %v; the prompt was not sent", pane.ID, pane.State, request.Timeout)
	case result.Turn != nil:
		prompted.Outcome, prompted.Answer = result.Turn.Outcome, result.Turn.Answer
	}
	return prompted, err
}

// whyUnanswered explains a prompt whose sidecar has gone. Unless that ended its
// agent for a fault, the prompt may have got through.
func (s *server) whyUnanswered(ctx context.Context, pane string, failure error) error {
	if record, exited := s.exited(ctx, pane, failure); exited && record.Status.Fault != "" {
		return exitedError{record}
	}
	return fmt.Errorf(`%w, and the agent may have had the prompt; look at "berth history %s", and go on with "berth resume %[2]s"`, sidecar.ErrGone, pane)
}

func (s *server) answer(ctx context.Context, c caller, target records.Record, request api.Answer) (api.Pane, error) {
	client, err := s.live(ctx, target.Pane)
	if err == nil {
		err = sidecar.Answer(request).Fits(target.Status) // An older sidecar would not look.
	}
	if err != nil {
		return api.Pane{}, err
	}
	status, err := client.Reply(ctx, sidecar.Answer(request))
	return s.after(ctx, c, target.Pane, status, err)
}

func (s *server) interrupt(ctx context.Context, c caller, target records.Record, _ none) (api.Pane, error) {
	client, err := s.live(ctx, target.Pane)
	if err != nil {
		return api.Pane{}, err
	}
	status, err := client.Interrupt(ctx)
	return s.after(ctx, c, target.Pane, status, err)
}

// after returns the pane once its record has the status that a call returned.
func (s *server) after(ctx context.Context, c caller, pane string, status sidecar.Status, err error) (api.Pane, error) {
	if err != nil {
		return api.Pane{}, s.unlessExited(ctx, pane, err)
	}
	record, err := s.panes.caughtUp(ctx, pane, status)
	return s.view(c, record), err
}
