package claude

import (
	"path/filepath"
	"sync"

	"github.com/berth/berth/sidecar/internal/agent"
)

// A Folder follows the folder that Claude works in.
//
// A hook's cwd does not tell by itself, because it also follows the shell into a
// subfolder. But when Claude enters or leaves a worktree, or after /cd, it moves
// its transcript to a folder that is named after the new place.
type Folder struct {
	Pane agent.Pane

	mu sync.Mutex
	// dir is where Claude works, and transcript where its transcript was last seen.
	dir, transcript string
	// resumed is the worktree of a conversation that has just been resumed.
	resumed worktreeSession
}

// A worktreeSession is a worktree that Claude has entered, and the folder that it came from.
type worktreeSession struct {
	Path   string `json:"worktreePath"`
	Origin string `json:"originalCwd"`
}

// Hooked learns from the name, the cwd and the transcript_path of a hook of the main conversation.
func (f *Folder) Hooked(name, cwd, transcript string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !filepath.IsAbs(cwd) {
		return
	}
	f.transcript = transcript
	dir := f.folderOf(cwd)
	f.resumed = worktreeSession{}
	if name == "SessionStart" {
		// Claude goes back into a resumed conversation's worktree after this hook, and
		// leaves the transcript where it is. The next hook shows whether it did.
		f.resumed = lastWorktree(transcript)
		if f.resumed.Origin == dir && exists(f.resumed.Path) {
			dir = f.resumed.Path
		}
	}
	f.moveTo(dir)
}

// folderOf returns the folder that Claude works in, given that of its shell.
func (f *Folder) folderOf(cwd string) string {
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

func lastWorktree(transcript string) (last worktreeSession) {
	if !exists(transcript) {
		transcript = movedTranscript(transcript)
	}
	for r := range recordsSince(transcript, 0, `"worktree-state"`) {
		if r.Type == "worktree-state" {
			last = r.Worktree
		}
	}
	return last
}

// Check looks for a move that fired no hook: /cd, or Claude removing its
// worktree as it exits. Claude notes those in the transcript.
func (f *Folder) Check() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.transcript == "" || exists(f.transcript) {
		return
	}
	moved := movedTranscript(f.transcript)
	dir := ""
	for r := range recordsSince(moved, 0, `"relocated"`) {
		if r.Type == "relocated" {
			dir = r.Relocated
		}
	}
	if dir != "" && isTranscriptOf(moved, dir) {
		f.transcript = moved
		f.moveTo(dir)
	}
}

func (f *Folder) moveTo(dir string) {
	if dir != f.dir {
		f.dir = dir
		f.Pane.WorkIn(dir)
	}
}
