package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/question"
)

// show puts the main conversation's messages in the view. A subagent's are the
// inside of one tool call.
func (s *stream) show(f frame) {
	if f.ParentCall != "" {
		return
	}
	switch {
	case f.Event.Type == "message_start":
		s.streamed = f.Event.Message.ID
	case f.Event.Delta.Text != "":
		s.view.Text(f.Event.Delta.Text)
	}
	for _, b := range f.Message.Content {
		switch {
		case b.Type == "tool_use":
			s.view.Tool(b.Tool, subjectOf(b.Tool, b.Input))
		case b.Type == "tool_result" && b.IsError && (s.turn == nil || !s.turn.stopping):
			s.view.Note(failureOf(b))
		case b.Type == "text" && f.Type == "assistant" && !f.APIError: // The result repeats an error.
			// Claude falls back to a request that does not stream.
			if f.Message.ID != "" && f.Message.ID != s.streamed {
				s.view.Text(b.Text)
			}
			if !strings.HasSuffix(b.Text, "\n") {
				s.view.Text("\n")
			}
		}
	}
}

// subjectFields has the field of each tool's input that tells what a call acts on.
var subjectFields = map[string]string{
	"Bash": "command", "Read": "file_path", "Write": "file_path", "Edit": "file_path", "NotebookEdit": "notebook_path",
	"WebFetch": "url", "WebSearch": "query", "ToolSearch": "query", "Agent": "description",
}

// subjectOf returns what a call acts on. For a tool that it does not know that
// is the whole input: any part of it may decide whether the call is safe.
func subjectOf(tool string, input json.RawMessage) string {
	switch fields := textFields(input); {
	case tool == "ExitPlanMode", string(input) == "{}":
		return ""
	case tool == "Glob", tool == "Grep":
		return cmp.Or(strings.TrimSpace(fields["pattern"]+" "+fields["path"]), string(input))
	case subjectFields[tool] != "":
		return cmp.Or(fields[subjectFields[tool]], string(input))
	default:
		return string(input)
	}
}

func textFields(input json.RawMessage) (fields map[string]string) {
	_ = json.Unmarshal(input, &fields) // A field of another type stays empty, and the rest is read.
	return fields
}

// failureOf returns the start of a failed call's result, on one line.
func failureOf(result block) string {
	var words []string
	for _, b := range result.Content {
		text := strings.TrimSuffix(strings.TrimPrefix(b.Text, "<tool_use_error>"), "</tool_use_error>")
		words = append(words, text)
	}
	return agent.FailureLine(strings.Join(words, " "))
}

// longestPreview is how many lines of a file's old or new text a question shows.
const longestPreview = 20

// An ask is a tool call that waits for permission, or an MCP server that waits for a yes.
type ask struct {
	id string
	// text is what the pane reports. The view adds the preview.
	text, preview string
	fromSubagent  bool
	// tool is "" for an MCP server's own question.
	tool string
}

func (q ask) whole() question.Question {
	return question.Question{
		Type: question.Permission, Key: q.id, Text: q.text, Detail: strings.TrimPrefix(q.preview, "\n"),
		Options: []question.Option{{Label: "Yes", Kind: question.Once}},
	}
}

// allowance allows the call and no more. Left to itself, Claude would go from a plan
// back to the mode that it had before, which may be one that asks nothing.
func (q ask) allowance() decision {
	if q.tool == "" {
		return decision{Action: "accept", Content: json.RawMessage("{}")}
	}
	allow := decision{Behavior: "allow"}
	if q.tool == "ExitPlanMode" {
		allow.Permissions = json.RawMessage(`[{"type":"setMode","mode":"default","destination":"session"}]`)
	}
	return allow
}

// denial turns the question down. For a tool call it also ends the turn.
func (q ask) denial() decision {
	if q.tool == "" {
		return decision{Action: "decline"}
	}
	return decision{Behavior: "deny", Message: "The user rejected this tool use.", Interrupt: true}
}

// asked handles a control request. Each needs a reply, since Claude waits for one without a timeout.
func (s *stream) asked(id string, r request) {
	switch {
	case r.Subtype == "elicitation" && len(r.Form.Fields) == 0:
		s.questions.Add(ask{id: id, text: strings.TrimSpace(r.Server + " asks: " + r.Message + " " + r.URL)})
	case r.Subtype == "elicitation":
		s.view.Note(fmt.Sprintf(`%s asks: %s (This chat shows no forms, so that was cancelled. `+
			`The terminal lane shows them.)`, r.Server, r.Message))
		s.outbox.decide(id, decision{Action: "cancel"})
	case r.Subtype != "can_use_tool":
		s.outbox.refuse(id, fmt.Sprintf("berth does not support the control request %q", r.Subtype))
	case r.Tool == "AskUserQuestion":
		// Its form takes more than yes or no.
		s.outbox.decide(id,
			decision{Behavior: "deny", Message: "This chat shows no forms. Ask in plain text, and end your turn."})
	default:
		text := "approve " + r.Tool
		if subject := subjectOf(r.Tool, r.Input); subject != "" {
			text += ": " + subject
		}
		s.questions.Add(ask{id, text, previewOf(r.Tool, r.Input), r.Subagent != "", r.Tool})
	}
}

func (s *stream) showQuestion() {
	if open := s.questions.Open; len(open) > 0 {
		s.view.Ask(open[0].whole())
	} else {
		s.view.Withdraw()
	}
	s.publish()
}

// previewOf returns what an approval would write or agree to, as lines that
// each start with a newline.
func previewOf(tool string, input json.RawMessage) string {
	switch fields := textFields(input); tool {
	case "Edit":
		return agent.Preview("- ", fields["old_string"], longestPreview) +
			agent.Preview("+ ", fields["new_string"], longestPreview)
	case "Write":
		return agent.Preview("+ ", fields["content"], longestPreview)
	case "ExitPlanMode":
		return "\n" + fields["plan"]
	default:
		return ""
	}
}
