package top

import (
	"context"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/supervisor/api"
)

const (
	gitTimeout = 2 * time.Second
	// branchBatch is how many folders are read between two redraws.
	branchBatch = 8
)

// branches is the git branch of each folder. One is read again when a pane
// there changes its state or is selected.
type branches struct {
	of      map[string]string
	fresh   map[string]bool
	reading bool
}

// branchOf knows only the folders of this machine.
func (m *model) branchOf(pane api.Pane) string {
	if pane.Host != "" {
		return ""
	}
	return m.branches.of[pane.Dir]
}

// readBranches reads the next few that are stale, from the top row down.
func (m *model) readBranches() tea.Cmd {
	b := &m.branches
	var dirs []string
	for i := 0; i < len(m.rows) && len(dirs) < branchBatch && !b.reading; i++ {
		if dir := m.rows[i].Dir; !b.fresh[dir] && m.rows[i].Host == "" {
			b.fresh[dir], dirs = true, append(dirs, dir)
		}
	}
	if len(dirs) == 0 {
		return nil
	}
	b.reading = true
	return func() tea.Msg {
		read := map[string]string{}
		for _, dir := range dirs {
			read[dir] = readBranch(m.ctx, dir)
		}
		return then(func() {
			maps.Copy(b.of, read)
			b.reading = false
			m.arrange()
		})
	}
}

// readBranch returns a folder's branch, or else its commit, or else "".
func readBranch(ctx context.Context, dir string) string {
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	ask := func(args ...string) (string, error) {
		git := exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...)
		// With GIT_DIR, every folder would be on one branch.
		git.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
			return strings.HasPrefix(entry, "GIT_DIR=")
		})
		answer, err := git.Output()
		return strings.TrimSpace(string(answer)), err
	}
	branch, err := ask("branch", "--show-current")
	if err == nil && branch == "" {
		branch, _ = ask("rev-parse", "--short", "HEAD")
	}
	return branch
}
