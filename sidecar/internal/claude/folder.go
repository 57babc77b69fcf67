package claude

import (
	"path/filepath"
	"sync"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/claude/transcript"
)

// A folderTracker follows the folder that Claude works in.
//
// A hook's cwd does not tell by itself, because it also follows the shell into a
// subfolder. But when Claude enters or leaves a worktree, or after /cd, it moves
// its transcript to a folder that is named after the new place.
type folderTracker struct {
	pane agent.Pane

	mu sync.Mutex
	// dir is where Claude works, and transcript where its transcript was last seen.
	dir, transcript string
	// resumed is the worktree of a conversation that has just been resumed.
	resumed transcript.Worktree
}

// noteHook learns from the name, the cwd and the transcript_path of a hook of the main conversation.
func (f *folderTracker) noteHook(name, cwd, path string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !filepath.IsAbs(cwd) {
		return
	}
	f.transcript = path
	dir := f.folderOf(cwd)
	f.resumed = transcript.Worktree{}
	if name == "SessionStart" {
		// Claude goes back into a resumed conversation's worktree after this hook, and
		// leaves the transcript where it is. The next hook shows whether it did.
		if !configfile.Exists(path) {
			path = movedTranscript(path)
		}
		f.resumed = lastRecord(path, 0, "worktree-state").Worktree
		if f.resumed.Origin == dir && configfile.Exists(f.resumed.Path) {
			dir = f.resumed.Path
		}
	}
	f.moveTo(dir)
}

// folderOf returns the folder that Claude works in, given that of its shell.
func (f *folderTracker) folderOf(cwd string) string {
	if f.dir == "" { // No shell has run before the first hook.
		return cwd
	}
	for dir := cwd; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if dir == f.dir || dir == f.resumed.Path || dir == f.resumed.Origin || isTranscriptOf(f.transcript, dir) {
			return dir
		}
	}
	return f.dir
}

// checkMoved looks for a move that fired no hook: /cd, or Claude removing its
// worktree as it exits. Claude notes those in the transcript.
func (f *folderTracker) checkMoved() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.transcript == "" || configfile.Exists(f.transcript) {
		return
	}
	moved := movedTranscript(f.transcript)
	if dir := lastRecord(moved, 0, "relocated").Relocated; dir != "" && isTranscriptOf(moved, dir) {
		f.transcript = moved
		f.moveTo(dir)
	}
}

func (f *folderTracker) moveTo(dir string) {
	if dir != f.dir {
		f.dir = dir
		f.pane.SetFolder(dir)
	}
}
