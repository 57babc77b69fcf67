// Package records stores what the supervisor knows: one file for each pane.
package records

import (
	"cmp"
	"encoding/json"
	"fmt"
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

const (
	// Version is the format of the files that this package writes.
	Version = 1
	// hostedVersion is that of a record with a host. A berth that knows no hosts
	// would take its paths for this machine's, so it must not read one.
	hostedVersion = 2
)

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
	// Visited is the folders that the agent worked in before Dir, the latest last.
	Visited []string `json:"visited,omitempty"`
	// Host is the machine that the pane is on for good, or "" for this one. Its
	// paths and process ids are those of that machine.
	Host string `json:"host,omitempty"`
	// LaunchedIn is the folder on this machine from which it was sent to a host.
	LaunchedIn string `json:"launched_in,omitempty"`
	// Unreachable is set from when the link drops until Status is current again.
	Unreachable bool `json:"-"`
	// Lane is set once a handoff has chosen one in place of the profile's.
	Lane launchspec.Lane `json:"lane,omitempty"`
	// Worktrees is those that berth made for the pane.
	Worktrees []string `json:"worktrees,omitempty"`
	// Moving is set from before an undo, redo, fork or handoff ends the agent
	// until the next one has started.
	Moving  *Move   `json:"moving,omitempty"`
	Lineage Lineage `json:"lineage,omitzero"`
	// Opening is set until the pane's first program has started.
	Opening bool `json:"opening,omitempty"`

	// OpenedBy is the pane that asked for this one, and Depth counts such steps
	// back to the person.
	OpenedBy string `json:"opened_by,omitempty"`
	Depth    int    `json:"depth,omitempty"`

	Created time.Time `json:"created"`
	// Used is when the pane was last launched or attached to, and Selected when
	// it last got its tab's focus.
	Used     time.Time `json:"used"`
	Selected time.Time `json:"selected,omitzero"`
	// Unseen is set from the end of a turn that no terminal showed, until one does.
	Unseen bool `json:"unseen,omitempty"`

	Tmux  TmuxPlace `json:"tmux,omitzero"`
	Shown TmuxView  `json:"-"`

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
	// Services names those that the pane may have.
	Services []string `json:"services,omitempty"`
	// Provided names the provider's variables that the program got.
	Provided []string `json:"provided,omitempty"`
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

// Load returns a record for every pane's folder, oldest first, and an error for
// each that it cannot read, or not in this format. Those are left as they are.
func (s Store) Load() (all []Record, unread map[string]error) {
	unread = map[string]error{}
	entries, _ := os.ReadDir(s.Home.Path("panes"))
	for _, entry := range entries {
		if !entry.IsDir() || !IsID(entry.Name()) {
			continue
		}
		if record, err := s.load(entry.Name()); err != nil {
			unread[entry.Name()] = err
		} else {
			all = append(all, record)
		}
	}
	slices.SortFunc(all, Compare)
	return all, unread
}

// Save writes a record.
func (s Store) Save(record Record) error {
	record.Version, record.Status = Version, record.Status.Storable()
	if record.Host != "" {
		record.Version = hostedVersion
	}
	return writeJSON(s.path(record.Pane), record)
}

// Remove deletes everything that is kept for a pane. The ids given out so far
// are noted first, since the pane's folder was the proof that its own was used.
func (s Store) Remove(pane string, used IDs) error {
	if err := s.note(used); err != nil {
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
	if err = json.Unmarshal(content, &header); err == nil && header.Version > hostedVersion {
		return fmt.Errorf("%s has format %d, and this berth reads up to %d; it is left as it is, for a newer berth", path, header.Version, hostedVersion)
	}
	if header.Version < Version || json.Unmarshal(content, value) != nil {
		return errDamaged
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
