// Package records stores what the supervisor knows: one file for each pane.
package records

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
)

// Version is the format of every file that this package writes.
const Version = 1

// A Record is one pane. It holds no token and no value of any variable.
type Record struct {
	Version int    `json:"version"`
	Pane    string `json:"pane"`
	Tab     string `json:"tab"`
	Name    string `json:"name,omitempty"`

	// What to launch: a profile, or else a command.
	Profile string   `json:"profile,omitempty"`
	Command string   `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
	Dir     string   `json:"cwd"`
	// Lane is set once a handoff has chosen one in place of the profile's.
	Lane launchspec.Lane `json:"lane,omitempty"`
	// Worktrees is those that berth made for the pane.
	Worktrees []string `json:"worktrees,omitempty"`
	// Moving is set from before an undo, redo, fork or handoff ends the agent
	// until the next one has started.
	Moving  *Move   `json:"moving,omitempty"`
	Lineage Lineage `json:"lineage,omitzero"`

	// OpenedBy is the pane that asked for this one, and Depth counts such steps
	// back to the person.
	OpenedBy string `json:"opened_by,omitempty"`
	Depth    int    `json:"depth,omitempty"`

	Created time.Time `json:"created"`
	// Used is when the pane was last launched or attached to, and Selected when
	// it last got its tab's focus.
	Used     time.Time `json:"used"`
	Selected time.Time `json:"selected,omitzero"`

	Launch Launch         `json:"launch"`
	Status sidecar.Status `json:"status"`
}

// A Launch is what the pane's last launch decided.
type Launch struct {
	Kind string          `json:"kind"`
	Lane launchspec.Lane `json:"lane,omitempty"`
	// Settings is the path of the settings file.
	Settings string             `json:"settings"`
	Grant    api.Grant          `json:"grant"`
	EnvMode  launchspec.EnvMode `json:"env_mode"`
	Tools    bool               `json:"tools,omitempty"`
	// TokenHash is empty once the token is revoked.
	TokenHash string `json:"token_hash,omitempty"`
	Mark      string `json:"mark"`
	// Binary is the copy of berth that the sidecar runs.
	Binary     string `json:"binary"`
	SidecarPID int    `json:"sidecar_pid,omitempty"`
}

// Live reports whether the pane's program has not exited.
func (r Record) Live() bool { return r.Status.State != sidecar.Exited }

// IsAgent reports whether the pane's program is an agent.
func (r Record) IsAgent() bool {
	kind, err := launchspec.KindNamed(r.Launch.Kind)
	return err == nil && kind.IsAgent()
}

// Compare orders records by their ids, oldest first.
func Compare(a, b Record) int { return cmp.Compare(number(a.Pane), number(b.Pane)) }

// A Store is the records of one state folder.
type Store struct{ Home home.Home }

func (s Store) path(pane string) string { return filepath.Join(s.Home.PaneDir(pane), "record.json") }

// Load returns every record that can be read, oldest first, and an error for
// each that cannot. Those are left as they are.
func (s Store) Load() (all []Record, unread []error) {
	entries, _ := os.ReadDir(s.Home.Path("panes"))
	for _, entry := range entries {
		var record Record
		switch err := readJSON(s.path(entry.Name()), &record); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			unread = append(unread, err)
		default:
			all = append(all, record)
		}
	}
	slices.SortFunc(all, Compare)
	return all, unread
}

// Save writes a record.
func (s Store) Save(record Record) error {
	record.Version, record.Status = Version, record.Status.Storable()
	return writeJSON(s.path(record.Pane), record)
}

// Remove deletes everything that is kept for a pane. The ids given out so far
// are noted first, since the pane's folder was the proof that its own was used.
func (s Store) Remove(pane string, used IDs) error {
	used.Version = Version
	if err := writeJSON(s.Home.Path("ids.json"), used); err != nil {
		return err
	}
	return os.RemoveAll(s.Home.PaneDir(pane))
}

func readJSON(path string, value any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var header struct{ Version int }
	if err = json.Unmarshal(content, &header); err == nil && header.Version != Version {
		return fmt.Errorf("%s has format %d, and this berth reads format %d", path, header.Version, Version)
	}
	if err = json.Unmarshal(content, value); err != nil {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	return nil
}

func writeJSON(path string, value any) error {
	content, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, append(content, '\n'), 0o600, renameio.WithTempDir(dir))
}
