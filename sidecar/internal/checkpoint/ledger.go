package checkpoint

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"syscall"
	"time"
)

// format is the version of records and manifests.
const format = 1

// A record is a turn's entry in the ledger.
type record struct {
	id string

	Format int       `json:"format"`
	Pane   string    `json:"pane"`
	PID    int       `json:"pid,omitempty"` // of the process that will end the turn
	Began  time.Time `json:"began"`
	Ended  time.Time `json:"ended,omitzero"`
	Heads  heads     `json:"heads,omitempty"` // as the turn began
	Whole  bool      `json:"whole,omitempty"` // both checkpoints were taken
	Edits  []edit    `json:"edits,omitempty"`
}

// An edit is what happened to one path.
type edit struct {
	Path   filename `json:"path"`
	Before state    `json:"before,omitzero"`
	After  state    `json:"after,omitzero"`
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
func (r record) running() bool {
	return r.Ended.IsZero() && r.PID > 0 && syscall.Kill(r.PID, 0) == nil
}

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

func (p place) write(r record) error {
	r.Format = format
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return replaceFile(p.path("turns", r.id), data)
}

// finish records that a turn is over, and lets go of its opening manifest.
func (p place) finish(r record, at time.Time) error {
	if r.Ended.IsZero() {
		r.Ended = at
	}
	if !r.Whole {
		r.Edits = nil
	}
	return errors.Join(p.write(r), os.RemoveAll(p.path("open", r.id)))
}

// spoiled returns the reason that a turn was spoiled for, or "".
func (p place) spoiled(id string) string {
	reason, err := os.ReadFile(p.path("spoiled", id))
	if err == nil && len(reason) == 0 {
		return "a checkpoint was missed"
	}
	return string(reason)
}

// undoable returns a turn's record, or why its files cannot be undone.
func (p place) undoable(turn string) (record, error) {
	if reason := p.spoiled(key(turn)); reason != "" {
		return record{}, errors.New(reason)
	}
	switch r, err := p.read(key(turn)); {
	case err != nil || r.Whole:
		return r, err
	case r.running():
		return r, errors.New("the turn has not finished")
	default:
		return r, errors.New("the turn was cut short before its closing checkpoint")
	}
}

// Rename gives a finished turn another name. One that fails is left without a
// checkpoint, which an undo says.
func (s *Store) Rename(turn, name string) {
	for _, folder := range []string{"spoiled", "turns"} {
		err := os.Rename(s.place().path(folder, key(turn)), s.place().path(folder, key(name)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return
		}
	}
}
