package codex

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
)

// mostParts bounds a chain of forks, which a damaged file could close into a loop.
const mostParts = 1000

// A head is the first line of a transcript.
type head struct {
	ID     string          `json:"id"`
	Dir    string          `json:"cwd"`
	Source json.RawMessage `json:"source"`
	// Attached is set in a side conversation, which belongs to another.
	Attached bool `json:"attached_thread"`
	// Base is set in a fork, whose history starts with that much of another file.
	Base *struct {
		Part string `json:"thread_id"`
		End  int64  `json:"end_byte_offset"`
	} `json:"history_base"`
	line []byte
}

func (h head) interactive() bool {
	return !h.Attached && (string(h.Source) == `"cli"` || string(h.Source) == `"vscode"`)
}

// An event is a line that tells what happened. Codex writes prompts as items,
// and wrote them as messages before.
type event struct {
	Type    string `json:"type"`
	Turn    string `json:"turn_id"`
	Message string `json:"message"`
	// Dropped is the number of turns that an older Codex has rolled back.
	Dropped int `json:"num_turns"`
	Error   struct {
		Message string          `json:"message"`
		Code    json.RawMessage `json:"codex_error_info"`
	} `json:"error"`
	Item struct {
		Type    string `json:"type"`
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
		itemFiles
	} `json:"item"`
	at time.Time
}

// eventOf returns the zero event for any other line.
func eventOf(line []byte) event {
	var record struct {
		At      time.Time `json:"timestamp"`
		Type    string    `json:"type"`
		Payload event     `json:"payload"`
	}
	if bytes.Contains(line, []byte(`"event_msg"`)) {
		_ = json.Unmarshal(line, &record) // Other events use these names for other shapes.
	}
	record.Payload.at = record.At
	if record.Type != "event_msg" {
		return event{}
	}
	return record.Payload
}

func (e event) prompt() (text string, ok bool) {
	if e.Type != "item_completed" || e.Item.Type != "UserMessage" {
		return e.Message, e.Type == "user_message"
	}
	for _, piece := range e.Item.Content {
		text += piece.Text
	}
	return text, true
}

func headOf(path string) (head, error) {
	if !strings.HasSuffix(path, ".jsonl") {
		return head{}, fmt.Errorf("the transcript %s is compressed, and berth cannot read it", path)
	}
	for line, err := range jsonl.Since(path, 0).Lines() {
		var record struct{ Payload head }
		if err != nil {
			return head{}, err
		}
		if json.Unmarshal(line, &record) == nil && agent.IsUUID(record.Payload.ID) {
			record.Payload.line = line
			return record.Payload, nil
		}
		break
	}
	return head{}, fmt.Errorf("%s does not open as Codex's transcripts do", path)
}

// A rollout is a conversation's whole history, which may continue that of other files.
type rollout struct {
	head head
	// sections has the lines after each file's head, and ids each one's conversation.
	sections []jsonl.Section
	ids      []string
}

func (s store) open(path string) (r rollout, err error) {
	for end := int64(math.MaxInt64); len(r.sections) < mostParts; {
		h, err := headOf(path)
		if err != nil {
			return r, err
		}
		if r.sections == nil {
			r.head = h
		}
		r.sections = slices.Insert(r.sections, 0, jsonl.Section{Path: path, From: int64(len(h.line)), To: end})
		r.ids = append(r.ids, h.ID)
		if h.Base == nil {
			return r, nil
		}
		path, end = s.part(h.Base.Part), h.Base.End
		if path == "" {
			return r, fmt.Errorf("conversation %s starts from %s, of which there is no transcript in %s", r.head.ID,
				h.Base.Part, s)
		}
	}
	return r, fmt.Errorf("conversation %s starts from more than %d others", r.head.ID, mostParts)
}

func (r rollout) lines() iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		for _, s := range r.sections {
			for line, err := range s.Lines() {
				if !yield(line, err) {
					return
				}
			}
		}
	}
}
