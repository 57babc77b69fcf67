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
	// Branch is an existing branch, or one that a remote has, or else a new one.
	Branch string
	// Base is where a new branch starts, and names the branch on which the work is to land. It defaults to HEAD.
	Base string
	// Sibling gives the worktree the base of Dir's own, if berth has made that, in place of Dir's branch.
	Sibling bool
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
	branch, err := chooseBranch(ctx, g, r)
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
	i.Git, i.Source, i.Branch, i.Base = g.Path, source, branch.name, branch.start
	err = i.checkOut(ctx, g, root, branch.upstream)
	if err == nil {
		err = i.furnish(ctx, g, r, branch)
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
func (i *intent) checkOut(ctx context.Context, g git.Git, root, upstream string) error {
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
	if upstream != "" {
		if err := g.Stream(ctx, i.file, nil, "branch", "--set-upstream-to", upstream, "--", i.Branch); err != nil {
			return err
		}
	}
	// One worker for each core. git does without them if there are few files.
	return g.Config("checkout.workers=0").Stream(ctx, i.file, nil, "worktree", "add", "--quiet", "--", i.Top, i.Branch)
}

// furnish gives a worktree that has been checked out all that git does not, and writes its facts.
func (i *intent) furnish(ctx context.Context, g git.Git, r Request, branch branch) (err error) {
	facts := Facts{Top: i.Top, Base: branch.base, NeedsSetUp: true}
	if branch.upstream == "" {
		facts.Start = branch.start
	}
	if source, err := readFacts(i.Source); err == nil && r.Sibling {
		facts.Base, facts.Start = source.Base, source.Start
	}
	if r.Carry {
		facts.Carried, err = carryChanges(ctx, g, i.Source, i.Top, i.Branch)
		if err != nil {
			return err
		}
	}
	return facts.saveWithPorts()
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
