package claude

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// longestPreview is how many lines of a file's old or new text a question shows.
const longestPreview = 20

// A question is a tool call that waits for permission.
type question struct {
	id string
	// text is what the pane reports. The view adds the preview.
	text, preview string
	fromSubagent  bool
	tool          string
}

// allowance allows the call and no more. Left to itself, Claude would go from a plan
// back to the mode that it had before, which may be one that asks nothing.
func (q question) allowance() decision {
	if q.tool != "ExitPlanMode" {
		return decision{Behavior: "allow"}
	}
	return decision{Behavior: "allow", Permissions: json.RawMessage(`[{"type":"setMode","mode":"default","destination":"session"}]`)}
}

// asked takes a control request. Claude waits for ever for the reply to each.
func (s *stream) asked(id string, r request) {
	switch {
	case r.Subtype != "can_use_tool":
		s.outbox.refuse(id, fmt.Sprintf("berth does not support the control request %q", r.Subtype))
	case r.Tool == "AskUserQuestion":
		// Its form takes more than yes or no.
		s.outbox.decide(id, decision{Behavior: "deny", Message: "This chat shows no forms. Ask in plain text, and end your turn."})
	default:
		text := "approve " + r.Tool
		if subject := subjectOf(r.Tool, r.Input); subject != "" {
			text += ": " + subject
		}
		s.questions = append(s.questions, question{id, text, previewOf(r.Tool, r.Input), r.Subagent != "", r.Tool})
		if len(s.questions) == 1 {
			s.putQuestion()
		}
	}
}

func (s *stream) putQuestion() {
	s.view.Ask(s.questions[0].text + s.questions[0].preview)
	s.publish()
}

// withdraw removes questions, and puts the next one if the first has gone.
func (s *stream) withdraw(gone func(question) bool) {
	if len(s.questions) == 0 {
		return
	}
	firstGone := gone(s.questions[0])
	left := slices.DeleteFunc(slices.Clone(s.questions), gone)
	if !firstGone {
		s.questions = left
		return
	}
	// The state leaves blocked even so, or two equal questions would look like one.
	s.questions = nil
	s.view.Ask("")
	s.publish()
	if s.questions = left; len(left) > 0 {
		s.putQuestion()
	}
}

// previewOf returns what an approval would write or agree to, as lines that
// each start with a newline.
func previewOf(tool string, input json.RawMessage) string {
	var in struct {
		Old     string `json:"old_string"`
		New     string `json:"new_string"`
		Content string `json:"content"`
		Plan    string `json:"plan"`
	}
	_ = json.Unmarshal(input, &in) // What is unreadable has no preview.
	switch tool {
	case "Edit":
		return excerpt("- ", in.Old) + excerpt("+ ", in.New)
	case "Write":
		return excerpt("+ ", in.Content)
	case "ExitPlanMode":
		return "\n" + in.Plan
	default:
		return ""
	}
}

func excerpt(mark, text string) string {
	lines := slices.Collect(strings.Lines(text))
	var shown strings.Builder
	for _, line := range lines[:min(len(lines), longestPreview)] {
		shown.WriteString("\n" + mark + strings.TrimRight(line, "\r\n"))
	}
	if len(lines) > longestPreview {
		fmt.Fprintf(&shown, "\n%s… %d lines in all", mark, len(lines))
	}
	return shown.String()
}
