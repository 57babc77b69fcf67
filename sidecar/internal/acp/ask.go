package acp

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/sidecar/wait"
)

// A pending is a tool call that waits for permission.
type pending struct {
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
	q := &pending{answer: make(chan sdk.RequestPermissionOutcome, 1), request: ctx}
	d.enqueue(q, request)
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

// enqueue answers a request at once if the person need not be asked, and otherwise queues it.
func (d *driver) enqueue(q *pending, request sdk.RequestPermissionRequest) {
	d.mu.Lock()
	defer d.mu.Unlock()
	c := d.merge(request.ToolCall)
	c.asked = true
	d.recorder.called(c)
	d.showCall(c)
	q.text, q.preview = "approve "+c.subject(d.Dir), c.preview(d.Dir)
	// An option that denies for good is never used. Cancelling the turn denies only this once.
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
		d.questions.Add(q)
	}
}

// ofKind returns the options of a kind, less those that only repeat the one before.
func ofKind(request sdk.RequestPermissionRequest, kind sdk.PermissionOptionKind) []sdk.PermissionOption {
	options := slices.DeleteFunc(slices.Clone(request.Options),
		func(o sdk.PermissionOption) bool { return o.Kind != kind })
	return slices.CompactFunc(options, func(a, b sdk.PermissionOption) bool { return a.Name == b.Name })
}

// widens reports whether a label promises more than this once, whatever its kind says.
func widens(label string) bool {
	more := regexp.MustCompile(
		`(?i)\b(always|auto(matically)?|bypass|yolo|session|remember|don.t ask|clear context|(accept|allow) all)\b`)
	return more.MatchString(label)
}

func (q *pending) whole() question.Question {
	whole := question.Question{
		Type: question.Permission, Key: fmt.Sprintf("%p", q), Text: q.text, Detail: strings.TrimPrefix(q.preview, "\n"),
	}
	for _, option := range q.choices {
		whole.Options = append(whole.Options, question.Option{Label: option.Name, Kind: question.Choice})
	}
	if q.allow.Selected != nil {
		whole.Options = []question.Option{{Label: "Yes", Kind: question.Once}}
	}
	return whole
}

func (d *driver) Question() question.Question {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.questions.Open) == 0 {
		return question.Question{}
	}
	return d.questions.Open[0].whole()
}

// approved reports whether the call is of one of berth's tools that needs no
// asking. It never goes by the title, which the model may have written.
func (d *driver) approved(c *call, request sdk.RequestPermissionRequest) bool {
	tool, ours := strings.CutPrefix(c.name, "mcp__"+launchspec.ServerName+"__")
	if !ours && d.MCPTool != nil {
		var server string
		server, tool = d.MCPTool(request, c.input)
		ours = server == launchspec.ServerName
	}
	return ours && slices.Contains(d.Approved, tool)
}

func (d *driver) showQuestion() {
	if open := d.questions.Open; len(open) > 0 {
		d.View.Ask(open[0].whole())
	} else {
		d.View.Withdraw()
	}
	d.publish()
}

// Answer implements [agent.Controls]. It allows only this once, and a denial ends
// the turn, as in the other lanes.
func (d *driver) Answer(_ context.Context, asked question.Question, reply question.Reply) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(d.questions.Open) == 0 || !d.questions.Open[0].whole().Same(asked) {
		return question.ErrChanged
	}
	q := d.questions.Open[0]
	if !reply.Deny && q.allow.Selected == nil {
		q.answer <- sdk.NewRequestPermissionOutcomeSelected(q.choices[reply.Picks[0]].OptionId)
		d.withdraw(q)
		return nil
	}
	if !reply.Deny {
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

func (d *driver) withdraw(q *pending) {
	d.questions.Withdraw(func(other *pending) bool { return other == q })
}

// dismiss cancels every question that has no answer.
func (d *driver) dismiss() {
	for _, q := range slices.Backward(slices.Clone(d.questions.Open)) {
		wait.Offer(q.answer, sdk.NewRequestPermissionOutcomeCancelled())
		d.withdraw(q)
	}
}
