package opencode

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

const indexSuffix = ".opencode.json"

// An index lists a conversation's turns as the plugin last reported them, since
// only a running OpenCode can read its database. Its path stands where a
// transcript's would.
type index struct {
	agent.Ledger
	Turns []turn `json:"turns"`
	// Undone has the turns that the person took back with /undo. /redo brings them
	// back, and they must then find their checkpoints.
	Undone []turn `json:"undone,omitempty"`
}

type turn struct {
	// ID names the turn's checkpoints. OpenCode's own ids change in a copy.
	ID string `json:"id"`
	// Prompt is only its start.
	Prompt string `json:"prompt"`
	// At is in milliseconds, and stays the same in a copy.
	At int64 `json:"at"`
}

func indexPath(dir, conversation string) string {
	return filepath.Join(dir, url.PathEscape(conversation)+indexSuffix)
}

// named gives each listed turn the id of the last known one that began after the
// turn before it, and no later than itself. A turn is noted just before OpenCode
// gets its prompt, so that is the same turn. One made without berth gets a new id.
func (x index) named(listed []turn) index {
	known, turns := x.Turns, make([]turn, len(listed))
	for i, t := range listed {
		turns[i] = turn{ID: fmt.Sprintf("opencode-%d-%d", i+1, t.At), Prompt: agent.Gist(t.Prompt), At: t.At}
		if j := slices.IndexFunc(x.Undone, func(undone turn) bool { return undone.At == t.At }); j >= 0 {
			turns[i].ID = x.Undone[j].ID
		}
		for ; len(known) > 0 && known[0].At <= t.At; known = known[1:] {
			turns[i].ID = known[0].ID
		}
	}
	undone := slices.DeleteFunc(slices.Concat(known, x.Undone), func(undone turn) bool {
		return len(turns) > 0 && undone.At <= turns[len(turns)-1].At
	})
	return index{Turns: turns, Undone: undone}
}

func readIndex(path string) (x index, err error) {
	if err = agent.ReadLedger(path, &x); errors.Is(err, fs.ErrNotExist) || !strings.HasSuffix(path, indexSuffix) {
		err = errors.New("berth has no list of this conversation's turns; it makes one as OpenCode opens it")
	}
	if err != nil {
		return index{}, err
	}
	return x, nil
}

func (x index) write(path string) error { return agent.WriteLedger(path, &x) }

// A history is an index that was read.
type history struct {
	index        index
	conversation launchspec.Conversation
}

// Read implements [agent.Agent].
func (Agent) Read(c launchspec.Conversation) (agent.Transcript, error) {
	if !c.Saved && c.ForkOf == "" {
		return history{conversation: c}, nil
	}
	x, err := readIndex(c.Transcript)
	return history{x, c}, err
}

// Discard implements [agent.Agent]. A copy is no more than an index until it runs.
func (Agent) Discard(c launchspec.Conversation) {
	if strings.HasSuffix(c.Transcript, indexSuffix) {
		_ = os.Remove(c.Transcript)
	}
}

// Turns implements [agent.Transcript].
func (h history) Turns() (turns []agent.Turn) {
	for _, t := range h.index.Turns {
		turns = append(turns, agent.Turn{IDs: []string{t.ID}, Prompt: t.Prompt, At: time.UnixMilli(t.At)})
	}
	return turns
}

// Answered implements [agent.Transcript]. An index never lags.
func (history) Answered() bool { return true }

// Cut implements [agent.Transcript]. OpenCode makes the copy when it is launched
// on it, and gives it its id then.
func (h history) Cut(keep int) (launchspec.Conversation, error) {
	c := h.conversation
	cut := launchspec.Conversation{ID: uuid.NewString(), ConfigDir: c.ConfigDir, Mode: c.Mode}
	if keep == 0 {
		return cut, nil
	}
	if cut.ForkOf = c.ID; !c.Saved {
		cut.ForkOf = c.ForkOf
	}
	cut.ForkAt, cut.Transcript = strconv.Itoa(keep), indexPath(filepath.Dir(c.Transcript), cut.ID)
	return cut, index{Ledger: h.index.Ledger, Turns: slices.Clone(h.index.Turns[:keep])}.write(cut.Transcript)
}
