package opencode

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/question"
)

// A request is what OpenCode asks of the person: a permission, or the answers to a form.
type request struct {
	ID string `json:"id"`
	// Tool and Input are of the call that asks. Early is set while its input has yet to come.
	Tool  string          `json:"tool"`
	Input json.RawMessage `json:"input"`
	Early bool            `json:"early"`

	// Permission is asked for Patterns. Always has the patterns that could be allowed from now on.
	Permission string   `json:"permission"`
	Patterns   []string `json:"patterns"`
	Always     []string `json:"always"`
	Command    string   `json:"command"`
	Diff       string   `json:"diff"`
	File       string   `json:"file"`
	// Alone is set if the session asks for no other permission. OpenCode refuses
	// the others along with this one, and that ends the turn.
	Alone bool `json:"alone"`

	// SignIn is set for the dialog that OpenCode opens if it has no provider. Each of its options leads
	// to a key or a browser, so it is answered at the terminal.
	SignIn bool `json:"signIn"`

	Questions []formPart `json:"questions"`
	// Worktree is the folder from which the path of a plan starts.
	Worktree string `json:"worktree"`
}

type formPart struct {
	Question string                                `json:"question"`
	Options  []struct{ Label, Description string } `json:"options"`
	Multiple bool                                  `json:"multiple"`
	// Custom is whether the person's own words are an answer, as they are by default.
	Custom *bool `json:"custom"`
}

// questions returns what the request asks. That is always at least one question.
func (r request) questions() (all []question.Question) {
	if r.SignIn {
		return []question.Question{{Type: question.Dialog, Key: r.ID, Text: "Connect a provider"}}
	}
	if len(r.Questions) == 0 {
		return []question.Question{r.permission()}
	}
	for _, part := range r.Questions {
		q := question.Question{
			Type: question.Form, Key: r.ID, Text: part.Question, Multiple: part.Multiple,
			FreeText: part.Custom == nil || *part.Custom, Optional: len(r.Questions) > 1,
		}
		for _, option := range part.Options {
			q.Options = append(q.Options,
				question.Option{Label: option.Label, Kind: question.Choice, Description: option.Description})
		}
		if r.Tool == "plan_exit" {
			r.addPlan(&q)
		}
		all = append(all, q)
	}
	return all
}

// diffPreamble matches the two lines that OpenCode puts before each file's diff.
var diffPreamble = regexp.MustCompile(`(?m)^Index: .*\n=+\n`)

func (r request) permission() question.Question {
	q := question.Question{
		Type: question.Permission, Key: r.ID, Text: r.Permission, TakesReason: r.Alone,
		Command: r.Command, Diff: diffPreamble.ReplaceAllString(r.Diff, ""),
	}
	if r.Permission == "" || r.Early && r.Diff == "" {
		return q
	}
	if patterns := cmp.Or(r.File, strings.Join(r.Patterns, " ")); patterns != "*" && r.Permission != "bash" {
		q.Text += ": " + patterns
	}
	var shell struct{ Workdir string }
	var input bytes.Buffer
	switch {
	case r.Diff != "":
	case r.Command != "":
		if json.Unmarshal(r.Input, &shell) == nil && shell.Workdir != "" {
			q.Detail = "In the folder " + shell.Workdir
		}
	case json.Indent(&input, r.Input, "", "  ") == nil:
		q.Detail = input.String()
	}
	q.Options = []question.Option{{Label: "Allow once", Kind: question.Once}}
	if len(r.Always) > 0 {
		q.Options = append(q.Options, question.Option{
			Label: "Allow always", Kind: question.Always,
			Description: fmt.Sprintf("Allows %s for %s until OpenCode is restarted",
				r.Permission, strings.Join(r.Always, ", ")),
		})
	}
	q.Options = append(q.Options, question.Option{Label: "Reject", Kind: question.Deny})
	return q
}

var planPath = regexp.MustCompile(`(?s)^Plan at (.*) is complete\.`)

// addPlan completes the question with which OpenCode's own tool leaves the agent "plan".
func (r request) addPlan(q *question.Question) {
	kinds := map[string]question.Kind{"Yes": question.Once, "No": question.Deny}
	for i, option := range q.Options {
		q.Options[i].Kind = cmp.Or(kinds[option.Label], option.Kind)
	}
	q.Type, q.Truncated = question.Plan, true
	if named := planPath.FindStringSubmatch(q.Text); named != nil {
		plan, err := os.ReadFile(filepath.Join(r.Worktree, named[1]))
		q.Plan, q.Truncated = string(plan), err != nil
	}
}

// ask notes the open request, or that there is none. The caller must hold mu.
func (d *driver) ask(r request) {
	if r.ID != d.asked.ID {
		d.series.Replies = nil
	}
	d.asked, d.series.Questions = r, r.questions()
	if r.ID != "" {
		d.block()
	}
}

// block reports the current question in a line. The caller must hold mu.
func (d *driver) block() {
	r, q := d.asked, d.series.Current()
	line := q.Heading()
	if line == r.Permission {
		line += ": " + cmp.Or(r.Command, string(r.Input), "…")
	}
	d.run.Pane.Block(agent.Blocked{Text: line, Choice: r.Permission == "" && !q.CanAllow()})
}

func (d *driver) Question() question.Question {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.current()
}

// current returns the first question that has no reply. The caller must hold mu.
func (d *driver) current() question.Question {
	if d.asked.ID == "" {
		return question.Question{}
	}
	return d.series.Current()
}

func (d *driver) Answer(ctx context.Context, asked question.Question, reply question.Reply) error {
	order, err := d.take(asked, reply)
	if order == nil {
		return err
	}
	return d.send(ctx, *order)
}

// take returns the command that gives OpenCode the reply. It returns none for an early part of a
// form, since OpenCode takes all the answers together.
func (d *driver) take(asked question.Question, reply question.Reply) (*command, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	order := &command{Verb: "answer", Question: d.asked.ID}
	switch {
	case !d.current().Same(asked):
		return nil, question.ErrChanged
	case reply.Deny:
		order.Text = reply.Text
	case asked.Type == question.Permission:
		order.Reply = string(asked.Options[reply.Picks[0]].Kind) // OpenCode has the same two words.
	case asked.Part < asked.Parts:
		d.series.Take(reply)
		d.block()
		return nil, nil
	default:
		for i, given := range append(d.series.Replies, reply) {
			order.Answers = append(order.Answers, append([]string{}, d.series.Questions[i].Words(given)...))
		}
	}
	return order, nil
}
