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
	"github.com/berth/berth/sidecar/transcript"
)

// lists has each conversation's turns as the plugin last reported them, with the names
// of their checkpoints. Their times are in milliseconds, and stay the same in a copy.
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
	var damage []error
	var unknown error
	if c.Saved && err == nil {
		list, damage, unknown = upToDate(list, c)
	}
	if unknown != nil {
		damage = append(damage, unknown)
		unknown = fmt.Errorf(`a copy could lose turns, since berth cannot check them in OpenCode's database: %w; `+
			`"berth doctor" tells whether OpenCode's version is a tested one`, unknown)
	}
	read = list.Transcript()
	for _, each := range damage {
		read.AddDamage(each)
	}
	read.CanRewind = func(int) error { return unknown }
	read.Rewind = func(keep int) (launchspec.Conversation, error) {
		if unknown != nil {
			return launchspec.Conversation{}, unknown
		}
		return rewind(c, list, keep)
	}
	return read, err
}

// upToDate returns the list with the turns that the database has, since the person may have made or taken back
// some without berth. If the database cannot be read or has an unknown shape, it returns the list as it is, and why.
func upToDate(list turnlist.List, c launchspec.Conversation) (_ turnlist.List, damage []error, unknown error) {
	var stored []turnlist.Entry
	r := reader{wanted: transcript.Selection{Kinds: []transcript.Kind{transcript.Prompt}}}
	r.yield = func(e transcript.Entry) bool {
		if e.Kind == transcript.Damaged {
			damage = append(damage, errors.New(e.Text))
		} else if e.TurnID != "" {
			at := turnlist.Millis(e.At.UnixMilli())
			stored = append(stored, turnlist.Entry{Prompt: agent.Excerpt(e.Text), At: at})
		}
		return true
	}
	if err := r.read(c); err != nil {
		return list, damage, err
	}
	// Only the last turn may have yet to be stored.
	if len(stored) == 0 && r.undoneFrom == "" && len(list.Turns) > 1 {
		return list, damage, fmt.Errorf("%s has none of the %d turns that OpenCode listed", r.path, len(list.Turns))
	}
	turns := withIDs(stored, list).Turns
	if n := len(list.Turns); n > 0 { // A turn is noted before OpenCode stores its prompt.
		last := list.Turns[n-1]
		isLast := func(e turnlist.Entry) bool { return e.ID == last.ID }
		if last.At.UnixMilli() > r.reply.created && !slices.ContainsFunc(turns, isLast) {
			turns = append(turns, last)
		}
	}
	list.Turns = turns
	return list, damage, nil
}

// rewind only describes the copy. OpenCode makes it when it is launched on it, and gives it its id then.
func rewind(c launchspec.Conversation, list turnlist.List, keep int) (launchspec.Conversation, error) {
	copied := launchspec.Conversation{ID: uuid.NewString(), ConfigDir: c.ConfigDir, Mode: c.Mode}
	// A conversation in which berth sees no turn may still have messages, so it is copied whole.
	if keep == 0 && (len(list.Turns) > 0 || !c.Saved && c.ForkOf == "") {
		return copied, nil
	}
	copied.ForkOf = c.ForkOf
	if c.Saved {
		copied.ForkOf = c.ID
	}
	copied.ForkAt, copied.Transcript = strconv.Itoa(keep), lists.Path(filepath.Dir(c.Transcript), copied.ID)
	return copied, list.First(keep).Write(copied.Transcript)
}
