package gemini

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A record is a line of a transcript: a header, a message, or a change to
// what came before.
type record struct {
	header
	ID        string
	Timestamp time.Time
	// Type is user, gemini, info, warning or error.
	Type      string
	Content   jsonl.Content[part]
	ToolCalls []struct {
		Name string
		Args struct {
			File string `json:"file_path"`
			Dir  string `json:"dir_path"`
		}
	}

	RewindTo string                                  `json:"$rewindTo"`
	Patch    *struct{ RemoveIDs, OrderIDs []string } `json:"$patch"`
	Set      *struct {
		header
		Messages []record
	} `json:"$set"`
}

type header struct {
	Session string    `json:"sessionId,omitempty"`
	Project string    `json:"projectHash,omitempty"`
	Started time.Time `json:"startTime,omitzero"`
	Updated time.Time `json:"lastUpdated,omitzero"`
}

type part struct {
	Text    string
	Thought bool
	Result  *struct{} `json:"functionResponse"`
}

// paths returns the paths that the record's calls name. One that is given to an MCP server may be of another machine.
func (r record) paths() (paths []string) {
	for _, call := range r.ToolCalls {
		if named := cmp.Or(call.Args.File, call.Args.Dir); named != "" && !strings.HasPrefix(call.Name, "mcp_") {
			paths = append(paths, named)
		}
	}
	if r.Set != nil {
		for _, m := range r.Set.Messages {
			paths = append(paths, m.paths()...)
		}
	}
	return paths
}

func (r record) text() string {
	var text strings.Builder
	for _, p := range r.Content {
		if !p.Thought {
			text.WriteString(p.Text)
		}
	}
	return text.String()
}

var (
	// ignored has the starts of the person's messages that Gemini drops as it resumes.
	ignored = []string{"/", "?", "<session_context>", "<hook_context>"}
	// ownMessages has the starts of the messages that Gemini writes in the person's name.
	ownMessages = []string{
		"<session_context>", "<hook_context>", "<state_snapshot>", "<scratchpad>", "System: ",
		"I ran the following shell command:",
	}
)

func startsWith(text string, openings []string) bool {
	return slices.ContainsFunc(openings, func(opening string) bool {
		return strings.HasPrefix(strings.TrimSpace(text), opening)
	})
}

// prompt returns the text if the record is a prompt, less what Gemini attached.
func (r record) prompt() string {
	if r.Type != "user" || len(r.Content) == 0 ||
		slices.ContainsFunc(r.Content, func(p part) bool { return p.Result != nil }) {
		return ""
	}
	if text := r.Content[0].Text; !startsWith(text, ownMessages) {
		return text
	}
	return ""
}

// resumable reports whether the message makes its conversation one that Gemini keeps.
func (r record) resumable() bool {
	text := r.text()
	return r.Type == "gemini" && (text != "" || len(r.ToolCalls) > 0) ||
		r.Type == "user" && text != "" && !startsWith(text, ignored)
}

// readRecords gives each new record to take. Like Gemini, it skips a line that is not JSON.
func readRecords(unread *jsonl.Section, take func(record)) error {
	return unread.Consume(func(line []byte) {
		var r record
		if json.Unmarshal(line, &r) == nil || r.ID != "" {
			take(r)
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
}

// take updates the turn from the transcript's next record.
func (t *turn) take(r record) {
	switch text := r.text(); {
	case t.id == "":
		if prompt := r.prompt(); prompt != "" && (t.prompt == "" || strings.HasPrefix(t.prompt, prompt)) {
			t.id = r.ID
		}
	case t.outcome.Outcome == wire.Interrupted:
	case r.Type == "info" && (text == "Request cancelled." || text == "User cancelled the request."):
		t.outcome = wire.Turn{Outcome: wire.Interrupted}
	case r.Type == "error":
		t.outcome = wire.Turn{Outcome: wire.Failed, Answer: text}
	case r.Type == "gemini" && len(r.ToolCalls) == 0 && text != "":
		t.outcome = wire.Turn{Outcome: wire.Done, Answer: text}
	case r.Type == "gemini":
		t.outcome = wire.Turn{}
	}
}
