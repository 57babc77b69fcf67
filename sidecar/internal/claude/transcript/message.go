package transcript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"
)

// A Message is something that the person sent: a prompt, a slash command or a
// shell command. Claude's /rewind lists these.
type Message struct {
	// ID is that of its record, and Text is as the person typed it.
	ID, Text string
}

// An input is what a record of the person's says.
type input struct {
	// ID is what hooks report as prompt_id, or else the id of the record.
	ID, Prompt string
	At         time.Time
	// dir is the folder that Claude's shell was in.
	dir string
	// opens is set if it opens a turn, and opensIfAnswered if it does so only when
	// the model replies to it.
	opens, opensIfAnswered bool
}

// Claude wraps what is no plain prompt in these tags.
const (
	promptCommandTag = "<command-message>"
	localCommandTag  = "<command-name>"
	shellCommandTag  = "<bash-input>"
)

// input returns what the person sent in the record on this line, or nil.
func (r record) input(line []byte) (*input, error) {
	if r.Type != "user" || r.Meta || r.Summary {
		return nil, nil
	}
	human := cmp.Or(r.Origin.Kind, "human") == "human" && r.PromptSource != "system"
	typed := human && (r.PromptSource != "" || r.Origin.Kind != "")
	// Approving a plan and clearing the context makes Claude write the prompt.
	plan := r.Plan != nil && r.Origin.Kind == "auto-continuation"
	tagged := human && (bytes.Contains(line, []byte(`"content":"<command-`)) ||
		bytes.Contains(line, []byte(`"content":"`+shellCommandTag)))
	if !typed && !plan && !tagged {
		return nil, nil
	}
	var prompt struct {
		At      time.Time `json:"timestamp"`
		Dir     string    `json:"cwd"`
		Message struct {
			Content text `json:"content"`
		} `json:"message"`
	}
	if err := json.Unmarshal(line, &prompt); err != nil {
		return nil, fmt.Errorf("the prompt is unreadable: %w", err)
	}
	content := string(prompt.Message.Content)
	in := &input{ID: cmp.Or(r.PromptID, r.ID), Prompt: content, At: prompt.At, dir: prompt.Dir}
	switch {
	case strings.HasPrefix(content, promptCommandTag):
		in.Prompt, in.opens = cmp.Or(commandLine(content), content), true
	case plan, typed && r.PromptSource != "":
		in.opens = true
	case strings.HasPrefix(content, localCommandTag):
		in.Prompt = commandLine(content)
	case strings.HasPrefix(content, shellCommandTag):
		in.Prompt, in.opensIfAnswered = "!"+element(content, "bash-input"), true
	case typed && strings.HasPrefix(content, "/"): // A skill that runs in a subagent.
		in.opens = true
	default:
		return nil, nil
	}
	return in, nil
}

func commandLine(content string) string {
	return strings.TrimSpace(element(content, "command-name") + " " + element(content, "command-args"))
}

func element(content, name string) string {
	_, rest, _ := strings.Cut(content, "<"+name+">")
	inner, _, _ := strings.Cut(rest, "</"+name+">")
	return inner
}

// opensTurn reports whether the first of those records opens a turn.
func opensTurn(branch []*node) bool {
	in := branch[0].input
	if in == nil || !in.opensIfAnswered {
		return in != nil && in.opens
	}
	for _, n := range branch[1:] {
		if n.input != nil || n.promptID != "" && n.promptID != in.ID {
			return false
		}
		if n.fromModel {
			return true
		}
	}
	return false
}

// FindMessage returns the message that a list on Claude's screen points at, or
// the zero message. start is how the screen shows its beginning, and later counts
// the entries after it. The count decides between messages that read alike, and
// finds one that the screen shows in other words, such as a paste.
func (t *Transcript) FindMessage(start string, later int) Message {
	compact := func(text string) string { return strings.Join(strings.Fields(strings.TrimPrefix(text, "!")), "") }
	start = compact(strings.TrimSuffix(start, "…"))
	place := len(t.messages) - 1 - later
	var found Message
	if place >= 0 && place < len(t.messages) {
		found = t.messages[place]
	}
	nearest := math.MaxInt
	for i, m := range t.messages {
		if distance := max(i-place, place-i); distance <= nearest && strings.HasPrefix(compact(m.Text), start) {
			found, nearest = m, distance
		}
	}
	return found
}
