package claude

import (
	"cmp"
	"encoding/json"
	"strings"
)

// longestFailure is how many characters of a failed call's result are shown.
const longestFailure = 200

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

// subjectOf returns what a call acts on. For a tool that it does not know that
// is the whole input: any part of it may decide whether the call is safe.
func subjectOf(tool string, input json.RawMessage) string {
	var in struct {
		Command     string `json:"command"`
		File        string `json:"file_path"`
		Notebook    string `json:"notebook_path"`
		Pattern     string `json:"pattern"`
		Path        string `json:"path"`
		URL         string `json:"url"`
		Query       string `json:"query"`
		Description string `json:"description"`
	}
	_ = json.Unmarshal(input, &in) // What is unreadable is shown whole.
	subject := ""
	switch tool {
	case "Bash":
		subject = in.Command
	case "Read", "Write", "Edit":
		subject = in.File
	case "NotebookEdit":
		subject = in.Notebook
	case "Glob", "Grep":
		subject = strings.TrimSpace(in.Pattern + " " + in.Path)
	case "WebFetch":
		subject = in.URL
	case "WebSearch", "ToolSearch":
		subject = in.Query
	case "Agent":
		subject = in.Description
	case "ExitPlanMode":
		return ""
	}
	if string(input) == "{}" {
		return ""
	}
	return cmp.Or(subject, string(input))
}

// failureOf returns the start of a failed call's result, on one line.
func failureOf(result block) string {
	var words []string
	for _, b := range result.Content {
		text := strings.TrimSuffix(strings.TrimPrefix(b.Text, "<tool_use_error>"), "</tool_use_error>")
		words = append(words, strings.Fields(text)...)
	}
	text := []rune(cmp.Or(strings.Join(words, " "), "The call failed"))
	if len(text) > longestFailure {
		return string(text[:longestFailure]) + "…"
	}
	return string(text)
}
