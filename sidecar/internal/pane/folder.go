package pane

import (
	"os"
	"path/filepath"
	"sync"

	"github.com/berth/berth/sidecar/internal/checkpoint"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A workingFolder is where a run's agent works, which the agent may change.
type workingFolder struct {
	// launched is the folder in which the agent was started.
	launched string
	// checkpoints returns the store of a folder, or nil if checkpoints are off.
	checkpoints func(dir string) *checkpoint.Store

	mu      sync.Mutex
	current string
}

// WorkIn implements [agent.Pane].
func (r *run) WorkIn(dir string) {
	f := &r.folder
	f.mu.Lock()
	defer f.mu.Unlock()
	if !filepath.IsAbs(dir) || !isFolder(dir) || fspath.Same(dir, f.current) {
		return
	}
	f.current = filepath.Clean(dir)
	if fspath.Same(dir, f.launched) {
		f.current = f.launched // Agents resolve links, and the person's own name for the folder should stay.
	}
	r.turns.files.MoveTo(f.checkpoints(f.current))
	go r.turns.warm(r.life)
	r.pane.journal.update(func(s *wire.Status) { s.Dir = f.current })
	r.pane.save()
}

// leaveRemovedFolder returns to the launch's folder if the agent, as it exited,
// removed a worktree in which it never had a turn.
func (r *run) leaveRemovedFolder() {
	if status := r.pane.journal.current(); status.Dir != "" && !status.Conversation.Saved && !isFolder(status.Dir) {
		r.WorkIn(r.folder.launched)
	}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
