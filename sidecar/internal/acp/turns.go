package acp

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/turnlist"
)

// lists has the turns of ACP conversations. The protocol shows those only to a running
// client, and gives them no lasting ids, which checkpoints need.
const lists turnlist.Suffix = ".turns.json"

// IsTurnList reports whether a conversation's transcript is a list that berth keeps for the ACP lane.
func IsTurnList(path string) bool { return lists.Matches(path) }

// readList returns an empty list for a conversation that has none.
func readList(path string) (turnlist.List, error) {
	if !IsTurnList(path) {
		return turnlist.List{}, nil
	}
	list, err := turnlist.Read(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = errors.New("berth's list of its turns is gone; stop the pane and resume it, which makes a new one")
	}
	return list, err
}

// A history is a list of turns that was read.
type history struct {
	list         turnlist.List
	conversation launchspec.Conversation
	connector    Connector
}

// read is [agent.Transcripts.Read].
func (p peer) read(c launchspec.Conversation) (agent.Transcript, error) {
	list, err := readList(c.Transcript)
	h, read := history{list, c, p.Connector}, list.Transcript()
	read.Rewind, read.CanRewind = h.rewind, h.canRewind
	return read, err
}

// canRewind is [agent.Transcript.CanRewind]. Any agent can start afresh.
func (h history) canRewind(keep int) error {
	turns := h.list.Turns
	switch {
	case len(turns) == 0 && h.conversation.Saved:
		return errors.New("berth has no list of this conversation's turns; it makes one as the agent replays them")
	case keep == 0, keep == len(turns) && h.list.Forks:
		return nil
	case keep == len(turns):
		return errCannotFork
	case !h.list.Forks || h.connector.ForkAfter == nil:
		return fmt.Errorf("this agent cannot go back to an earlier turn over ACP; "+
			`only undoing all of them, with -n %d, works; "berth revert PANE --turn %[1]d" takes back `+
			"the last turn's files alone", len(turns))
	case turns[keep-1].Reply == "":
		return fmt.Errorf("the agent can go back only to a reply, and turn %d has none; undo that one too", keep)
	default:
		return nil
	}
}

// rewind is [agent.Transcript.Rewind]. The agent makes the copy when it is
// launched on it, and gives it its id then.
func (h history) rewind(keep int) (launchspec.Conversation, error) {
	copied := launchspec.Conversation{
		ID: uuid.NewString(), ConfigDir: h.conversation.ConfigDir, Mode: h.conversation.Mode,
	}
	list := h.list.First(keep)
	switch err := h.canRewind(keep); {
	case err == nil && keep == 0:
		return copied, nil
	case err != nil:
		// Undo has asked beforehand, so this is a fork beside a running turn.
		if err := h.canRewind(len(h.list.Turns)); err != nil {
			return launchspec.Conversation{}, err
		}
		list.Turns, list.Overrun = h.list.Turns, true
	}
	copied.ForkOf = h.conversation.ID
	copied.Transcript = lists.Path(filepath.Dir(h.conversation.Transcript), uuid.NewString())
	err := turnlist.LogOf(h.conversation.Transcript).CopyTo(turnlist.LogOf(copied.Transcript), len(list.Turns))
	if err == nil {
		err = list.Write(copied.Transcript)
	}
	if err != nil {
		turnlist.Remove(copied.Transcript)
	}
	return copied, err
}

// pairTurns pairs the turns in a list with those of the twin's own transcript.
func pairTurns(l turnlist.List, twin *agent.Agent, c launchspec.Conversation) map[*turnlist.Entry]agent.Turn {
	transcript, err := readTwin(twin, c)
	if err != nil {
		return nil // Such turns have no checkpoint, and an undo says so.
	}
	pairs := map[*turnlist.Entry]agent.Turn{}
	for listed, own := range pairByPrompts(l.Turns, transcript.Turns) {
		pairs[&l.Turns[listed]] = transcript.Turns[own]
	}
	return pairs
}

// pairByPrompts maps the indexes of listed turns to those of the twin's. Either may lack a turn that the
// other has, so they are matched by their prompts, from the last one back.
func pairByPrompts(listed []turnlist.Entry, turns []agent.Turn) map[int]int {
	pairs := map[int]int{}
	for i, e := range slices.Backward(listed) {
		for j, turn := range slices.Backward(turns) {
			if strings.TrimSpace(agent.Excerpt(turn.Prompt)) == strings.TrimSpace(e.Prompt) {
				pairs[i], turns = j, turns[:j]
				break
			}
		}
	}
	return pairs
}

// RenamedTurns maps the ids of the turns in a list to those that they have for the twin.
func RenamedTurns(path string, twin *agent.Agent, c launchspec.Conversation) map[string]string {
	names := map[string]string{}
	l, _ := readList(path) // An unreadable one has no turns.
	for e, turn := range pairTurns(l, twin, c) {
		names[e.ID] = turn.IDs[0]
	}
	return names
}

// readTwin reads a conversation from the twin's own files. A twin without transcripts has no turns.
func readTwin(twin *agent.Agent, c launchspec.Conversation) (agent.Transcript, error) {
	if twin.Transcripts == nil {
		return agent.Transcript{}, nil
	}
	return twin.Transcripts.Read(c)
}
