package merge

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/berth/berth/sidecar/internal/git"
	"github.com/berth/berth/sidecar/internal/trust"
)

// borrowHooks makes git use the main checkout's hooks if core.hooksPath names a folder that the worktree lacks.
// husky generates that folder and has git ignore it, so git would skip the hooks without a word.
func (m *merger) borrowHooks(ctx context.Context) error {
	folder, err := m.git.WithHooks().Ask(ctx, "config", "--type=path", "core.hooksPath")
	if err != nil || !filepath.IsLocal(folder) || exists(m.Worktree.file(filename(folder))) {
		return err
	}
	m.git = m.git.Config("core.hooksPath=" + filepath.Join(trust.MainCheckout(m.Worktree.Top), folder))
	return nil
}

// hook runs one of the repository's hooks in a checkout, if it has that.
func (m *merger) hook(ctx context.Context, top, name, input string, args ...string) error {
	path, err := m.git.In(top).WithHooks().Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks/"+name)
	if info, missing := os.Stat(path); err != nil || missing != nil || info.Mode()&0o100 == 0 {
		return err
	}
	// "git hook run" cannot give a hook its input before git 2.40.
	feed := []string{"/bin/sh", "-c", `input=$1; shift; printf %s "$input" | "$@"`, name, input, path}
	code, err := m.request.Shell.In(top).Program(ctx, append(feed, args...), m.shown())
	if err == nil && code != 0 {
		err = fmt.Errorf("the %s hook has failed with exit code %d", name, code)
	}
	return err
}

// commitWithHooks commits the next index, which has that tree. Some hooks, such as those of pre-commit, format
// files and then fail, to have the commit made again. So that is done, once.
func (m *merger) commitWithHooks(ctx context.Context, index git.Git, tree, message string) error {
	commit := func() error {
		// Automatic housekeeping would go on in the background, and lock the refs that are about to move.
		g := index.WithHooks().Stderr(m.shown()).Env("GIT_REFLOG_ACTION", markOf(m.ID)).
			Config("maintenance.auto=false", "gc.auto=0")
		return m.change(ctx, g, "commit", "--quiet", "--cleanup=whitespace", "--message="+message)
	}
	refused := commit()
	if !git.Exited(refused, 1) {
		return refused
	}
	if err := m.change(ctx, index, "add", "--update", "--sparse"); err != nil {
		return err
	}
	now, err := index.Run(ctx, "write-tree")
	if err != nil {
		return err
	}
	rewritten, err := changesBetween(ctx, m.git, tree, now)
	if err != nil || len(rewritten) == 0 {
		return cmp.Or(err, refused)
	}
	m.say("a hook has rewritten %s; committing again, with that", some(pathsOf(rewritten)))
	return commit()
}
