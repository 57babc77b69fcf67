// Package question has what a blocked agent asks, and how a person answers it. It knows no agent and no lane.
package question

import (
	"fmt"
	"strings"
)

// A Type says what a question is about.
type Type string

// The types of question.
const (
	// Permission asks whether a tool may be called.
	Permission Type = "permission"
	// Plan asks whether to carry a plan out.
	Plan Type = "plan"
	// Form is a question of the model's, or of an MCP server's.
	Form Type = "form"
	// Trust asks whether to trust a folder.
	Trust Type = "trust"
	// Dialog is any other question of the agent's own, such as one at its start.
	Dialog Type = "dialog"
)

// A Kind says what picking an option does.
type Kind string

// The kinds of option.
const (
	// Once allows what is asked, and nothing more.
	Once Kind = "once"
	// Always also allows something later: it saves a rule, or widens the permission mode.
	Always Kind = "always"
	// Deny refuses what is asked.
	Deny Kind = "deny"
	// Choice is any other option, including every one that a model has written or that berth does not know.
	Choice Kind = "choice"
)

// An Option is one answer that the agent offers.
type Option struct {
	Label       string `json:"label"`
	Kind        Kind   `json:"kind"`
	Description string `json:"description,omitempty"`
	// Drastic keeps the word "always" from picking an option that goes far beyond what is asked, such as one
	// that stops all questions or clears the context. Its number or its label still picks it.
	Drastic bool `json:"drastic,omitempty"`
}

// A Question is all that a blocked agent asks. Its texts are the agent's, so they may hold control characters.
type Question struct {
	// ID names this asking of the question. The pane sets it.
	ID   string `json:"id,omitempty"`
	Type Type   `json:"type"`
	Text string `json:"question"`
	// Command is the shell command that would run, Diff the unified diff of what would be written, and Plan the
	// Markdown of a plan. Detail has whatever else the answer depends on, such as another tool's input.
	Command string `json:"command,omitempty"`
	Diff    string `json:"diff,omitempty"`
	Plan    string `json:"plan,omitempty"`
	Detail  string `json:"detail,omitempty"`
	// Truncated is set if the texts above are not whole.
	Truncated bool `json:"truncated,omitempty"`

	Options []Option `json:"options"`
	// Multiple is set if several options may be picked, and FreeText if the person's own words are an answer.
	Multiple bool `json:"multiple,omitempty"`
	FreeText bool `json:"free_text,omitempty"`
	// Optional is set if the word "skip" leaves this part of a form without an answer.
	Optional bool `json:"optional,omitempty"`

	// A form with several questions asks them one at a time. Part counts from 1, and Later has those still to come.
	Part  int        `json:"part,omitempty"`
	Parts int        `json:"parts,omitempty"`
	Later []Question `json:"later,omitempty"`

	// Key tells two questions with the same words apart, as the id of a request or of a tool call does.
	Key string `json:"-"`
	// Unanswerable is set if the program says only that it asks, so that no options are to come.
	Unanswerable bool `json:"unanswerable,omitempty"`
	// TakesReason is set if the driver can hand the agent the reason for a denial within the turn. Otherwise the
	// pane denies without one, and gives the reason as the next prompt.
	TakesReason bool `json:"-"`
}

// Answerable reports whether there is any answer to give but "deny".
func (q Question) Answerable() bool { return len(q.Options) > 0 || q.FreeText }

// Heading returns the text, after its place in a form of several questions.
func (q Question) Heading() string {
	if q.Parts > 1 {
		return fmt.Sprintf("(%d of %d) %s", q.Part, q.Parts, q.Text)
	}
	return q.Text
}

// Labels returns the labels of the options.
func (q Question) Labels() (labels []string) {
	for _, option := range q.Options {
		labels = append(labels, option.Label)
	}
	return labels
}

// Same reports whether two readings are of one question, however a terminal has wrapped their words.
func (q Question) Same(other Question) bool { return q.Fingerprint() == other.Fingerprint() }

// Fingerprint returns all that makes the question what it is, without white space.
func (q Question) Fingerprint() string {
	texts := append([]string{q.Key, fmt.Sprint(q.Part), q.Text, q.Command, q.Diff, q.Plan, q.Detail}, q.Labels()...)
	return strings.Join(strings.Fields(strings.Join(texts, "\x00")), "")
}

// Longest is the most bytes of each of a question's texts that berth shows.
const Longest = 1 << 20

// Shortened returns the question with no text longer than that many bytes.
func (q Question) Shortened(longest int) Question {
	for _, text := range []*string{&q.Text, &q.Command, &q.Diff, &q.Plan, &q.Detail} {
		if len(*text) > longest {
			*text, q.Truncated = strings.ToValidUTF8((*text)[:longest], "")+"…", true
		}
	}
	return q
}
