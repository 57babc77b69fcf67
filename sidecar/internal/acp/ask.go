package acp

import (
	"context"
	"errors"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/launchspec"
)

// A question is a tool call that waits for permission.
type question struct {
	// text is what the pane reports. The view adds the preview.
	text, preview string
	allow, deny   sdk.RequestPermissionOutcome
	answer        chan sdk.RequestPermissionOutcome
	// request ends once the answer has been sent.
	request context.Context
}

// asked returns the answer to a request for permission, once there is one.
func (d *driver) asked(ctx context.Context, request sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	q := &question{answer: make(chan sdk.RequestPermissionOutcome, 1), request: ctx}
	d.put(q, request)
	select {
	case outcome := <-q.answer:
		return outcome
	case <-ctx.Done():
		d.mu.Lock()
		defer d.mu.Unlock()
		d.withdraw(q)
		return sdk.NewRequestPermissionOutcomeCancelled()
	}
}

// put answers at once what needs no person, and queues the rest.
func (d *driver) put(q *question, request sdk.RequestPermissionRequest) {
	d.mu.Lock()
	defer d.mu.Unlock()
	c := d.merge(request.ToolCall)
	c.asked = true
	d.memory.called(c)
	d.showCall(c)
	q.text, q.preview = "approve "+c.subject(d.Dir), c.preview(d.Dir)
	// Nothing is refused for good: the turn's cancellation does that for this once.
	q.deny, _ = choose(request, sdk.PermissionOptionKindRejectOnce)
	var once, always bool
	if q.allow, once = choose(request, sdk.PermissionOptionKindAllowOnce); !once {
		if q.allow, always = choose(request, sdk.PermissionOptionKindAllowAlways); always {
			q.text += " (from now on: the agent offers no less)"
		}
	}
	switch {
	case d.turn != nil && d.turn.stopping:
		q.answer <- sdk.NewRequestPermissionOutcomeCancelled()
	case once && d.approved(c, request):
		q.answer <- q.allow
	default:
		if d.questions = append(d.questions, q); len(d.questions) == 1 {
			d.putFirst()
		}
	}
}

// choose picks the first option of a kind. Without one it cancels the request.
func choose(request sdk.RequestPermissionRequest, kind sdk.PermissionOptionKind) (_ sdk.RequestPermissionOutcome, offered bool) {
	for _, option := range request.Options {
		if option.Kind == kind {
			return sdk.NewRequestPermissionOutcomeSelected(option.OptionId), true
		}
	}
	return sdk.NewRequestPermissionOutcomeCancelled(), false
}

// approved reports whether the call is of one of berth's tools that needs no
// asking. It never goes by the title, which the model may have written.
func (d *driver) approved(c *call, request sdk.RequestPermissionRequest) bool {
	tool, ours := strings.CutPrefix(c.name, "mcp__"+launchspec.ServerName+"__")
	if !ours && d.mcpTool != nil {
		var server string
		server, tool = d.mcpTool(c, request)
		ours = server == launchspec.ServerName
	}
	return ours && slices.Contains(d.Approved, tool)
}

func (d *driver) putFirst() {
	d.View.Ask(d.questions[0].text + d.questions[0].preview)
	d.publish()
}

// Answer implements [agent.Driver]. It allows only this once, and a denial ends
// the turn, as in the other lanes.
func (d *driver) Answer(_ context.Context, allow bool) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.questions) == 0 {
		return errors.New("the agent asks nothing")
	}
	q := d.questions[0]
	if allow {
		q.answer <- q.allow
		d.withdraw(q)
		return nil
	}
	// The agent must hear of the denial first, or the model would not.
	context.AfterFunc(q.request, d.stopTurn())
	q.answer <- q.deny
	d.dismiss()
	return nil
}

// withdraw removes a question, and puts the next one if that was the first.
func (d *driver) withdraw(q *question) {
	i := slices.Index(d.questions, q)
	if i < 0 {
		return
	}
	left := slices.Delete(d.questions, i, i+1)
	if i == 0 {
		// The state leaves blocked even so, or two equal questions would look like one.
		d.questions = nil
		d.View.Ask("")
		d.publish()
	}
	if d.questions = left; i == 0 && len(left) > 0 {
		d.putFirst()
	}
}

// dismiss cancels every question that has no answer.
func (d *driver) dismiss() {
	for _, q := range slices.Backward(slices.Clone(d.questions)) {
		select {
		case q.answer <- sdk.NewRequestPermissionOutcomeCancelled():
		default:
		}
		d.withdraw(q)
	}
}
