package transcript

import (
	"encoding/json"
	"strings"
)

const worktreeType = "worktree-state"

// A worktree is one that Claude has entered, and the folder that it came from.
type worktree struct {
	Path   string `json:"worktreePath"`
	Origin string `json:"originalCwd"`
}

// worktreeOf reads a whole line of worktreeType, since an outline lacks a long path.
// The result is empty once Claude has left.
func worktreeOf(line []byte) worktree {
	var state struct {
		Worktree worktree `json:"worktreeSession"`
	}
	_ = json.Unmarshal(line, &state)
	return state.Worktree
}

// originFor returns the folder that Claude came from, if its shell was there and not
// yet in the worktree when it was in dir. Otherwise it returns "".
func (w worktree) originFor(dir string) string {
	within := func(folder string) bool { return strings.HasPrefix(dir+"/", folder+"/") }
	if w.Path == "" || within(w.Path) || !within(w.Origin) {
		return ""
	}
	return w.Origin
}
