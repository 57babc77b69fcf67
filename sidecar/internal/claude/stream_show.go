package claude

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent"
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
	case tool == "ExitPlanMode", tool == "AskUserQuestion", string(input) == "{}":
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
