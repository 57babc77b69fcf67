package agent

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/launchspec"
)

const ledgerVersion = 1

// A Ledger is embedded in the list of turns that berth keeps, in [Run.Ledgers],
// for an agent whose transcripts it cannot read.
type Ledger struct {
	Version int `json:"version"`
	// Dir is the folder in which the conversation, or a copy's original, was last launched.
	Dir string `json:"dir,omitempty"`
}

func (l *Ledger) header() *Ledger { return l }

type ledgered interface{ header() *Ledger }

// ReadLedger reads a list of turns.
func ReadLedger(path string, into ledgered) error {
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, into)
	}
	if version := into.header().Version; err == nil && version != ledgerVersion {
		err = fmt.Errorf("it has format %d, and this berth reads format %d", version, ledgerVersion)
	}
	if err != nil {
		return fmt.Errorf("cannot read the list of turns %s: %w", path, err)
	}
	return nil
}

// WriteLedger replaces a list of turns atomically.
func WriteLedger(path string, list ledgered) error {
	list.header().Version = ledgerVersion
	content, err := json.Marshal(list)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o700)
	}
	if err == nil {
		err = renameio.WriteFile(path, content, launchspec.FileMode, renameio.WithTempDir(filepath.Dir(path)))
	}
	if err != nil {
		return fmt.Errorf("cannot keep the list of turns: %w", err)
	}
	return nil
}

// Gist returns as much of a prompt as a list of turns, or of panes, has room for.
func Gist(prompt string) string { return fmt.Sprintf("%.200s", prompt) }
