package claude

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/question"
)

// largestCompared is the size of the largest file that a question's diff is made from.
const largestCompared = 16 << 20

// questionOfCall returns what an approval of a tool call is for, without the options. For a tool
// that it does not know that is the whole input: any part of it may decide whether the call is safe.
func questionOfCall(tool string, input jsonl.Value) question.Question {
	q := question.Question{Type: question.Permission, Text: "approve " + tool}
	switch tool {
	case "Bash":
		q.Command = input.Get("command").Text()
		if input.Get("dangerouslyDisableSandbox").Bool() {
			q.Detail = "It would run outside the sandbox."
		}
	case "ExitPlanMode":
		q.Type, q.Text, q.Plan = question.Plan, "approve the plan", input.Get("plan").Text()
	case "Write", "Edit":
		path := input.Get("file_path").Text()
		q.Text, q.Truncated = q.Text+": "+path, jsonl.Size(path) > largestCompared
		before, after := "", input.Get("content").Text()
		if !q.Truncated {
			before = string(configfile.Read(path))
		}
		if tool == "Edit" {
			before, after = edited(before, input)
		}
		q.Diff = agent.UnifiedDiff(path, before, after)
	case "NotebookEdit":
		path := input.Get("notebook_path").Text()
		q.Text = q.Text + ": " + path
		if before, found := replacedCell(path, input); found {
			after := input.Get("new_source").Text()
			if input.Get("edit_mode").Is("delete") {
				after = ""
			}
			q.Diff = agent.UnifiedDiff(path, before, after)
		}
		q.Detail = agent.InputText(input)
	default:
		q.Detail = agent.InputText(input)
	}
	return q
}

// describeOverACP is [acp.Connector.Describe]. The connector's own diff does not show what a Write replaces.
func describeOverACP(q *question.Question, request sdk.RequestPermissionRequest) {
	tool, _ := request.ToolCall.Name.Value()
	input, _ := request.ToolCall.RawInput.Value()
	if own := questionOfCall(tool, jsonl.Value(input)); own.Diff != "" {
		*q = own
	}
}

// edited returns a file's text before and after an edit, or only the edit's own two
// texts if Claude has matched the old one more loosely than this does.
func edited(text string, edit jsonl.Value) (before, after string) {
	old, replacement := edit.Get("old_string").Text(), edit.Get("new_string").Text()
	switch text := strings.ReplaceAll(text, "\r\n", "\n"); {
	case old == "" || !strings.Contains(text, old):
		return old, replacement
	case edit.Get("replace_all").Bool():
		return text, strings.ReplaceAll(text, old, replacement)
	default:
		return text, strings.Replace(text, old, replacement, 1)
	}
}

// replacedCell returns the source of the cell that an edit of a notebook replaces or deletes.
func replacedCell(path string, edit jsonl.Value) (source string, found bool) {
	if edit.Get("edit_mode").Is("insert") {
		return "", true
	}
	var notebook struct{ Cells []struct{ ID, Source any } }
	if jsonl.Size(path) <= largestCompared {
		decode(configfile.Read(path), &notebook)
	}
	id := edit.Get("cell_id").Text()
	at := slices.IndexFunc(notebook.Cells, func(cell struct{ ID, Source any }) bool { return cell.ID == id })
	if number, err := strconv.Atoi(strings.TrimPrefix(id, "cell-")); at < 0 && err == nil {
		at = number
	}
	if at < 0 || at >= len(notebook.Cells) {
		return "", false
	}
	lines, _ := notebook.Cells[at].Source.([]any) // A source is one string, or a list of its lines.
	if text, whole := notebook.Cells[at].Source.(string); whole {
		return text, true
	}
	return fmt.Sprint(lines...), true
}
