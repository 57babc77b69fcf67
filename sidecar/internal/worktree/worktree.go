// Package worktree gives an agent a git worktree of its own, and removes one
// only when no work goes with it.
package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/git"
)

// Add makes a worktree of the repository that holds dir, under root, on branch:
// an existing one, or else a new one from HEAD. With carry it copies the
// uncommitted changes of dir's whole checkout, and only reads the source.
//
// It returns the worktree's top, and the folder in it that corresponds to dir.
// A failure leaves nothing behind.
func Add(ctx context.Context, environ launchspec.Environ, root, dir, branch string, carry bool) (top, workDir string, err error) {
	// Each step that succeeds adds its own way back.
	var undo []func(context.Context)
	defer func() {
		if err == nil {
			return
		}
		for i := len(undo) - 1; i >= 0; i-- {
			undo[i](context.WithoutCancel(ctx))
		}
		top, workDir, err = "", "", fmt.Errorf("cannot make a worktree of %s on branch %q: %w", dir, branch, err)
	}()
	g, err := git.Find(environ, dir)
	if err != nil {
		return "", "", err
	}
	source, prefix, err := locate(ctx, g)
	if err != nil {
		return "", "", err
	}
	g = g.In(source)
	created, err := ensureBranch(ctx, g, branch)
	if err != nil {
		return "", "", err
	}
	if created {
		undo = append(undo, func(ctx context.Context) { _, _ = g.Run(ctx, "update-ref", "-d", "refs/heads/"+branch) })
	}
	if top, err = claim(ctx, g, root, folderName(source, branch)); err != nil {
		return "", "", err
	}
	claimed := top
	undo = append(undo, func(ctx context.Context) {
		// With the folder gone, git drops its note of it however far it got.
		os.RemoveAll(claimed)
		_, _ = g.Run(ctx, "worktree", "remove", "--force", "--force", "--", claimed)
	})
	if _, err = g.Run(ctx, "worktree", "add", "--quiet", "--", top, branch); err != nil {
		return "", "", err
	}
	if carry {
		if err = carryChanges(ctx, g, source, top, branch); err != nil {
			return "", "", err
		}
	}
	// dir may be empty or ignored, and so in no commit.
	workDir = filepath.Join(top, prefix)
	return top, workDir, os.MkdirAll(workDir, 0o777)
}

// locate returns the top of the checkout that g runs in, and the way down from it.
func locate(ctx context.Context, g git.Git) (top, prefix string, err error) {
	if top, err = g.Run(ctx, "rev-parse", "--show-toplevel"); git.Exited(err, 128) {
		return "", "", fmt.Errorf("%w; a worktree needs a git checkout", err)
	} else if err != nil {
		return "", "", err
	}
	prefix, err = g.Run(ctx, "rev-parse", "--show-prefix")
	return top, prefix, err
}

func ensureBranch(ctx context.Context, g git.Git, branch string) (created bool, err error) {
	// git expands a name such as @{-1}, which would be another branch.
	if name, err := g.Run(ctx, "check-ref-format", "--branch", branch); name != branch || branch == "@" || err != nil {
		return false, errors.Join(ctx.Err(), errors.New("git takes no such name for a branch; choose another"))
	}
	if _, err := g.Run(ctx, "show-ref", "--verify", "--quiet", "refs/heads/"+branch); !git.Exited(err, 1) {
		return false, err
	}
	if _, err := g.Run(ctx, "rev-parse", "--verify", "--quiet", "HEAD"); git.Exited(err, 1) {
		return false, errors.New("the repository has no commit yet; make one first")
	}
	// Not cancelled, so that we know whether there is a branch to take back.
	_, err = g.Run(context.WithoutCancel(ctx), "branch", "--no-track", "--", branch, "HEAD")
	return err == nil, err
}

// folderName is for a person to recognise in a shell prompt. Its hash keeps
// apart the repositories and branches whose names come out alike.
func folderName(source, branch string) string {
	plain := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '_' {
			return r
		}
		return '-'
	}, filepath.Base(source)+"-"+branch)
	sum := sha256.Sum256([]byte(source + "\x00" + branch))
	return fmt.Sprintf("%.60s-%x", strings.TrimLeft(plain, "-"), sum[:3])
}

// claim makes an empty folder under root that is ours alone.
func claim(ctx context.Context, g git.Git, root, name string) (top string, err error) {
	if err = os.MkdirAll(root, 0o700); err != nil {
		return "", err
	}
	if root, err = filepath.Abs(root); err != nil {
		return "", err
	}
	if root, err = filepath.EvalSymlinks(root); err != nil {
		return "", err
	}
	top = filepath.Join(root, name)
	if _, err := os.Lstat(top); errors.Is(err, fs.ErrNotExist) {
		// If one was here and was deleted by hand, git still holds its branch for it.
		_, _ = g.Run(ctx, "worktree", "remove", "--", top)
	}
	for n := 2; ; n++ {
		if err = os.Mkdir(top, 0o777); !errors.Is(err, fs.ErrExist) {
			return top, err
		}
		top = filepath.Join(root, fmt.Sprint(name, "-", n))
	}
}
