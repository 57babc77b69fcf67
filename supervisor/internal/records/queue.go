package records

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/berth/berth/sidecar"
)

// QueueFile is the name of a queue's file, in its pane's folder. Prompts may hold secrets, so no record has them.
const QueueFile = "queue.json"

// PausedOnRequest is the one pause that lasts while a queue is empty.
const PausedOnRequest = "on request"

// A Queue is the prompts that berth holds for a pane's agent. Records share its slices, so a change makes new ones.
type Queue struct {
	Version int `json:"version"`
	// Prompts has the next one first.
	Prompts []Queued `json:"prompts"`
	// Sending is about the first prompt, which stays until its turn has ended.
	Sending Sending `json:"sending,omitzero"`
	// Paused says why no further prompt is sent.
	Paused string `json:"paused,omitempty"`
	// Added counts all the prompts so far. Calls has the latest calls that have added one.
	Added int         `json:"added"`
	Calls []QueueCall `json:"calls,omitempty"`
	// Unreadable is set if the file could not be read. Paused then says why.
	Unreadable bool `json:"-"`
}

// A Queued is one prompt in a queue.
type Queued struct {
	ID      string    `json:"id"`
	Text    string    `json:"text"`
	Command bool      `json:"command,omitempty"`
	Created time.Time `json:"created"`
	// By is the pane whose grant must cover it when it is sent, or "" for the person.
	By string `json:"by,omitempty"`
}

// A QueueCall is what a call that is repeated needs to get the same answer.
type QueueCall struct {
	Key string `json:"key"`
	ID  string `json:"id"`
}

// Sending is written before a prompt goes to a sidecar, which then takes it once however often it is called.
type Sending struct {
	// Key is [sidecar.Prompt.ID], and is "" while no prompt is being sent.
	Key string `json:"key"`
	// SidecarPID names the sidecar, and IdleSince is its [sidecar.Status.Since] then.
	SidecarPID int       `json:"sidecar_pid"`
	IdleSince  time.Time `json:"idle_since"`
	// Taken is set once the agent has the prompt.
	Taken bool `json:"taken,omitempty"`
}

// Waiting returns the prompts that the agent has not taken.
func (q Queue) Waiting() []Queued {
	if q.Sending.Taken {
		return q.Prompts[1:]
	}
	return q.Prompts
}

// IsSending reports whether the first of the waiting prompts is on its way to the agent.
func (q Queue) IsSending() bool { return q.Sending.Key != "" && !q.Sending.Taken }

// Runs reports whether the queue has work in progress, or will go on by itself.
func (q Queue) Runs() bool { return q.Sending.Key != "" || len(q.Prompts) > 0 && q.Paused == "" }

// LooksLike reports whether two queues are listed alike.
func (q Queue) LooksLike(other Queue) bool {
	return slices.Equal(q.Waiting(), other.Waiting()) && q.Paused == other.Paused && q.IsSending() == other.IsSending()
}

// Equal reports whether two queues are stored alike.
func (q Queue) Equal(other Queue) bool {
	return q.LooksLike(other) && q.Sending == other.Sending && q.Added == other.Added
}

// QueueAfter returns the queue after any change of the record. A turn that ends badly pauses it in the
// same step, so nobody sees an idle agent without seeing whether its queue goes on.
func (r Record) QueueAfter(before Record) Queue {
	q := r.Queue
	switch setback := r.setback(); {
	case q.Paused == PausedOnRequest, q.Unreadable:
	case len(q.Waiting()) == 0:
		q.Paused = ""
	case q.Paused == "" && setback != before.setback():
		q.Paused = setback
	}
	return q
}

// setback says how the agent's last turn fell short, unless berth may yet go on with that turn's work.
func (r Record) setback() string {
	switch last := r.Status.LastTurn; {
	case r.Status.State == sidecar.Running: // The next program to report may be another.
		return "the program no longer reports its state"
	case r.Limit.Step != "", last.Denied:
		return ""
	case last.Outcome == sidecar.Failed:
		return "a turn failed"
	case last.Outcome == sidecar.Interrupted:
		return "a turn was interrupted"
	case last.Outcome == sidecar.Unfinished:
		return "a turn was left unfinished"
	default:
		return ""
	}
}

func (s Store) queuePath(pane string) string { return filepath.Join(s.Home.PaneDir(pane), QueueFile) }

// SaveQueue writes a pane's queue.
func (s Store) SaveQueue(pane string, q Queue) error {
	q.Version = Version
	return writeJSON(s.queuePath(pane), q)
}

// MoveQueue gives one pane's queue to another. After a crash, exactly one of them has it.
func (s Store) MoveQueue(from, to string) error { return os.Rename(s.queuePath(from), s.queuePath(to)) }

// loadQueue reads a pane's queue. A file that it cannot read is left as it is.
func (s Store) loadQueue(pane string) (q Queue) {
	path := s.queuePath(pane)
	switch err := readJSON(path, &q); {
	case errors.Is(err, fs.ErrNotExist):
		return Queue{}
	case err != nil, q.Version != Version, q.Sending != Sending{} && len(q.Prompts) == 0:
		return Queue{Unreadable: true, Paused: fmt.Sprintf("%s is damaged, or from a newer berth", path)}
	default:
		return q
	}
}
