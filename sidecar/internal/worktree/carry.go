package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/git"
	"github.com/berth/berth/sidecar/internal/kept"
)

// A change is a line of git status: how a path differs in the index from HEAD,
// and in the working tree from the index.
type change struct {
	staged, unstaged byte
	path             string
}

func status(ctx context.Context, g git.Git, options ...string) ([]change, error) {
	out, err := g.Run(ctx, append([]string{"status", "--porcelain", "-z", "--no-renames"}, options...)...)
	if err != nil {
		return nil, err
	}
	var changes []change
	for _, line := range git.Split(out) {
		changes = append(changes, change{line[0], line[1], line[3:]})
	}
	return changes, nil
}

// gone reports whether the working tree has no file for the change. In a conflict, a D describes one side of
// the merge instead.
func (c change) gone() bool {
	return c.unstaged == 'D' && c.staged != 'U' || c.staged == 'D' && c.unstaged == ' '
}

// carryChanges copies the staged and unstaged changes of source to the worktree at top, and returns the tree that
// results, if there are any. It copies index entries and file contents, since filters and line-ending conversion
// could corrupt a patch.
func carryChanges(ctx context.Context, g git.Git, source, top, branch string) (tree string, _ error) {
	changes, err := status(ctx, g, "--untracked-files=all", "--ignore-submodules=dirty")
	if err != nil || len(changes) == 0 {
		return "", err
	}
	if err := checkNoOverlap(ctx, g, changes, branch); err != nil {
		return "", err
	}
	if err := copyFiles(source, top, changes); err != nil {
		return "", fmt.Errorf("copying the uncommitted changes: %w", err)
	}
	if err := copyIndex(ctx, g, g.In(top), changes); err != nil {
		return "", err
	}
	return treeOfFiles(ctx, g.In(top))
}

// NotePrepared sets Prepared to the worktree's files as they are, so that none of them is counted as an agent's work.
func (f *Facts) NotePrepared(ctx context.Context, environ launchspec.Environ) {
	if f.Measured {
		f.Prepared, _ = treeOfFiles(ctx, git.Find(environ, f.Top)) // Without it, the count starts from Carried.
	}
}

// treeOfFiles writes a worktree's files as a tree, by way of a copy of its index.
func treeOfFiles(ctx context.Context, g git.Git) (string, error) {
	gitDir, err := g.Run(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return "", err
	}
	return g.Config("core.safecrlf=false").TreeOfFiles(ctx, path.Join(gitDir, "index"))
}

// checkNoOverlap refuses changes that would overwrite the branch's own, as git
// switch does.
func checkNoOverlap(ctx context.Context, g git.Git, changes []change, branch string) error {
	out, err := g.Run(ctx, "diff-tree", "-r", "-z", "--name-only", "HEAD", "refs/heads/"+branch, "--")
	differs := map[string]bool{}
	for _, name := range git.Split(out) {
		differs[name] = true
	}
	for _, c := range changes {
		if differs[c.path] {
			return fmt.Errorf("%q has uncommitted changes, and differs on that branch; "+
				"commit them, or name a new branch", c.path)
		}
	}
	return err
}

func copyIndex(ctx context.Context, from, to git.Git, changes []change) error {
	head, err := from.Run(ctx, "rev-parse", "HEAD")
	if err != nil {
		return err
	}
	var entries, intended strings.Builder
	staged := map[string]bool{}
	for _, c := range changes {
		if c.staged != ' ' && c.staged != '?' {
			staged[c.path] = true
			// Mode 0 removes the entry, whatever the id.
			fmt.Fprintf(&entries, "0 %s\t%s\x00", head, c.path)
		} else if c.unstaged == 'A' {
			fmt.Fprintf(&intended, ":(literal)%s\x00", c.path)
		}
	}
	index, err := from.Run(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return err
	}
	for _, entry := range git.Split(index) {
		if _, name, _ := strings.Cut(entry, "\t"); staged[name] {
			entries.WriteString(entry + "\x00")
		}
	}
	_, err = to.Feed(ctx, entries.String(), "update-index", "-z", "--index-info")
	if err != nil || intended.Len() == 0 {
		return err
	}
	_, err = to.Env("GIT_LITERAL_PATHSPECS", "0").Feed(ctx, intended.String(),
		"add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

func copyFiles(source, top string, changes []change) error {
	to, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer to.Close()
	// Remove all old paths before writing any, since a file may replace a folder.
	for _, c := range changes {
		for name := c.path; name != "." && to.Remove(name) == nil; {
			name = path.Dir(name)
		}
	}
	for _, c := range changes {
		// git names a nested repository with a slash, and does not look inside.
		if !c.gone() && !strings.HasSuffix(c.path, "/") {
			if err := copyFile(path.Join(source, c.path), to, c.path); err != nil {
				return err
			}
		}
	}
	return nil
}

func copyFile(source string, to *os.Root, name string) error {
	info, err := os.Lstat(source)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	if err := to.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	if info.IsDir() { // Such as a submodule.
		return to.MkdirAll(name, 0o777)
	}
	if !kept.HasContent(info.Mode()) || clone(source, to, name) {
		return nil
	}
	mode, content, err := kept.Open(source)
	if err != nil {
		return err
	}
	defer content.Close()
	return kept.Create(to, name, mode&(fs.ModeSymlink|fs.ModePerm), content)
}
