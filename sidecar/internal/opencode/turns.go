package opencode

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/turnlist"
)

// lists has each conversation's turns as the plugin last reported them, since only a running
// OpenCode can read its database. Their times are in milliseconds, and stay the same in a copy.
const lists turnlist.Suffix = ".opencode.json"

// withIDs gives each listed turn the id of the last known one that began after the
// turn before it, and no later than itself. A turn is noted just before OpenCode
// gets its prompt, so that is the same turn. One made without berth gets a new id.
func withIDs(listed []turnlist.Entry, before turnlist.List) turnlist.List {
	known, turns := before.Turns, make([]turnlist.Entry, len(listed))
	for i, t := range listed {
		t.ID, t.Prompt = fmt.Sprintf("opencode-%d-%d", i+1, t.At.UnixMilli()), agent.Excerpt(t.Prompt)
		if j := slices.IndexFunc(before.Undone, func(e turnlist.Entry) bool { return e.At.Equal(t.At.Time) }); j >= 0 {
			t.ID = before.Undone[j].ID
		}
		for ; len(known) > 0 && !known[0].At.After(t.At.Time); known = known[1:] {
			t.ID = known[0].ID
		}
		turns[i] = t
	}
	undone := slices.DeleteFunc(slices.Concat(known, before.Undone), func(e turnlist.Entry) bool {
		return len(turns) > 0 && !e.At.After(turns[len(turns)-1].At.Time)
	})
	return turnlist.List{Turns: turns, Undone: undone}
}

func readList(path string) (turnlist.List, error) {
	list, err := turnlist.Read(path)
	if errors.Is(err, fs.ErrNotExist) || !lists.Matches(path) {
		err = errors.New("berth has no list of this conversation's turns; it makes one as OpenCode opens it")
		return turnlist.List{}, err
	}
	return list, err
}

// readConversation is [agent.Transcripts.Read].
func readConversation(c launchspec.Conversation) (read agent.Transcript, err error) {
	var list turnlist.List
	if c.Saved || c.ForkOf != "" {
		list, err = readList(c.Transcript)
	}
	read = list.Transcript()
	read.Rewind = func(keep int) (launchspec.Conversation, error) { return rewind(c, list, keep) }
	return read, err
}

// rewind only describes the copy. OpenCode makes it when it is launched on it, and gives it its id then.
func rewind(c launchspec.Conversation, list turnlist.List, keep int) (launchspec.Conversation, error) {
	copied := launchspec.Conversation{ID: uuid.NewString(), ConfigDir: c.ConfigDir, Mode: c.Mode}
	if keep == 0 {
		return copied, nil
	}
	copied.ForkOf = c.ForkOf
	if c.Saved {
		copied.ForkOf = c.ID
	}
	copied.ForkAt, copied.Transcript = strconv.Itoa(keep), lists.Path(filepath.Dir(c.Transcript), copied.ID)
	return copied, list.First(keep).Write(copied.Transcript)
}
