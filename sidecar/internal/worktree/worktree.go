// Package worktree gives an agent a git worktree of its own, and removes one only when no work would be lost.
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

// A Request is a worktree to make.
type Request struct {
	// ID identifies the launch, so that [Discard] can find what was made for it.
	ID string
	// Dir is a folder of the repository.
	Dir string
	// Branch is an existing branch, or else a new one from HEAD.
	Branch string
	// Carry copies the uncommitted changes of Dir's whole checkout, which is only read.
	Carry bool
}

// Add makes a worktree under root. It returns the worktree's top, and the folder
// in it that corresponds to the request's. A failure leaves nothing behind.
func Add(ctx context.Context, environ launchspec.Environ, root string, r Request) (top, workDir string, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot make a worktree of %s on branch %q: %w", r.Dir, r.Branch, err)
		}
	}()
	g := git.Find(environ, r.Dir)
	source, prefix, err := locate(ctx, g)
	if err != nil {
		return "", "", err
	}
	g = g.In(source)
	base, err := baseOf(ctx, g, r.Branch)
	if err != nil {
		return "", "", err
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", "", err
	}
	i, err := openIntent(root, r.ID, os.O_CREATE|os.O_EXCL)
	if err != nil {
		return "", "", err
	}
	defer i.file.Close()
	i.Git, i.Source, i.Branch, i.Base = g.Path, source, r.Branch, base
	err = i.checkOut(ctx, g, root)
	if err == nil && r.Carry {
		err = carryChanges(ctx, g, source, i.Top, r.Branch)
	}
	workDir = filepath.Join(i.Top, prefix)
	if err == nil {
		err = os.MkdirAll(workDir, 0o777) // The folder may be empty or ignored, and so in no commit.
	}
	if err == nil {
		i.Ready = true
		err = i.write()
	}
	if err != nil {
		return "", "", errors.Join(err, i.rollBack(context.WithoutCancel(ctx), g))
	}
	return i.Top, workDir, nil
}

// checkOut makes the branch, if it is new, and the worktree.
func (i *intent) checkOut(ctx context.Context, g git.Git, root string) error {
	if err := i.makeFolder(ctx, g, root); err != nil {
		return err
	}
	if i.Base != "" {
		// The empty old value makes git refuse a branch that has appeared meanwhile.
		ref := "refs/heads/" + i.Branch
		err := g.Stream(ctx, i.file, nil, "update-ref", "--create-reflog", "-m", i.reflogMessage(), ref, i.Base, "")
		if err != nil {
			return err
		}
	}
	return g.Stream(ctx, i.file, nil, "worktree", "add", "--quiet", "--", i.Top, i.Branch)
}

// locate returns the top of the checkout that g runs in, and the path from there to g's folder.
func locate(ctx context.Context, g git.Git) (top, prefix string, err error) {
	top, err = g.Run(ctx, "rev-parse", "--show-toplevel")
	if git.Exited(err, 128) {
		return "", "", fmt.Errorf("%w; a worktree needs a git checkout", err)
	} else if err != nil {
		return "", "", err
	}
	prefix, err = g.Run(ctx, "rev-parse", "--show-prefix")
	return top, prefix, err
}

// baseOf returns the commit at which the branch is to be made, or "" if it exists.
func baseOf(ctx context.Context, g git.Git, branch string) (string, error) {
	// git expands a name such as @{-1}, which would be another branch.
	if name, err := g.Run(ctx, "check-ref-format", "--branch", branch); name != branch || branch == "@" || err != nil {
		return "", errors.Join(ctx.Err(), errors.New("git does not accept that name for a branch; choose another"))
	}
	if _, err := g.Run(ctx, "show-ref", "--verify", "--quiet", "refs/heads/"+branch); !git.Exited(err, 1) {
		return "", err
	}
	head, err := g.Run(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	if git.Exited(err, 1) {
		return "", errors.New("the repository has no commit yet; make one first")
	}
	return head, err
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

// makeFolder makes a new empty folder under root, which no other launch uses.
func (i *intent) makeFolder(ctx context.Context, g git.Git, root string) error {
	root, err := filepath.Abs(root)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err != nil {
		return err
	}
	first := filepath.Join(root, folderName(i.Source, i.Branch))
	if isGone(first) {
		// If a worktree here was deleted by hand, git still counts its branch as checked out.
		_, _ = g.Run(ctx, "worktree", "remove", "--", first)
	}
	i.Wanted = first
	for n := 2; ; n++ {
		if err := i.write(); err != nil {
			return err
		}
		err := os.Mkdir(i.Wanted, 0o777)
		if err == nil {
			i.Top, i.Wanted = i.Wanted, ""
			return i.write()
		}
		if !errors.Is(err, fs.ErrExist) {
			return err
		}
		i.Wanted = fmt.Sprint(first, "-", n)
	}
}
