package merge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/git"
)

const intentVersion = 1

// An intent is a merge in progress. It is written before each change, and [intent.conclude] ends it in the old
// state or the new one, both after a failure and after a crash.
type intent struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Environ has only the variables with which git finds its programs and its settings.
	Environ launchspec.Environ `json:"environ"`
	// Repository is the folder that git's worktrees share.
	Repository string   `json:"repository"`
	Worktree   checkout `json:"worktree"`
	Branch     string   `json:"branch"`
	// Old is where the branch was, and Backup the ref that has that with the uncommitted files.
	Old    string `json:"old"`
	Backup string `json:"backup"`
	// Moves is what has changed the worktree's files since, in order.
	Moves []*move `json:"moves,omitempty"`
	// Landing is the last step. The merge has happened once its branch has moved.
	Landing *move `json:"landing,omitempty"`

	file string
}

// A move takes a branch from one commit to another, with the files of its checkout if it has one.
type move struct {
	Checkout checkout `json:"checkout,omitzero"`
	Branch   string   `json:"branch"`
	From     string   `json:"from"`
	To       string   `json:"to"`
	Writes   []change `json:"writes,omitempty"`
	// Written is set once git has written all the files.
	Written bool `json:"written,omitempty"`
}

func intentsIn(h home.Home) string { return h.Path("merges") }

func intentFile(h home.Home, top string) string {
	return filepath.Join(intentsIn(h), fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(top))))
}

// markOf opens the reflog message of each change that a merge makes to a branch.
func markOf(id string) string { return "berth merge " + id }

func gitVariables(environ launchspec.Environ) launchspec.Environ {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !slices.Contains([]string{
			"PATH", "HOME", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
		}, name)
	})
}

func (i *intent) write() error {
	content, _ := json.Marshal(i) // It is all plain data.
	return home.WriteFile(i.file, content, launchspec.FileMode)
}

func readIntent(file string) (*intent, error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	i := &intent{file: file}
	if err := json.Unmarshal(content, i); err != nil {
		return nil, fmt.Errorf("cannot read %s: %w; look at the worktree, and remove that file", file, err)
	}
	if i.Version > intentVersion {
		return nil, fmt.Errorf("%s has format %d; upgrade berth to read it", file, i.Version)
	}
	return i, nil
}

// savedIndex is a copy of the worktree's index from before the merge. Without it, there is nothing to take back.
func (i *intent) savedIndex() string { return i.Worktree.path("berth-index-before-" + i.ID) }

func (i *intent) saveIndex() error {
	if err := git.CopyIndex(i.Worktree.path("index"), i.Worktree.nextIndex(i.ID)); err != nil {
		return err
	}
	return os.Rename(i.Worktree.nextIndex(i.ID), i.savedIndex())
}

// lockWorktree waits until no merge works in a worktree. The git commands that change things inherit the
// file as their standard input, so the lock stays held while one of them runs on after berth has died.
func lockWorktree(ctx context.Context, top string) (*os.File, error) {
	file, err := os.OpenFile(filepath.Join(top, ".git"), os.O_RDWR, 0)
	for err == nil {
		err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if err == nil {
			return file, nil
		}
		if errors.Is(err, syscall.EWOULDBLOCK) {
			time.Sleep(20 * time.Millisecond)
			err = ctx.Err()
		}
	}
	file.Close()
	return nil, err
}

// Recover waits for the merge of the worktree at top, if there is one. If that was killed, it is ended in the old
// state or the new one.
func Recover(ctx context.Context, h home.Home, top string) error {
	file := intentFile(h, top)
	if !exists(file) {
		return nil
	}
	lock, err := lockWorktree(ctx, top)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	defer lock.Close()
	i, err := readIntent(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		_, err = i.conclude(context.WithoutCancel(ctx), git.Find(i.Environ, i.Repository).WithoutDeadline())
	}
	if err != nil {
		return fmt.Errorf("cannot clean up after an earlier merge of %s: %w", top, err)
	}
	return nil
}

// RecoverAll is [Recover] for each merge that is in progress.
func RecoverAll(ctx context.Context, h home.Home) error { return recoverIn(ctx, h, "") }

// recoverIn recovers the merges of one repository, or with "" of all.
func recoverIn(ctx context.Context, h home.Home, repository string) (err error) {
	for _, name := range home.Names(intentsIn(h)) {
		if filepath.Ext(name) != ".json" {
			continue
		}
		switch i, unread := readIntent(filepath.Join(intentsIn(h), name)); {
		case unread == nil && (repository == "" || i.Repository == repository):
			err = errors.Join(err, Recover(ctx, h, i.Worktree.Top))
		case repository == "" && !errors.Is(unread, fs.ErrNotExist): // It stops no merge of another worktree.
			err = errors.Join(err, unread)
		}
	}
	return err
}

// conclude finishes a merge whose base has moved, and takes back any other. It is safe to run twice.
func (i *intent) conclude(ctx context.Context, g git.Git) (landed bool, err error) {
	g = g.In(i.Repository)
	if g.Err != nil {
		return false, g.Err
	}
	if !exists(i.Repository) {
		return false, os.Remove(i.file)
	}
	if i.Landing != nil {
		landed, err = i.endLanding(ctx, g)
	}
	if err == nil && !landed && exists(i.Worktree.Top) {
		err = i.restoreWorktree(ctx, g.In(i.Worktree.Top))
	}
	if err == nil {
		err = errors.Join(os.RemoveAll(i.savedIndex()), os.Remove(i.file))
	}
	return landed, err
}

// endLanding completes the last step if the base has moved, and otherwise takes it back.
func (i *intent) endLanding(ctx context.Context, g git.Git) (landed bool, err error) {
	l := i.Landing
	i.unlockRef(l.Checkout, l.Branch, l.To)
	tip, err := g.Ask(ctx, "rev-parse", "--verify", "--quiet", heads+l.Branch)
	if tip != "" && tip != l.From {
		tip, err = g.Ask(ctx, "merge-base", l.To, tip)
	}
	landed = tip == l.To
	switch {
	case err != nil:
	case !exists(l.Checkout.Top):
	case landed && !l.Checkout.holdsIndex(i.ID) && exists(l.Checkout.nextIndex(i.ID)):
		// The person has removed the lock, and may have staged something since.
		_, _ = g.In(l.Checkout.Top).Run(ctx, "read-tree", "-i", "-m", l.From, l.To)
		err = l.Checkout.unlockIndex(i.ID)
	case landed:
		err = l.Checkout.installIndex(i.ID)
	default:
		// If the person has committed since, the files are theirs.
		tip, err = g.In(l.Checkout.Top).Ask(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
		if err == nil && (tip == l.From || l.Checkout.holdsIndex(i.ID)) {
			err = l.Checkout.putBack(ctx, g, l.Writes, !l.Written)
		}
		if err == nil {
			err = l.Checkout.unlockIndex(i.ID)
		}
	}
	if err == nil && !landed {
		i.Landing = nil
		err = i.write()
	}
	return landed, err
}

// unlockRef removes the locks of a git that was killed while it moved a branch to that commit.
func (i *intent) unlockRef(c checkout, branch, commit string) {
	lock := filepath.Join(i.Repository, heads, branch+".lock")
	if content, _ := os.ReadFile(lock); strings.TrimSpace(string(content)) == commit && commit != "" {
		if c.GitDir != "" {
			_ = os.Remove(c.path("HEAD.lock")) // What stays makes the next git say so.
		}
		_ = os.Remove(lock)
	}
}

// restoreWorktree gives the worktree its old branch, index and files.
func (i *intent) restoreWorktree(ctx context.Context, g git.Git) error {
	w, ref := i.Worktree, heads+i.Branch
	if w.holdsIndex(i.ID) { // Nobody else can have been committing.
		content, _ := os.ReadFile(filepath.Join(i.Repository, ref+".lock"))
		i.unlockRef(w, i.Branch, strings.TrimSpace(string(content)))
	}
	if err := w.unlockIndex(i.ID); err != nil || !exists(i.savedIndex()) {
		return err
	}
	head, errHead := g.Ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	tip, err := g.Ask(ctx, "rev-parse", "--verify", "--quiet", ref)
	last := ""
	if tip != "" {
		last, err = g.Run(ctx, "reflog", "show", "--max-count=1", "--format=%gs", ref, "--")
	}
	if err := cmp.Or(errHead, err); err != nil {
		return err
	}
	if head != ref || w.unfinished() != "" || tip != i.Old && !strings.HasPrefix(last, markOf(i.ID)) {
		return nil // Somebody has built on what the merge left, so that stays, and so does the backup.
	}
	if _, err := w.lockIndex(g, i.ID); err != nil {
		return err
	}
	var writes []change
	for _, each := range slices.Backward(i.Moves) {
		if err := w.putBack(ctx, g, each.Writes, !each.Written); err != nil {
			return errors.Join(err, w.unlockIndex(i.ID))
		}
		writes = append(writes, each.Writes...)
	}
	err = git.CopyIndex(i.savedIndex(), w.nextIndex(i.ID))
	if err == nil && tip != i.Old {
		_, err = g.Run(ctx, "update-ref", "-m", markOf(i.ID)+": taken back", ref, i.Old, tip)
	}
	if err != nil {
		return errors.Join(err, w.unlockIndex(i.ID))
	}
	if err := w.installIndex(i.ID); err != nil {
		return err
	}
	if err := updateSubmodules(ctx, g, w, writes); err != nil {
		return err
	}
	_, err = g.Run(ctx, "update-ref", "-d", i.Backup)
	return err
}
