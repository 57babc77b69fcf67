package acp

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

// A question is a tool call that waits for permission.
type question struct {
	// text is what the pane reports. The view adds the preview.
	text, preview string
	allow, deny   sdk.RequestPermissionOutcome
	// choices is set in place of allow, if no single option allows only this once.
	choices []sdk.PermissionOption
	answer  chan sdk.RequestPermissionOutcome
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
	q.deny = sdk.NewRequestPermissionOutcomeCancelled()
	if denials := ofKind(request, sdk.PermissionOptionKindRejectOnce); len(denials) > 0 {
		q.deny = sdk.NewRequestPermissionOutcomeSelected(denials[0].OptionId)
	}
	allowances := ofKind(request, sdk.PermissionOptionKindAllowOnce)
	once := len(allowances) == 1 && !widens(allowances[0].Name)
	if once {
		q.allow = sdk.NewRequestPermissionOutcomeSelected(allowances[0].OptionId)
	} else {
		q.choices = request.Options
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

// ofKind returns the options of a kind, less those that only repeat the one before.
func ofKind(request sdk.RequestPermissionRequest, kind sdk.PermissionOptionKind) []sdk.PermissionOption {
	options := slices.DeleteFunc(slices.Clone(request.Options), func(o sdk.PermissionOption) bool { return o.Kind != kind })
	return slices.CompactFunc(options, func(a, b sdk.PermissionOption) bool { return a.Name == b.Name })
}

// widens reports whether a label promises more than this once, whatever its kind says.
func widens(label string) bool {
	more := regexp.MustCompile(`(?i)\b(always|auto(matically)?|bypass|yolo|session|remember|don.t ask|clear context|(accept|allow) all)\b`)
	return more.MatchString(label)
}

// labels returns those of the choices.
func (q *question) labels() (labels []string) {
	for _, option := range q.choices {
		labels = append(labels, option.Name)
	}
	return labels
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
	q := d.questions[0]
	d.View.Ask(q.text+q.preview, q.labels()...)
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
	if allow && q.allow.Selected == nil {
		return agent.Unclear(q.labels())
	}
	if allow {
		if d.turn != nil {
			d.turn.allowed = true
		}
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

// Choose implements [agent.Chooser].
func (d *driver) Choose(option int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.questions) > 0 && option < len(d.questions[0].choices) {
		q := d.questions[0]
		q.answer <- sdk.NewRequestPermissionOutcomeSelected(q.choices[option].OptionId)
		d.withdraw(q)
	}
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
