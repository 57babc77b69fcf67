package status

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/google/renameio/v2"
	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/sidecar/internal/wire"
)

const fileName = "status.json"

// Saved is what a sidecar leaves on disk, for a supervisor that is not running now.
type Saved struct {
	Version int         `json:"version"`
	Status  wire.Status `json:"status"`
	// Marks has the marks of the earlier launches whose processes still run.
	Marks []string `json:"marks,omitempty"`
	// HandedOver is set once all the pane's processes belong to another pane.
	HandedOver bool `json:"handed_over,omitempty"`
}

// A File saves an owner's status in a pane's folder. It never holds the owner's lock while it writes.
type File struct {
	Owner *Owner
	Dir   string
	Log   hclog.Logger
	// Processes returns those two fields of [Saved].
	Processes func() (marks []string, handedOver bool)

	mu        sync.Mutex
	savedExit bool
}

// Save returns once the current status is on disk, or a failure has been logged.
func (f *File) Save() { f.save(f.Owner.Current) }

func (f *File) save(get func() wire.Status) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.savedExit {
		return
	}
	saved := Saved{Version: wire.Version, Status: get().Storable()}
	saved.Marks, saved.HandedOver = f.Processes()
	f.savedExit = saved.Status.State == wire.Exited
	content, err := json.Marshal(saved)
	if err == nil {
		err = renameio.WriteFile(filepath.Join(f.Dir, fileName), content, 0o600, renameio.WithTempDir(f.Dir))
	}
	if err != nil {
		f.Log.Warn("sidecar.save_failed", "error", err)
	}
}

// SaveTurns saves the status as each turn begins and ends, until ctx ends. If the machine
// goes down while no supervisor runs, nothing else shows that a turn was left unfinished.
func (f *File) SaveTurns(ctx context.Context) {
	for inTurn := false; ; inTurn = !inTurn {
		if _, err := f.Owner.Await(ctx, func(s wire.Status) bool { return s.InTurn != inTurn }); err != nil {
			return
		}
		f.Save()
	}
}

// PublishExit makes the status final. It is on disk before any watcher hears of it.
func (f *File) PublishExit(exitCode int, lastScreen *wire.Screen) {
	final := f.Owner.Current()
	final.State, final.Since, final.ExitCode, final.LastScreen = wire.Exited, time.Now(), &exitCode, lastScreen
	final.Question, final.Choice, final.Suspended = "", false, false
	final.Clients, final.ShownIn, final.Seats = 0, nil, nil
	if !final.LastIdle.IsZero() { // If this sidecar has launched nothing, another may be using the folder by now.
		f.save(func() wire.Status { return final })
	}
	f.Owner.update(func(s *wire.Status) { *s = final })
}

// Read returns what a sidecar saved last in a pane's folder.
func Read(dir string) (saved Saved, ok bool) {
	content, err := os.ReadFile(filepath.Join(dir, fileName))
	ok = err == nil && json.Unmarshal(content, &saved) == nil
	return saved, ok
}

// Reset makes a pane's folder ready for a new sidecar, without what an earlier one saved.
func Reset(dir string) error {
	_ = os.Remove(filepath.Join(dir, fileName))
	return os.MkdirAll(dir, 0o700)
}
