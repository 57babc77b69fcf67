// Package form turns the JSON schema of an elicitation, in MCP or in ACP, into a series of
// questions, and their replies into its result.
package form

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/question"
)

// A Form has one question for each field. Without fields it asks only whether to accept its message.
type Form struct {
	message string
	fields  []field
}

// A Result is the answer to an elicitation.
type Result struct {
	Action  string         `json:"action,omitempty"`
	Content map[string]any `json:"content,omitzero"`
}

// Declined is the result of a form that the person has refused, and Cancelled that of one without any answer.
var (
	Declined  = Result{Action: "decline"}
	Cancelled = Result{Action: "cancel"}
)

// Parse reads a schema, whose fields are asked in its own order. Its error is a note for the person.
func Parse(message string, schema json.RawMessage) (Form, error) {
	var required []string
	_ = json.Unmarshal(jsonl.Value(schema).Get("required"), &required) // The list may be missing.
	form := Form{message: message}
	for key, property := range jsonl.Value(schema).Get("properties").Members() {
		name := jsonl.Value(`"` + string(key) + `"`).Text()
		f := field{name: name, required: slices.Contains(required, name)}
		readable := json.Unmarshal(property, &f) == nil && f.askable()
		switch last := len(form.fields) - 1; {
		case !readable && f.required:
			return Form{}, fmt.Errorf("%s (That was cancelled, because berth cannot ask for its field %q.)",
				message, f.name)
		case !readable:
		case last >= 0 && f.isOwnAnswerTo(form.fields[last]):
			form.fields[last].ownAnswer = f.name
		default:
			form.fields = append(form.fields, f)
		}
	}
	return form, nil
}

// Questions returns at least one question.
func (form Form) Questions() (questions []question.Question) {
	if len(form.fields) == 0 {
		return []question.Question{{Type: question.Form, Text: form.message, Options: []question.Option{
			{Label: "Accept", Kind: question.Once}, {Label: "Decline", Kind: question.Deny},
		}}}
	}
	for _, f := range form.fields {
		q := question.Question{
			Type: question.Form, Multiple: f.Type == "array", Optional: !f.required || f.Default != nil,
			FreeText: len(f.choices()) == 0 || f.ownAnswer != "",
		}
		q.Text, q.Detail = f.words(form.message)
		for _, c := range f.choices() {
			about := strings.TrimSpace(c.Description + "\n" + c.Meta.Claude.Preview)
			q.Options = append(q.Options, question.Option{Label: c.label(), Kind: question.Choice, Description: about})
		}
		questions = append(questions, q)
	}
	return questions
}

// words returns the text of the field's question, and what else the person needs to know.
func (f field) words(message string) (text, detail string) {
	switch {
	case f.Meta.Codex != nil: // Codex and Claude each have their own place for a model's question.
		return f.Title, ""
	case f.ownAnswer != "":
		return cmp.Or(f.Description, message), ""
	}
	lines := []string{f.Description}
	if rule := f.rule(); rule != "" {
		lines = append(lines, "It takes "+rule+".")
	}
	if f.Default != nil {
		lines = append(lines, fmt.Sprintf("If you skip it, it is %s.", f.Default))
	}
	return fmt.Sprintf("%s (%s)", message, cmp.Or(f.Title, f.name)), strings.TrimSpace(strings.Join(lines, "\n"))
}

// Check returns why a reply does not fit the question with that index, or nil.
func (form Form) Check(index int, reply question.Reply) error {
	if len(form.fields) == 0 {
		return nil
	}
	f := form.fields[index]
	if _, fits := f.value(reply); !fits {
		return fmt.Errorf("%q takes %s", cmp.Or(f.Title, f.name), f.rule())
	}
	return nil
}

// Result returns what the replies come to. Each must have passed [Form.Check], or be a denial, which is the last.
func (form Form) Result(replies []question.Reply) Result {
	if replies[len(replies)-1].Deny {
		return Declined
	}
	content := map[string]any{}
	for i, f := range form.fields {
		if value, _ := f.value(replies[i]); value != nil {
			content[f.name] = value
		}
		if f.ownAnswer != "" && replies[i].Text != "" {
			content[f.ownAnswer] = replies[i].Text
		}
	}
	return Result{Action: "accept", Content: content}
}
