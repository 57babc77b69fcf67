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

// An intent records what [Add] is about to make, so that [Discard] can roll that back even after a crash. Its
// file is beside the worktree, and gets one line of JSON before each step. Later lines override earlier ones.
type intent struct {
	Version int    `json:"version"`
	Git     string `json:"git"`
	Source  string `json:"source"`
	Branch  string `json:"branch"`
	// Base is the commit at which a new branch starts. It is empty for an existing one.
	Base string `json:"base,omitempty"`
	// Wanted is a folder that is about to be made, and which another launch may make first. Top is the folder
	// once this launch has made it.
	Wanted string `json:"wanted,omitempty"`
	Top    string `json:"top,omitempty"`
	// Ready is set once somebody may work in the worktree.
	Ready bool `json:"ready,omitempty"`

	id string
	// file is locked. The git commands that make things inherit it as their standard input, so the lock stays
	// held while such a git runs on after its supervisor has died.
	file *os.File
}

// openIntent waits for the lock on a launch's intent, and reads it.
func openIntent(root, id string, flags int) (*intent, error) {
	file, err := os.OpenFile(filepath.Join(root, intentPrefix+id), os.O_RDWR|os.O_APPEND|flags, 0o600)
	if err != nil {
		return nil, err
	}
	i := &intent{Version: intentVersion, id: id, file: file}
	// home.Lock cannot serve here: it hides its descriptor, and this lock is meant to be inherited.
	if err := errors.Join(syscall.Flock(int(file.Fd()), syscall.LOCK_EX), i.read(file.Name())); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return i, nil
}

func (i *intent) read(path string) error {
	content, err := os.ReadFile(path)
	for line := range strings.Lines(string(content)) {
		_ = json.Unmarshal([]byte(line), i) // A truncated line describes a step that never began.
	}
	if i.Version > intentVersion {
		return fmt.Errorf("%s has format %d; upgrade berth to read it", path, i.Version)
	}
	return err
}

func (i *intent) write() error { return json.NewEncoder(i.file).Encode(i) }

// forgetIntents removes the intents and the facts of a worktree that is gone.
func forgetIntents(top string) {
	_ = os.Remove(factsPath(top))
	entries, _ := os.ReadDir(filepath.Dir(top))
	for _, entry := range entries {
		var i intent
		path := filepath.Join(filepath.Dir(top), entry.Name())
		if strings.HasPrefix(entry.Name(), intentPrefix) && i.read(path) == nil && i.Top == top {
			_ = os.Remove(path)
		}
	}
}
