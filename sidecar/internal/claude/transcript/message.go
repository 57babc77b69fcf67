package transcript

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent/jsonl"
)

// A Message is something that the person sent: a prompt, a slash command or a
// shell command. Claude's /rewind lists these.
type Message struct {
	// ID is that of its record, and Text is as the person typed it.
	ID, Text string
}

// Claude wraps what is no plain prompt in these tags.
const (
	promptCommandTag = "<command-message>"
	localCommandTag  = "<command-name>"
	shellCommandTag  = "<bash-input>"
)

// interruptMark starts the message that Claude writes in the person's name after Esc.
const interruptMark = "[Request interrupted by user"

// addedBlocks has the starts of the blocks that Claude or an editor adds to a prompt.
var addedBlocks = []string{"<system-reminder>", "<ide_opened_file>", "<ide_selection>"}

// isHuman reports whether nothing marks the record as one that Claude wrote to itself.
func (r *record) isHuman() bool {
	kind := r.origin.Get("kind")
	return (kind.Is("") || kind.Is("human")) && !r.promptSource.Is("system") && !r.meta.Bool()
}

// input returns the role of a record in which the person sent something, or 0.
// unmarked is set while the transcript looks like that of an old Claude, which gave prompts no source.
func (r *record) input(unmarked bool) role {
	if !r.kind.Is("user") || r.meta.Bool() || r.summary.Bool() || r.compacted.Exists() {
		return 0
	}
	// Approving a plan and clearing the context makes Claude write the prompt.
	if r.plan.Exists() && r.origin.Get("kind").Is("auto-continuation") {
		return sent | opens
	}
	if !r.isHuman() {
		return 0
	}
	if !r.promptSource.Is("") {
		return sent | opens
	}
	switch start := r.opening(); {
	case start.HasPrefix(promptCommandTag):
		return sent | opens
	case start.HasPrefix(localCommandTag):
		return sent
	case start.HasPrefix(shellCommandTag):
		return sent | opensIfAnswered
	case r.origin.Exists() && start.HasPrefix("/"): // A skill that runs in a subagent.
		return sent | opens
	case unmarked && start.IsText() && !start.HasPrefix("<") && !start.HasPrefix(interruptMark):
		return sent | opens
	}
	return 0
}

// isUnknown reports whether a record with that role looks like a part of the conversation
// that berth has not understood, as one from a Claude with another format would.
func (r *record) isUnknown(is role) bool {
	switch {
	case !r.kind.Is("user") && !r.kind.Is("assistant"):
		return !r.kind.Is("system") && r.message.Get("role").Exists()
	case r.parent == nil: // Even the first message has the member, as null.
		return true
	case !is.has(other) || r.meta.Bool():
		return false
	case r.promptSource.Is("typed"):
		return true
	default:
		start := r.opening()
		return is.has(newPrompt) && r.isHuman() && start.IsText() && !start.HasPrefix("<") &&
			!start.HasPrefix("/") && !start.HasPrefix(interruptMark)
	}
}

// opening returns the first text of a message that Claude did not add. A tool's result has none.
func (r *record) opening() jsonl.Value {
	if r.toolCall.Exists() {
		return nil
	}
	for b := range blocksOf(r.message.Get("content")) {
		if !b.isAdded() {
			return b.text
		}
	}
	return nil
}

func (b block) isAdded() bool { return slices.ContainsFunc(addedBlocks, b.text.HasPrefix) }

// promptOf returns the content of a message as the person typed it.
func promptOf(content jsonl.Value) string {
	var parts []string
	for b := range blocksOf(content) {
		if !b.text.Is("") && (content.IsText() || !b.isAdded()) {
			parts = append(parts, b.text.Text())
		}
	}
	switch text := strings.Join(parts, "\n"); {
	case strings.HasPrefix(text, promptCommandTag), strings.HasPrefix(text, localCommandTag):
		return cmp.Or(strings.TrimSpace(element(text, "command-name")+" "+element(text, "command-args")), text)
	case strings.HasPrefix(text, shellCommandTag):
		return "!" + element(text, "bash-input")
	default:
		return text
	}
}

func element(content, name string) string {
	_, rest, _ := strings.Cut(content, "<"+name+">")
	inner, _, _ := strings.Cut(rest, "</"+name+">")
	return inner
}

// FindMessage returns the message that a list on Claude's screen points at, or
// the zero message. start is how the screen shows its beginning, and later counts
// the entries after it. The count decides between messages that read alike, and
// finds one that the screen shows in other words, such as a paste.
func (t *Transcript) FindMessage(start string, later int) Message {
	compact := func(text string) string { return strings.Join(strings.Fields(strings.TrimPrefix(text, "!")), "") }
	start = compact(strings.TrimSuffix(start, "…"))
	place := len(t.sent) - 1 - later
	found, nearest := t.message(place), math.MaxInt
	for i := range t.sent {
		if distance := max(i-place, place-i); distance <= nearest {
			if m := t.message(i); strings.HasPrefix(compact(m.Text), start) {
				found, nearest = m, distance
			}
		}
	}
	return found
}

// message reads one of the messages again, or returns the zero message.
func (t *Transcript) message(i int) Message {
	var r record
	if i >= 0 && i < len(t.sent) {
		_ = r.parse(jsonl.LineAt(t.path, t.sent[i])) // If the file was rewritten, no message is found.
	}
	return Message{r.id.Text(), promptOf(r.message.Get("content"))}
}
