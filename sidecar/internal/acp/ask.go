package acp

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/form"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/sidecar/wait"
)

func (d *driver) Question() question.Question {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.requests.Question()
}

func (d *driver) Answer(_ context.Context, asked question.Question, reply question.Reply) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.requests.Answer(asked, reply)
}

func (d *driver) stopping() bool { return d.turn != nil && d.turn.stopping }

// await asks the person, and returns the response to the agent's request, whose context ends once that has
// been sent. The caller must hold mu, which is released meanwhile.
func await[R any](
	ctx context.Context, d *driver, r *agent.OpenRequest, response func([]question.Reply) R, cancelled R,
) R {
	if d.stopping() {
		return cancelled
	}
	responses := make(chan R, 1)
	r.Dismiss = func() { wait.Offer(responses, cancelled) }
	r.Respond = func(replies []question.Reply) {
		responses <- response(replies)
		if replies[len(replies)-1].EndsTurn() {
			// The agent must hear of the denial first, or the model would not.
			context.AfterFunc(ctx, d.stopTurn())
			d.requests.Dismiss()
		}
	}
	d.requests.Add(r)
	defer d.requests.Withdraw(func(other *agent.OpenRequest) bool { return other == r })
	d.mu.Unlock()
	defer d.mu.Lock()
	select {
	case response := <-responses:
		return response
	case <-ctx.Done():
		return cancelled
	}
}

// An elicitation has the questions of the model, or of an MCP server.
type elicitation struct {
	Message, URL string
	// RequestedSchema is left raw, because the order of its fields matters.
	RequestedSchema json.RawMessage
}

func (d *driver) askForm(ctx context.Context, request elicitation) form.Result {
	f, err := form.Parse(strings.TrimSpace(request.Message+" "+request.URL), request.RequestedSchema)
	if err != nil {
		d.View.Note(err.Error())
		return form.Cancelled
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.turn == nil { // An answer would start a turn that berth knows nothing of.
		return form.Cancelled
	}
	d.flush()
	return await(ctx, d, &agent.OpenRequest{Questions: f.Questions(), Check: f.Check}, f.Result, form.Cancelled)
}

// askPermission asks about a tool call, unless that needs no asking.
func (d *driver) askPermission(ctx context.Context, r sdk.RequestPermissionRequest) sdk.RequestPermissionResponse {
	d.mu.Lock()
	defer d.mu.Unlock()
	id := r.ToolCall.ToolCallId
	if d.AsksLate && slices.ContainsFunc(d.calls, func(c *call) bool { return c.id == id && c.hasEnded() }) {
		return cancelledPermission
	}
	c := d.askedCall(r.ToolCall)
	q := c.question(d.Dir)
	if d.Describe != nil {
		d.Describe(&q, r)
	}
	q.Truncated = q.Truncated || slices.Contains(d.shortened, c.id)
	// An option that only repeats the one before is no other answer.
	offered := options(slices.CompactFunc(r.Options,
		func(a, b sdk.PermissionOption) bool { return a.Kind == b.Kind && a.Name == b.Name }))
	q.Options = offered.shown()
	once, unclear := q.Resolve(question.Answer{Allow: true})
	if unclear == nil && d.approved(c, r) && !d.stopping() {
		return offered.response(once)
	}
	asking := &agent.OpenRequest{
		ID: string(id), Questions: []question.Question{q}, Summary: "approve " + c.subject(d.Dir),
	}
	return await(ctx, d, asking, func(replies []question.Reply) sdk.RequestPermissionResponse {
		for _, pick := range replies[0].Picks {
			d.noteAllowed(c, q.Options[pick].Kind)
		}
		return offered.response(replies[0])
	}, cancelledPermission)
}

// askedCall returns the call that a request for permission is about.
func (d *driver) askedCall(about sdk.ToolCallUpdate) *call {
	isKnown := slices.ContainsFunc(d.calls, func(c *call) bool { return c.id == about.ToolCallId })
	if d.AsksApart && !isKnown { // As one of the turn's calls, it would never end.
		c := &call{id: about.ToolCallId, asked: true}
		c.take(about, d.Dir)
		d.flush()
		return c
	}
	if title, _ := about.Title.Value(); isKnown && json.Valid([]byte(title)) {
		about.Title = sdk.Patch[string]{} // Qwen Code gives only an MCP call's input, where it had named the tool.
	}
	c := d.merge(about)
	c.asked = true
	d.recorder.called(c)
	d.showCall(c)
	return c
}

// dropQuestionAbout takes back the question about a call that has ended without its answer.
func (d *driver) dropQuestionAbout(c *call) {
	if d.AsksLate && c.hasEnded() {
		d.requests.DismissSome(func(r *agent.OpenRequest) bool { return r.ID == string(c.id) })
	}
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
