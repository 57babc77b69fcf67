package transcript

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/berth/berth/sidecar/internal/fspath"
)

// A record is the part of a line that places it in the conversation.
type record struct {
	Type   string `json:"type"`
	ID     string `json:"uuid"`
	Parent string `json:"parentUuid"`
	// Compacted stands in for the parent of a compaction, which has none: it is
	// the last record of what was summarised.
	Compacted string `json:"logicalParentUuid"`
	// Sidechain marks a subagent's record.
	Sidechain bool `json:"isSidechain"`
	Meta      bool `json:"isMeta"`
	Summary   bool `json:"isCompactSummary"`

	// PromptID names the prompt that a user record belongs to.
	PromptID string `json:"promptId"`
	// PromptSource is missing from commands, tool results and the marks of interrupts.
	PromptSource string `json:"promptSource"`
	Origin       struct {
		Kind string `json:"kind"`
	} `json:"origin"`
	// Plan is set in the prompt that carries out a plan. Its text is not read.
	Plan *string `json:"planContent"`

	// Leaf and Explicit belong to a leafMark.
	Leaf     string `json:"leafUuid"`
	Explicit bool   `json:"explicit"`
}

// A leafMark names the end of the live branch. Only an explicit one wins over
// the last record.
type leafMark struct {
	Type         string `json:"type"`
	Leaf         string `json:"leafUuid"`
	Explicit     bool   `json:"explicit"`
	Conversation string `json:"sessionId"`
}

const leafMarkType = "last-prompt"

func parseRecord(line []byte) (record, error) {
	var r record
	err := json.Unmarshal(line, &r)
	mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case err != nil && !isMismatch:
		return r, fmt.Errorf("it is not JSON: %w", err)
	case r.Type == "":
		return r, errors.New("it is not a record with a type")
	case isMismatch && (r.isMessage() || r.ID != "" || r.Type == leafMarkType):
		// Only messages are checked. Other records may use these names for values of any type.
		return r, fmt.Errorf("its %s is an unexpected %s", mismatch.Field, mismatch.Value)
	case r.isMessage() && r.ID == "":
		return r, errors.New("the message has no uuid")
	}
	return r, nil
}

func (r record) isMessage() bool { return r.Type == "user" || r.Type == "assistant" }

// A text is the words of a message, whose content is a string or a list of blocks.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		return json.Unmarshal(data, (*string)(t))
	}
	var blocks []struct {
		Text string `json:"text"`
	}
	err := json.Unmarshal(data, &blocks)
	var parts []string
	for _, block := range blocks {
		if block.Text != "" {
			parts = append(parts, block.Text)
		}
	}
	*t = text(strings.Join(parts, "\n"))
	return err
}

const worktreeType = "worktree-state"

// A Worktree is one that Claude has entered, and the folder that it came from.
type Worktree struct {
	Path   string `json:"worktreePath"`
	Origin string `json:"originalCwd"`
}

// worktreeOf reads a whole line of worktreeType, since an outline lacks a long path.
// The result is empty once Claude has left.
func worktreeOf(line []byte) Worktree {
	var state struct {
		Worktree Worktree `json:"worktreeSession"`
	}
	_ = json.Unmarshal(line, &state)
	return state.Worktree
}

// originFor returns the folder that Claude came from, if its shell was there and not
// yet in the worktree when it was in dir. Otherwise it returns "".
func (w Worktree) originFor(dir string) string {
	if w.Path == "" || fspath.Holds(w.Path, dir) || !fspath.Holds(w.Origin, dir) {
		return ""
	}
	return w.Origin
}
