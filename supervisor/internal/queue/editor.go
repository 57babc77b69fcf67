package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/monitor"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/view"
)

const (
	// mostPrompts and mostBytes bound a queue, whose file is written whole at each change.
	mostPrompts, mostBytes = 100, 4 << 20
	// answerTimeout is how long a call waits for a sidecar that it can do without.
	answerTimeout = 2 * time.Second
	// sendingTimeout is how long a removal waits to see whether a prompt that is being sent is taken.
	sendingTimeout = 10 * time.Second
)

// An Editor has the calls that list and change a queue.
type Editor struct{ *monitor.Monitor }

// List returns the prompts that wait.
func (e Editor) List(_ context.Context, _ access.Caller, pane records.Record, _ struct{}) ([]api.QueuedPrompt, error) {
	if pane.Queue.Unreadable {
		return nil, unreadable(pane)
	}
	listed := []api.QueuedPrompt{}
	for i, p := range pane.Queue.Waiting() {
		listed = append(listed, api.QueuedPrompt{
			ID: p.ID, Text: p.Text, Command: p.Command, Created: p.Created, By: p.By,
			Sending: i == 0 && pane.Queue.IsSending(),
		})
	}
	return listed, nil
}

func unreadable(pane records.Record) error {
	return fmt.Errorf(`%s; copy what you need from it, and run "berth queue %s --clear"`, pane.Queue.Paused, pane.Pane)
}

// Add puts a prompt at the end of a queue.
func (e Editor) Add(
	ctx context.Context, c access.Caller, pane records.Record, request api.Enqueue,
) (added api.Enqueued, err error) {
	added.PromptID = idOfCall(pane.Queue, request.Key)
	if added.PromptID == "" {
		added.Warnings, err = e.check(ctx, c, pane, request)
		if err == nil {
			added.PromptID, err = e.store(ctx, c, pane.Pane, request)
		}
	}
	if err == nil {
		added.Pane = e.describe(ctx, c, pane.Pane)
	}
	return added, err
}

// idOfCall returns the id of the prompt that an earlier call with that key has added, or "".
func idOfCall(q records.Queue, key string) string {
	if i := slices.IndexFunc(q.Calls, func(call records.QueueCall) bool { return call.Key == key }); i >= 0 {
		return q.Calls[i].ID
	}
	return ""
}

// check refuses a prompt that could never be sent. If the agent cannot be asked now, a refusal pauses the queue later.
func (e Editor) check(
	ctx context.Context, c access.Caller, pane records.Record, request api.Enqueue,
) (warnings []string, _ error) {
	const longestKey = 64
	switch {
	case !pane.Live():
		return nil, panes.ExitedError{Record: pane}
	case pane.Status.State == sidecar.Running && pane.Unreachable: // Otherwise its sidecar decides.
		return nil, fmt.Errorf(`it runs a plain program, not an agent; type into it with "berth send %s KEYS"`,
			pane.Pane)
	case request.Command && !c.IsPerson():
		return nil, api.Errorf(api.Denied, "only the person can run an agent's commands, which can widen its access")
	case len(request.Key) > longestKey:
		return nil, api.Errorf(api.Invalid, "the key has more than %d bytes", longestKey)
	}
	if err := sidecar.CheckPromptText(request.Text); err != nil {
		return nil, err
	}
	if pane.Unreachable {
		return []string{fmt.Sprintf("the host %s is unreachable, and the prompt waits for it", pane.Host)}, nil
	}
	timeout := answerTimeout
	if pane.Status.State == sidecar.Running { // Its sidecar first waits for a program that has just started to report.
		timeout = time.Minute
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	changes, err := e.Sidecar(pane.Pane).CheckPrompt(ctx, sidecar.Prompt{Text: request.Text, Command: request.Command})
	if _, refused := errors.AsType[*sidecar.Error](err); refused {
		return nil, err
	}
	return changes, nil
}

// store returns once the prompt is on the disk.
func (e Editor) store(ctx context.Context, c access.Caller, pane string, request api.Enqueue) (id string, _ error) {
	// A pane that is adopting a conversation is about to get that one's queue, in place of its own.
	handsOver := func(r *records.Record) bool { return r.Moving != nil && r.Moving.To == pane && !r.Moving.Beside }
	for _, source := range e.Panes.Where(handsOver) {
		if _, unlock, err := e.Panes.Lock(ctx, source.Pane); err == nil {
			unlock()
		}
	}
	if len(e.Panes.Where(handsOver)) > 0 {
		return "", errors.New("a handoff to it is unfinished; try again once its host is back")
	}
	created := time.Now().UTC()
	err := e.Panes.ChangeQueueOnceWritten(pane, func(r records.Record) (records.Queue, error) {
		q := r.Queue
		if err := checkRoom(r, request.Text); err != nil {
			return q, err
		}
		q.Added++
		id = promptID(q.Added)
		q.Prompts = append(slices.Clip(q.Prompts), records.Queued{
			ID: id, Text: request.Text, Command: request.Command, Created: created, By: c.Pane,
		})
		if request.Key != "" {
			latest := q.Calls[max(len(q.Calls)+1-mostPrompts, 0):]
			q.Calls = append(slices.Clip(latest), records.QueueCall{Key: request.Key, ID: id})
		}
		return q, nil
	})
	return id, err
}

func checkRoom(r records.Record, text string) error {
	size := len(text)
	for _, p := range r.Queue.Waiting() {
		size += len(p.Text)
	}
	switch {
	case !r.Live():
		return panes.ExitedError{Record: r}
	case r.Queue.Unreadable:
		return unreadable(r)
	case len(r.Queue.Waiting()) >= mostPrompts || size > mostBytes:
		return fmt.Errorf("a queue holds at most %d prompts and %d MiB", mostPrompts, mostBytes>>20)
	default:
		return nil
	}
}

// Change removes prompts, and pauses or resumes a queue.
func (e Editor) Change(
	ctx context.Context, c access.Caller, pane records.Record, change api.ChangeQueue,
) (api.Pane, error) {
	if change.Pause && change.Resume {
		return api.Pane{}, api.Errorf(api.Invalid, "a queue cannot be both paused and resumed")
	}
	if pane.Queue.IsSending() && (change.Clear || slices.Contains(change.Remove, pane.Queue.Prompts[0].ID)) {
		ctx, cancel := context.WithTimeout(ctx, sendingTimeout)
		defer cancel()
		_, _ = e.Panes.Await(ctx, pane.Pane, func(r records.Record) bool { return !r.Queue.IsSending() })
	}
	_, err := e.Panes.ChangeQueue(pane.Pane, func(r records.Record) (records.Queue, error) {
		return changed(c, r, change)
	})
	if err != nil {
		return api.Pane{}, err
	}
	return e.describe(ctx, c, pane.Pane), nil
}

// changed returns a pane's queue after a change.
func changed(c access.Caller, r records.Record, change api.ChangeQueue) (records.Queue, error) {
	q, ids := r.Queue, change.Remove
	switch {
	case q.Unreadable && change.Clear && c.IsPerson():
		q = records.Queue{}
	case q.Unreadable:
		return q, unreadable(r)
	case change.Clear:
		for _, p := range q.Waiting() {
			ids = append(ids, p.ID)
		}
	}
	q, err := without(q, ids)
	switch {
	case change.Pause && q.Paused != "" && len(q.Prompts) > 0: // berth's own reason may be a warning, so it stays.
	case change.Pause:
		q.Paused = records.PausedOnRequest
	case change.Resume && c.IsPerson() && len(q.Prompts) > 0 && q.Paused == lostGrant(q.Prompts[0]):
		q.Prompts, q.Paused = adopted(q.Prompts, q.Prompts[0].By), ""
	case change.Resume:
		q.Paused = ""
	}
	return q, err
}

// adopted returns the prompts with those of one sender made the person's own.
func adopted(prompts []records.Queued, by string) []records.Queued {
	prompts = slices.Clone(prompts)
	for i := range prompts {
		if prompts[i].By == by {
			prompts[i].By = ""
		}
	}
	return prompts
}

// without returns the queue without some of its waiting prompts.
func without(q records.Queue, ids []string) (records.Queue, error) {
	for _, id := range ids {
		switch i := slices.IndexFunc(q.Waiting(), func(p records.Queued) bool { return p.ID == id }); {
		case i < 0 && hasUsed(q, id):
			return q, api.Errorf(api.NotFound, "no prompt %q waits there; it has been sent or removed", id)
		case i < 0:
			return q, api.Errorf(api.NotFound, "it has had no prompt %.60q; an id looks like q2", id)
		case i == 0 && q.IsSending():
			return q, fmt.Errorf("%s is being sent; try again in a moment", id)
		}
	}
	q.Prompts = slices.DeleteFunc(slices.Clone(q.Prompts), func(p records.Queued) bool {
		return slices.Contains(ids, p.ID)
	})
	return q, nil
}

// hasUsed reports whether a queue has ever given a prompt that id.
func hasUsed(q records.Queue, id string) bool {
	number, err := strconv.Atoi(strings.TrimPrefix(id, "q"))
	return err == nil && id == promptID(number) && number >= 1 && number <= q.Added
}

func promptID(number int) string { return "q" + strconv.Itoa(number) }

// describe returns the pane once its sidecar knows that a prompt is to come. The queue then outlasts a crash unaided.
func (e Editor) describe(ctx context.Context, c access.Caller, pane string) api.Pane {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	now, _ := e.Panes.Await(ctx, pane, func(r records.Record) bool {
		return r.Status.ExpectsPrompt || !r.Queue.Runs() || !isAvailable(r)
	})
	return view.Pane(e.Panes, c, now)
}
