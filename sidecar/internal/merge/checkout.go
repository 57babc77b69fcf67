package merge

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/git"
)

const (
	// indexWait is how long another git, such as an editor's "git status", may hold an index's lock.
	indexWait = 3 * time.Second
	// heads is where git keeps local branches.
	heads = "refs/heads/"
)

// A checkout is a working folder of the repository: the main one, or a linked worktree.
type checkout struct {
	Top    string `json:"top"`
	GitDir string `json:"git_dir"`
}

func openCheckout(ctx context.Context, g git.Git, top string) (checkout, error) {
	gitDir, err := g.In(top).Run(ctx, "rev-parse", "--absolute-git-dir")
	return checkout{top, gitDir}, err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (c checkout) path(name string) string { return filepath.Join(c.GitDir, name) }

// unfinished returns the git command that is in progress in the checkout, or "".
func (c checkout) unfinished() string {
	for _, sign := range [][2]string{
		{"rebase-apply/applying", "am"}, {"rebase-merge", "rebase"}, {"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
	} {
		if exists(c.path(sign[0])) {
			return sign[1]
		}
	}
	return ""
}

// rebasing returns the full name of the branch whose rebase is in progress. git lists such a checkout as detached.
func (c checkout) rebasing() string {
	merging, _ := os.ReadFile(c.path("rebase-merge/head-name"))
	applying, _ := os.ReadFile(c.path("rebase-apply/head-name"))
	return strings.TrimSpace(string(merging) + string(applying))
}

// checkoutOf returns where a branch is checked out. The result is zero if that is nowhere.
func checkoutOf(ctx context.Context, g git.Git, branch string) (checkout, error) {
	listed, err := g.Run(ctx, "worktree", "list", "--porcelain", "-z")
	top := ""
	for _, line := range git.Split(listed) {
		if path, ok := strings.CutPrefix(line, "worktree "); ok {
			top = path
		}
		if line != "branch "+heads+branch && line != "detached" || !exists(top) {
			continue
		}
		c, err := openCheckout(ctx, g, top)
		if line != "detached" || err == nil && c.rebasing() == heads+branch {
			return c, err
		}
	}
	return checkout{}, err
}

// snapshot returns the tree that committing everything would give.
func (c checkout) snapshot(ctx context.Context, g git.Git) (string, error) {
	return g.In(c.Top).TreeOfFiles(ctx, c.path("index"))
}

// A merge changes an index by git's own protocol: lock it, write the next one aside, and rename that. It
// takes the lock itself, as a symbolic link to its id. The lock that a killed git leaves could not be told from
// that of the person's git, and so could never be removed.

func (c checkout) nextIndex(id string) string { return c.path("berth-index-" + id) }

// lockIndex returns a Git that works on the next index.
func (c checkout) lockIndex(g git.Git, id string) (git.Git, error) {
	for began := time.Now(); !c.holdsIndex(id); {
		switch err := os.Symlink(id, c.path("index.lock")); {
		case err == nil:
		case !errors.Is(err, fs.ErrExist):
			return g, err
		case time.Since(began) > indexWait:
			return g, fmt.Errorf("another git is at work in %s; let it finish, or if none is, remove %s",
				c.Top, c.path("index.lock"))
		default:
			time.Sleep(20 * time.Millisecond)
		}
	}
	return g.In(c.Top).Env("GIT_INDEX_FILE", c.nextIndex(id)), git.CopyIndex(c.path("index"), c.nextIndex(id))
}

func (c checkout) holdsIndex(id string) bool {
	holder, _ := os.Readlink(c.path("index.lock"))
	return holder == id
}

// installIndex puts the next index in place, and unlocks it.
func (c checkout) installIndex(id string) error {
	if c.holdsIndex(id) && exists(c.nextIndex(id)) {
		if err := os.Rename(c.nextIndex(id), c.path("index")); err != nil {
			return err
		}
	}
	return c.unlockIndex(id)
}

// unlockIndex drops the next index. It is safe to call if the lock is not held.
func (c checkout) unlockIndex(id string) error {
	err := errors.Join(os.RemoveAll(c.nextIndex(id)), os.RemoveAll(c.nextIndex(id)+".lock"))
	if err == nil && c.holdsIndex(id) {
		err = os.Remove(c.path("index.lock"))
	}
	return err
}
