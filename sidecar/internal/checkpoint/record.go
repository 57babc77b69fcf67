package checkpoint

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// format is the version of records. Format 1 attributed to a turn all that changed while it ran, and named no
// tool calls.
const format = 2

// A record is what is stored about one turn.
type record struct {
	id string

	Format int       `json:"format"`
	Pane   string    `json:"pane"`
	PID    int       `json:"pid,omitempty"` // of the process that will end the turn
	Began  time.Time `json:"began"`
	Ended  time.Time `json:"ended,omitzero"`
	Heads  heads     `json:"heads,omitempty"` // as the turn began
	Whole  bool      `json:"whole,omitempty"` // both checkpoints were taken
	// Edits is what the agent did, and Others the paths that somebody else changed.
	Edits  []edit     `json:"edits,omitempty"`
	Others []filename `json:"others,omitempty"`
	// Left is what the agent changed and an undo cannot take back.
	Left []Left `json:"left,omitempty"`
	// Commands says when the turn's commands ran, and IgnoredFolders where they may have written unseen.
	Commands       []span     `json:"commands,omitempty"`
	IgnoredFolders []filename `json:"ignored_folders,omitempty"`
	// Plain is set for the turn of a plain program.
	Plain bool `json:"plain,omitempty"`
	// Part counts the parts of a turn from 0.
	Part int `json:"part,omitempty"`
	// RevertedBy has the names under which reverts of this turn alone were recorded.
	RevertedBy []string `json:"reverted_by,omitempty"`
	// Reverts is for a change that berth made. It has the records that this takes back, each as the time at which
	// it began, since their names can change.
	Reverts []time.Time `json:"reverts,omitempty"`
	// Name and Taken are for the revert of one turn. Taken has that turn's edits, without those of earlier reverts.
	Name  string `json:"name,omitempty"`
	Taken []edit `json:"taken,omitempty"`
	// Arrived is for a record that is of no turn. It has the folders that got their names by a rename since Began.
	Arrived []filename `json:"arrived,omitempty"`
}

// byBerth reports whether the record is of an undo, a redo or a revert, and not of a turn.
func (r record) byBerth() bool { return r.PID == 0 }

func (r record) takesBack(other record) bool {
	return slices.ContainsFunc(r.Reverts, other.Began.Equal)
}

// An edit is what happened to one path. In a turn, After is how the turn left the
// path, and Before is that without the agent's changes.
type edit struct {
	Path   filename `json:"path"`
	Before state    `json:"before,omitzero"`
	After  state    `json:"after,omitzero"`
	// Since is a time from which the path had the state Before, in nanoseconds, or 0 if that is unknown.
	Since int64 `json:"since,omitempty"`
	// Call is the label of the last tool call that changed the path. Named is set
	// if every such call named it, so that it is surely the agent's change.
	Call  string `json:"call,omitempty"`
	Named bool   `json:"named,omitempty"`
	// Private is set if git ignores the path, so that its content is never shown.
	Private bool `json:"private,omitempty"`
	// Unsure is set if Before is from some time before the turn, so that a change of somebody else's may be included.
	Unsure bool `json:"unsure,omitempty"`
	// Conflict is set if somebody else's change cannot be separated from the agent's.
	Conflict *conflict `json:"clash,omitempty"`
}

func comparePaths(a, b edit) int { return cmp.Compare(a.Path, b.Path) }

// A conflict describes a path whose changes did not merge. Going back to the edit's Before then reverts
// somebody else's change too.
type conflict struct {
	// Made is how the agent last left the path.
	Made state `json:"made,omitzero"`
	// Skipped has other people's versions that the agent then changed.
	Skipped []state `json:"buried,omitempty"`
	// Exchanged has the versions that came before Made: the agent's and somebody else's in turn, the oldest first.
	Exchanged []state `json:"exchanged,omitempty"`
}

// states returns every version that the edit refers to.
func (e edit) states() []state {
	if e.Conflict == nil {
		return []state{e.Before, e.After}
	}
	return slices.Concat([]state{e.Before, e.After, e.Conflict.Made}, e.Conflict.Skipped, e.Conflict.Exchanged)
}

// versions returns the versions that followed Before: the agent's and somebody else's in turn.
func (e edit) versions() []state {
	switch c := e.Conflict; {
	case c == nil:
		return []state{e.After}
	case len(c.Exchanged) == 0 && len(c.Skipped) > 0: // An older berth did not record what the agent did first.
		return []state{e.Before, c.Skipped[0], c.Made, e.After}
	default:
		return slices.Concat(c.Exchanged, []state{c.Made, e.After})
	}
}

// A filename is a path in the working folder. It need not be UTF-8, and so
// would not survive as a plain JSON string.
type filename string

func (n filename) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(n))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (n *filename) UnmarshalText(text []byte) error {
	name, err := strconv.Unquote(`"` + string(text) + `"`)
	*n = filename(name)
	return err
}

// running reports whether the turn is still under way. A pid that was reused
// errs on the safe side: another pane's undo then asks for --force.
func (r record) running() bool { return r.Ended.IsZero() && r.PID > 0 && syscall.Kill(r.PID, 0) == nil }

func (p place) read(id string) (record, error) {
	r := record{id: id}
	data, err := os.ReadFile(p.path("turns", id))
	if errors.Is(err, fs.ErrNotExist) {
		return r, errors.New("the turn has no checkpoint: none was taken, or it was pruned")
	} else if err != nil {
		return r, err
	}
	err = json.Unmarshal(data, &r)
	if r.Format > format {
		return r, fmt.Errorf("the turn's checkpoint has format %d; upgrade berth to read it", r.Format)
	} else if err != nil {
		return r, fmt.Errorf("the turn's checkpoint is damaged: %w", err)
	}
	return r, nil
}

// recordsWith yields the readable records whose JSON has that text, and spends no time on decoding the others.
func (p place) recordsWith(text string) iter.Seq[record] {
	return func(yield func(record) bool) {
		for _, id := range p.list("turns") {
			r := record{id: id}
			data, _ := os.ReadFile(p.path("turns", id))
			wanted := bytes.Contains(data, []byte(text)) && json.Unmarshal(data, &r) == nil && r.Format <= format
			if wanted && !yield(r) {
				return
			}
		}
	}
}

func (p place) write(r record) error {
	r.Format = format
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return replaceFile(p.path("turns", r.id), data)
}

// finish records that a turn is over, and deletes its opening manifest.
func (p place) finish(r record, at time.Time) error {
	if r.Ended.IsZero() {
		r.Ended = at
	}
	if !r.Whole {
		r.Edits, r.Others, r.Left = nil, nil, nil
	}
	return errors.Join(p.write(r), os.RemoveAll(p.path("open", r.id)))
}

// whyNotUndoable returns the reason for which a turn was marked as not undoable, or "".
func (p place) whyNotUndoable(id string) string {
	reason, err := os.ReadFile(p.path("spoiled", id))
	if err == nil && len(reason) == 0 {
		return "a checkpoint was missed"
	}
	return string(reason)
}

// undoable returns a turn's record, or why its files cannot be undone.
func (p place) undoable(turn string) (record, error) {
	if reason := p.whyNotUndoable(key(turn)); reason != "" {
		return record{}, errors.New(reason)
	}
	switch r, err := p.read(key(turn)); {
	case err != nil || r.Whole:
		return r, err
	case r.running():
		return r, errors.New("the turn has not finished")
	default:
		return r, errors.New("the turn ended without a closing checkpoint")
	}
}

// A turn is recorded in several parts if the agent leaves the folder and comes back.
func partName(turn string, index int) string {
	if index == 0 {
		return turn
	}
	return fmt.Sprintf("%s#%d", turn, index+1)
}

// nextPart returns the index of the first part of a turn that has not been begun.
func (s *Store) nextPart(turn string) (index int) {
	for s.Knows(partName(turn, index)) {
		index++
	}
	return index
}

// parts returns the names of a turn's parts, the oldest first.
func (s *Store) parts(turn string) []string {
	names := []string{turn}
	for s.Knows(partName(turn, len(names))) {
		names = append(names, partName(turn, len(names)))
	}
	return names
}

// records returns the records of all parts of the turns. It fails if one of them is not undoable.
func (s *Store) records(turns ...string) ([]record, error) {
	var all []record
	for _, turn := range turns {
		for _, part := range s.parts(turn) {
			r, err := s.place().undoable(part)
			if err != nil {
				return nil, err
			}
			all = append(all, r)
		}
	}
	return all, nil
}

// Knows reports whether a checkpoint was ever begun for the turn.
func (s *Store) Knows(turn string) bool {
	_, err := os.Stat(s.place().path("turns", key(turn)))
	return err == nil || s.place().whyNotUndoable(key(turn)) != ""
}

// Rename gives a finished turn another name. If that fails, the turn has no checkpoint, and an undo reports so.
func (s *Store) Rename(turn, name string) {
	for i, part := range slices.Backward(s.parts(turn)) {
		for _, folder := range []string{"spoiled", "turns"} {
			err := os.Rename(s.place().path(folder, key(part)), s.place().path(folder, key(partName(name, i))))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return
			}
		}
	}
}
