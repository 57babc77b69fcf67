package acp

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

const ledgerSuffix = ".turns.json"

// A ledger lists a conversation's turns. The protocol shows them only to a
// running client, and gives them no lasting ids, which checkpoints need. Its
// path stands where a transcript's would.
type ledger struct {
	agent.Ledger
	// Forks is set if the agent said that it can copy a session.
	Forks bool    `json:"forks,omitempty"`
	Turns []entry `json:"turns"`
	// Overrun is set in a copy that could not leave out the turn then running.
	Overrun bool `json:"overrun,omitempty"`
}

type entry struct {
	ID string `json:"id"`
	// Prompt is only its start.
	Prompt string    `json:"prompt"`
	At     time.Time `json:"at"`
	// Reply is the id of the agent's last message in the turn, if it gave one.
	Reply string `json:"reply,omitempty"`
}

func newEntry(prompt string, at time.Time) entry {
	return entry{ID: uuid.NewString(), Prompt: agent.Gist(prompt), At: at}
}

func newLedgerPath(dir string) string { return filepath.Join(dir, uuid.NewString()+ledgerSuffix) }

// IsLedger reports whether a conversation's transcript is one that berth keeps.
func IsLedger(path string) bool { return strings.HasSuffix(path, ledgerSuffix) }

// readLedger returns an empty ledger for a conversation that has none.
func readLedger(path string) (l ledger, err error) {
	if !IsLedger(path) {
		return l, nil
	}
	if err = agent.ReadLedger(path, &l); errors.Is(err, fs.ErrNotExist) {
		err = errors.New("berth's list of its turns is gone; stop the pane and resume it, which makes a new one")
	}
	if err != nil {
		return ledger{}, err
	}
	return l, nil
}

func (l ledger) write(path string) error { return agent.WriteLedger(path, &l) }

// A history is a ledger that was read.
type history struct {
	ledger       ledger
	conversation launchspec.Conversation
	connector    connector
}

// Turns implements [agent.Transcript].
func (h history) Turns() (turns []agent.Turn) {
	for _, e := range h.ledger.Turns {
		turns = append(turns, agent.Turn{IDs: []string{e.ID}, Prompt: e.Prompt, At: e.At})
	}
	return turns
}

// Answered implements [agent.Transcript]. A ledger never lags.
func (history) Answered() bool { return true }

// CanCut implements [agent.Limited]. Any agent can start afresh.
func (h history) CanCut(keep int) error {
	turns := h.ledger.Turns
	switch {
	case len(turns) == 0 && h.conversation.Saved:
		return errors.New("berth has no list of this conversation's turns; it makes one as the agent replays them")
	case keep == 0:
		return nil
	case keep == len(turns) && h.ledger.Forks:
		return nil
	case keep == len(turns):
		return errForkless
	case !h.ledger.Forks || h.connector.forkAfter == nil:
		return fmt.Errorf("this agent cannot go back to an earlier turn over ACP; only undoing all of them, with -n %d, works", len(turns))
	case turns[keep-1].Reply == "":
		return fmt.Errorf("the agent can go back only to a reply, and turn %d has none; undo that one too", keep)
	default:
		return nil
	}
}

// Cut implements [agent.Transcript]. The agent makes the copy when it is
// launched on it, and gives it its id then.
func (h history) Cut(keep int) (launchspec.Conversation, error) {
	cut := launchspec.Conversation{ID: uuid.NewString(), Mode: h.conversation.Mode}
	copied := ledger{Ledger: h.ledger.Ledger, Forks: h.ledger.Forks, Turns: slices.Clone(h.ledger.Turns[:keep])}
	switch err := h.CanCut(keep); {
	case err == nil && keep == 0:
		return cut, nil
	case err != nil:
		// Undo has asked beforehand, so this is a fork beside a running turn.
		if err := h.CanCut(len(h.ledger.Turns)); err != nil {
			return launchspec.Conversation{}, err
		}
		copied.Turns, copied.Overrun = h.ledger.Turns, true
	}
	cut.ForkOf, cut.Transcript = h.conversation.ID, newLedgerPath(filepath.Dir(h.conversation.Transcript))
	return cut, copied.write(cut.Transcript)
}
