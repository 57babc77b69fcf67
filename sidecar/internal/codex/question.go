package codex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/toolcall"
	"github.com/berth/berth/sidecar/question"
)

const notSignedIn = "Codex is not signed in, and has no key"

func (t *tui) Question() question.Question { return t.questionOf(agent.Look(t.Terminal, readDialog)) }

// questionOf completes what a dialog shows from the call that it is about. If it is
// not certain which call that is, the question has only what the screen shows.
func (t *tui) questionOf(d dialog) question.Question {
	options, whole := d.options()
	q := question.Question{Type: d.about, Text: d.title, Detail: d.body, Options: options, Truncated: d.clipped}
	switch {
	case d.starts == runsCommand:
		t.addCommand(&q, d)
	case d.starts == makesEdits:
		t.addDiff(&q, d)
	case d.starts == grantsMore:
		t.addInput(&q, func(e hooks.Event) bool { return e.Tool == "request_permissions" })
	case d.starts == modelAsks:
		return t.modelsQuestion(d)
	case d.isField():
		return fieldQuestion(d)
	case d.starts == serverAsks:
		t.addToolInput(&q, d)
	case d.starts == offersPlan:
		t.mu.Lock()
		q.Plan, q.Truncated = t.plan, t.plan == ""
		t.mu.Unlock()
	case d.about == question.Trust:
		if folder, text, found := strings.Cut(d.body, "\n\n"); found {
			q.Text, q.Detail = text, folder
		}
	case d.title == notSignedIn && len(options) == 0:
		q.Text += "; attach to go on"
	}
	q.Truncated = q.Truncated || !whole
	return q
}

func (t *tui) addCommand(q *question.Question, d dialog) {
	call, certain := t.calls.find(func(e hooks.Event) bool {
		return e.Tool == "Bash" && d.shows(d.command, e.Input().Command)
	})
	q.Key, q.Command = call.CallID, d.command
	q.Truncated = q.Truncated || call.CallID != "" && !certain // The calls that fit may differ in their folders.
	if certain {
		q.Command, q.Truncated = call.Input().Command, d.command == "" // Then the reason may be clipped.
		// The model chooses the folder too, and Codex's dialog does not name it.
		t.mu.Lock()
		defer t.mu.Unlock()
		switch call.Dir {
		case t.folder:
		case "": // A Codex that sends reports is new enough to name the folder in the hook.
			q.Truncated = q.Truncated || t.silence.Err() == nil
		default:
			q.Detail = strings.TrimSpace("In the folder " + call.Dir + "\n" + q.Detail)
		}
	}
}

func (t *tui) addDiff(q *question.Question, d dialog) {
	const label = "Destination:"
	destinations := func(e hooks.Event) (lines []string) {
		for _, path := range toolcall.PatchedFiles(patchOf(e)) {
			lines = append(lines, label+" "+fspath.From(cmp.Or(e.PatchDir, e.Dir), path))
		}
		return lines
	}
	findAmong := func(tool string) (openCall, bool) {
		return t.calls.find(func(e hooks.Event) bool {
			named := func(line string) bool { return strings.Contains(squeeze(d.body), squeeze(line)) }
			return e.Tool == tool && patchOf(e) != "" && (d.clipped || slices.ContainsFunc(destinations(e), named))
		})
	}
	call, certain := findAmong("apply_patch")
	if call.CallID == "" {
		call, certain = findAmong("Bash")
	}
	q.Key, q.Truncated = call.CallID, !certain
	if certain {
		reason, _, _ := strings.Cut(d.body, label)
		q.Diff, q.Detail = call.diff(), strings.TrimSpace(reason)+"\n"+strings.Join(destinations(call.Event), "\n")
	}
}

// addToolInput is for the question whether an MCP tool may run, which shows only the start of each argument.
func (t *tui) addToolInput(q *question.Question, d dialog) {
	q.Text, q.Detail, _ = strings.Cut(d.body, "\n\n")
	names := regexp.MustCompile(`Allowthe(.+?)MCPservertoruntool"(.+?)"\?`).FindStringSubmatch(squeeze(q.Text))
	if names == nil {
		return
	}
	// Codex changes the characters that a model cannot have in a tool's name.
	letters := func(name string) string { return regexp.MustCompile(`[^a-zA-Z0-9]`).ReplaceAllString(name, "") }
	tool := letters("mcp" + names[1] + names[2])
	t.addInput(q, func(e hooks.Event) bool { return letters(e.Tool) == tool })
}

func (t *tui) addInput(q *question.Question, fits func(hooks.Event) bool) {
	call, certain := t.calls.find(fits)
	q.Key = call.CallID
	var input bytes.Buffer
	q.Truncated = !certain || json.Indent(&input, call.ToolInput, "", "  ") != nil
	if !q.Truncated {
		q.Detail = input.String()
	}
}

// modelsQuestion is for request_user_input. Its last option, "None of the above", is the way to a free text.
func (t *tui) modelsQuestion(d dialog) question.Question {
	part, parts := d.part()
	call, certain := t.calls.find(func(e hooks.Event) bool {
		all := questionsIn(e)
		return part > 0 && part <= parts && len(all) == parts && d.shows(d.body, all[part-1].Text)
	})
	if certain {
		series := question.Series{Questions: questionsIn(call.Event), Replies: make([]question.Reply, part-1)}
		q := series.Current()
		q.Key = call.CallID
		return q
	}
	q := formQuestion(d, d.body)
	q.Options, q.FreeText = q.Options[:max(len(q.Options)-1, 0)], true
	return q
}

func questionsIn(call hooks.Event) (all []question.Question) {
	var input struct {
		Questions []struct {
			Question string
			Options  []struct{ Label, Description string }
		}
	}
	if call.Tool != "request_user_input" || json.Unmarshal(call.ToolInput, &input) != nil {
		return nil
	}
	for _, asked := range input.Questions {
		q := question.Question{Type: question.Form, Text: asked.Question, FreeText: true}
		for _, o := range asked.Options {
			option := choice(o.Label)
			option.Description = o.Description
			q.Options = append(q.Options, option)
		}
		all = append(all, q)
	}
	return all
}

// isField reports whether the dialog is a field of an MCP server's form, and not a request for permission.
func (d dialog) isField() bool {
	return d.starts == serverAsks &&
		(strings.HasPrefix(d.body, "Server: ") || strings.Contains(d.footer, " to decline") || len(d.rows) == 0)
}

// fieldQuestion has only the screen to go by, since no hook tells of an MCP server's form.
func fieldQuestion(d dialog) question.Question {
	server, text, _ := strings.Cut(d.body, "\n\n")
	q := formQuestion(d, strings.ReplaceAll(text, "\n\n", "\n"))
	q.Detail, q.FreeText = server, d.box != draft.Hidden
	if d.box == draft.Empty {
		hint, _, _ := strings.Cut(d.footer, "\n\n")
		q.Optional = strings.HasSuffix(hint, "(optional)")
	} else {
		// Codex says only how many fields are required. It comes back to one of those that was skipped.
		var part, parts, required int
		_, _ = fmt.Sscanf(d.title, serverAsks+"%d/%d (%d", &part, &parts, &required)
		q.Optional = required <= parts-part
	}
	return q
}

// formQuestion returns a part of a form, as the screen has it.
func formQuestion(d dialog, text string) question.Question {
	options, whole := d.options()
	q := question.Question{Type: question.Form, Text: text, Options: options, Truncated: d.clipped || !whole}
	if part, parts := d.part(); parts > 1 {
		q.Part, q.Parts = part, parts
	}
	return q
}
