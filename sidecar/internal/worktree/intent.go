package worktree

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

const (
	intentVersion = 1
	intentPrefix  = ".launch-"
)

// An intent says what [Add] is about to make, so that [Discard] can take that back
// after a crash too. Its file lies beside the worktree, and gets a whole line ahead
// of each step. A later line adds to the ones before.
type intent struct {
	Version int    `json:"version"`
	Git     string `json:"git"`
	Source  string `json:"source"`
	Branch  string `json:"branch"`
	// Base is the commit at which a new branch starts. It is empty for an existing one.
	Base string `json:"base,omitempty"`
	// Wanted is a folder that is about to be made, and may turn out to be another
	// launch's. Top is one that has been made.
	Wanted string `json:"wanted,omitempty"`
	Top    string `json:"top,omitempty"`
	// Ready is set once somebody may work in the worktree.
	Ready bool `json:"ready,omitempty"`

	id string
	// file is locked. The git commands that make things get it as their input, so
	// that the lock lasts as long as a git that has outlived its supervisor.
	file *os.File
}

// openIntent waits for the lock on a launch's intent, and reads it.
func openIntent(root, id string, flags int) (*intent, error) {
	file, err := os.OpenFile(filepath.Join(root, intentPrefix+id), os.O_RDWR|os.O_APPEND|flags, 0o600)
	if err != nil {
		return nil, err
	}
	i := &intent{Version: intentVersion, id: id, file: file}
	if err := errors.Join(syscall.Flock(int(file.Fd()), syscall.LOCK_EX), i.read(file.Name())); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return i, nil
}

func (i *intent) read(path string) error {
	content, err := os.ReadFile(path)
	for line := range strings.Lines(string(content)) {
		_ = json.Unmarshal([]byte(line), i) // A line that was cut short was never acted on.
	}
	if i.Version > intentVersion {
		return fmt.Errorf("%s has format %d; upgrade berth to read it", path, i.Version)
	}
	return err
}

func (i *intent) write() error { return json.NewEncoder(i.file).Encode(i) }

// forgetIntents removes the intents of a worktree that is gone.
func forgetIntents(top string) {
	entries, _ := os.ReadDir(filepath.Dir(top))
	for _, entry := range entries {
		var i intent
		path := filepath.Join(filepath.Dir(top), entry.Name())
		if strings.HasPrefix(entry.Name(), intentPrefix) && i.read(path) == nil && i.Top == top {
			_ = os.Remove(path)
		}
	}
}
