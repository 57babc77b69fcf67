package gemini

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A record is a line of a transcript: a header, a message, or a change to
// what came before. It lasts only as long as the line's bytes do.
type record struct {
	// These are a header's.
	session, project, started, updated jsonl.Value
	// These are a message's, whose kind is user, gemini, info, warning or error.
	id, kind, at, content, calls, tokens, model jsonl.Value
	// These are changes.
	rewindTo, patch, set jsonl.Value
	// otherChange is set if it has another key with the "$" that marks a change.
	otherChange bool
}

// A header opens a transcript. Another one gives it a new id.
type header struct {
	Session string    `json:"sessionId,omitempty"`
	Project string    `json:"projectHash,omitempty"`
	Started time.Time `json:"startTime,omitzero"`
	Updated time.Time `json:"lastUpdated,omitzero"`
}

// parse reads a line. Like Gemini, it takes nothing from one that is not JSON.
func (r *record) parse(line jsonl.Line) error {
	*r = record{}
	err := line.Members(r.take)
	if !jsonl.Usable(err) {
		*r = record{}
	}
	return err
}

func recordOf(object jsonl.Value) (r record) {
	for key, value := range object.Members() {
		r.take(key, value)
	}
	return r
}

func (r *record) take(key []byte, value jsonl.Value) {
	switch string(key) {
	case "sessionId":
		r.session = value
	case "projectHash":
		r.project = value
	case "startTime":
		r.started = value
	case "lastUpdated":
		r.updated = value
	case "id":
		r.id = value
	case "type":
		r.kind = value
	case "timestamp":
		r.at = value
	case "content":
		r.content = value
	case "toolCalls":
		r.calls = value
	case "tokens":
		r.tokens = value
	case "model":
		r.model = value
	case "$rewindTo":
		r.rewindTo = value
	case "$patch":
		r.patch = value
	case "$set":
		r.set = value
	default:
		r.otherChange = r.otherChange || bytes.HasPrefix(key, []byte("$"))
	}
}

// isKnown reports whether the record is a header, a change or a kind of message that berth knows.
func (r *record) isKnown() bool {
	if r.id.IsText() {
		return slices.ContainsFunc([]string{"user", "gemini", "info", "warning", "error"}, r.kind.Is)
	}
	return r.session.IsText() || r.rewindTo.IsText() || r.patch.Exists() || r.set.Exists()
}

// changesUnknown reports whether the record may add or remove turns in a way that berth does not know.
func (r *record) changesUnknown() bool {
	if r.kind.Is("user") && !r.content.IsText() && !bytes.HasPrefix(r.content, []byte("[")) {
		return true
	}
	return r.otherChange || r.rewindTo.Exists() && !r.rewindTo.IsText()
}

// messages yields the record if it is a message, or the list that an older Gemini writes in place of all before it.
func (r *record) messages() iter.Seq[record] {
	return func(yield func(record) bool) {
		if r.id.IsText() {
			yield(*r)
			return
		}
		for element := range r.set.Get("messages").Elements() {
			if m := recordOf(element); m.id.IsText() && !yield(m) {
				return
			}
		}
	}
}

// texts yields the texts of a message, without its thoughts. Its content is a list of parts, or a bare string.
func (r *record) texts() iter.Seq[jsonl.Value] {
	return func(yield func(jsonl.Value) bool) {
		if r.content.IsText() && !r.content.Is("") {
			yield(r.content)
		}
		for part := range r.content.Elements() {
			if text := part.Get("text"); !text.Is("") && !part.Get("thought").Bool() && !yield(text) {
				return
			}
		}
	}
}

func (r *record) text() string {
	var texts []string
	for text := range r.texts() {
		texts = append(texts, text.Text())
	}
	return strings.Join(texts, "")
}

// opening returns the message's first text, or nil.
func (r *record) opening() jsonl.Value {
	for text := range r.texts() {
		return text
	}
	return nil
}

// hasCalls reports whether the model's message calls a tool.
func (r *record) hasCalls() bool {
	for range r.calls.Elements() {
		return true
	}
	return false
}

// paths returns the paths that the record's calls name. One that is given to an MCP server may be of another machine.
func (r *record) paths() (paths []string) {
	for call := range r.calls.Elements() {
		named := cmp.Or(call.Get("args", "file_path").Text(), call.Get("args", "dir_path").Text())
		if named != "" && !call.Get("name").HasPrefix("mcp_") {
			paths = append(paths, named)
		}
	}
	return paths
}

var (
	// ignored has the starts of the person's messages that Gemini drops as it resumes.
	ignored = []string{"/", "?", "<session_context>", "<hook_context>"}
	// ownMessages has the starts of the messages that Gemini writes in the person's name.
	ownMessages = []string{
		"<session_context>", "<hook_context>", "<state_snapshot>", "<scratchpad>", "System: ",
		"I ran the following shell command:", nudge,
	}
)

// Gemini writes these in the model's name.
const (
	summaryReply = "Got it. Thanks for the additional context!"
	missingReply = "[The previous response was interrupted before it completed.]"
)

func startsWith(text string, openings []string) bool {
	return slices.ContainsFunc(openings, func(opening string) bool {
		return strings.HasPrefix(strings.TrimSpace(text), opening)
	})
}

// opensWith is [startsWith] for a text that is decoded only if it starts with white space.
func opensWith(text jsonl.Value, openings []string) bool {
	if text.HasPrefix(" ") || text.HasPrefix("\n") || text.HasPrefix("\t") {
		return startsWith(text.Text(), openings)
	}
	return slices.ContainsFunc(openings, text.HasPrefix)
}

// prompt returns the text if the record is a prompt, less what Gemini attached, or else nil.
func (r *record) prompt() jsonl.Value {
	if !r.kind.Is("user") {
		return nil
	}
	first := r.content
	for part := range r.content.Elements() {
		if part.Get("functionResponse").Exists() {
			return nil
		}
		if len(first) == len(r.content) {
			first = part.Get("text")
		}
	}
	if first.Is("") || opensWith(first, ownMessages) {
		return nil
	}
	return first
}

// resumable reports whether the message makes its conversation one that Gemini keeps.
func (r *record) resumable() bool {
	text := r.opening()
	return r.kind.Is("gemini") && (text != nil || r.hasCalls()) ||
		r.kind.Is("user") && text != nil && !opensWith(text, ignored)
}

// followsSummary reports whether the message is Gemini's own reply to the summary of a compression.
func (r *record) followsSummary() bool {
	return r.kind.Is("gemini") && !r.model.Exists() && r.opening().Is(summaryReply)
}

// interrupts reports whether the message says that the person stopped the turn.
func (r *record) interrupts() bool {
	return r.kind.Is("info") && (r.opening().Is("Request cancelled.") || r.opening().Is("User cancelled the request."))
}

// readRecords gives each new record to take.
func readRecords(unread *jsonl.Section, take func(*record)) error {
	var r record
	return unread.Consume(func(line []byte) {
		if r.parse(jsonl.Line{Raw: line}) == nil {
			take(&r)
		}
	})
}

// A turn is what is known of the running one. Only the transcript tells each way in which it can end.
type turn struct {
	// prompt is empty if no hook has shown it.
	prompt string
	// id is the prompt's in the transcript. A prompt that a hook refuses gets none.
	id string
	// outcome is how it ended, if Gemini writes no more.
	outcome wire.Turn
	// shown is set once the screen has said that Gemini works.
	shown bool
	began time.Time
	// hookAnswer is the reply, as the hook at the turn's end gave it.
	hookAnswer string
	// afterTool is set while the model has yet to answer a tool's result. nudges counts Gemini's reminders of that.
	afterTool bool
	nudges    int
}

// take updates the turn from the transcript's next record.
func (t *turn) take(r *record) {
	t.followNudges(r)
	switch text := r.text(); {
	case t.id == "":
		if prompt := r.prompt().Text(); prompt != "" && (t.prompt == "" || strings.HasPrefix(t.prompt, prompt)) {
			t.id = r.id.Text()
		}
	case t.outcome.Outcome == wire.Interrupted:
	case r.interrupts():
		t.outcome = wire.Turn{Outcome: wire.Interrupted}
	case r.kind.Is("error"):
		t.outcome = wire.Turn{Outcome: wire.Failed, Answer: text}
	case r.kind.Is("gemini") && !r.hasCalls() && text != "":
		t.outcome = wire.Turn{Outcome: wire.Done, Answer: text}
	case r.kind.Is("gemini"):
		t.outcome = wire.Turn{}
	}
}
