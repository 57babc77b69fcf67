package gemini

import (
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/question"
)

// describeOverACP is [acp.Connector.Describe]. Gemini sends no call's input: a command, and
// the file that has a plan, are in the title. The model can choose the title of an MCP call.
func describeOverACP(q *question.Question, request sdk.RequestPermissionRequest) {
	title, _ := request.ToolCall.Title.Value()
	kind, _ := request.ToolCall.Kind.Value()
	planFile, isPlan := strings.CutPrefix(title, "Requesting plan approval for: ")
	switch server, tool := mcpTool(request, nil); {
	case server != "":
		q.Text = "approve " + tool + " of " + server
		q.Truncated = strings.Contains(q.Detail, "[Payload omitted") || strings.HasSuffix(q.Detail, "...")
		q.Detail = strings.TrimSpace(title + "\n" + q.Detail)
	case kind == sdk.ToolKindExecute:
		q.Text, q.Command = "approve a command", title
	case kind == sdk.ToolKindOther && isPlan:
		q.Type, q.Text, q.Plan = question.Plan, "approve the plan", string(configfile.Read(planFile))
		q.Truncated = q.Plan == ""
	}
}
