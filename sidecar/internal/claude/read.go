package claude

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/claude/transcript"
)

// A history is a conversation that was read. Before the first turn it has no file.
type history struct {
	conversation launchspec.Conversation
	file         *transcript.Transcript
}

// Read implements [agent.Agent].
func (Agent) Read(c launchspec.Conversation) (agent.Transcript, error) {
	s := store(c.ConfigDir)
	switch path := cmp.Or(s.find(c.ID, c.Transcript), s.find(c.ForkOf, "")); {
	case path != "":
		file, err := transcript.ReadRewound(path, c.RewoundTo)
		return history{c, file}, err
	case c.Saved:
		return nil, fmt.Errorf("there is no transcript of conversation %s in %s", c.ID, s)
	default:
		return history{conversation: c}, nil
	}
}

// Discard implements [agent.Agent].
func (Agent) Discard(c launchspec.Conversation) {
	if c.Transcript != "" {
		_ = os.Remove(c.Transcript)
	}
}

// Turns implements [agent.Transcript].
func (h history) Turns() (turns []agent.Turn) {
	if h.file == nil {
		return nil
	}
	for i, turn := range h.file.Turns() {
		turns = append(turns, agent.Turn{
			IDs: h.file.Prompts(i), Prompt: turn.Prompt, At: turn.At, Void: i >= h.file.Replied(),
			ReturnTo: turn.ReturnTo,
		})
	}
	return turns
}

// Answered implements [agent.Transcript].
func (h history) Answered() bool { return h.file != nil && h.file.Answered() }

// Cut implements [agent.Transcript]. The copy is a file from the start, so that
// it can be resumed before it has had a turn of its own.
func (h history) Cut(keep int) (launchspec.Conversation, error) {
	cut := launchspec.Conversation{ID: newID(), ConfigDir: h.conversation.ConfigDir, Mode: h.conversation.Mode}
	if h.file == nil {
		return cut, nil
	}
	path, err := h.file.Cut(keep, cut.ID)
	if errors.Is(err, transcript.ErrEmpty) {
		return cut, nil
	}
	cut.Transcript, cut.Saved = path, true
	return cut, err
}
