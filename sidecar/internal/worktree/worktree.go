// Package worktree gives an agent a git worktree of its own, and removes one only when no work would be lost.
package worktree

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/git"
	"github.com/berth/berth/sidecar/internal/trust"
	"github.com/berth/berth/sidecar/wait"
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

// A Made is a new worktree.
type Made struct {
	// Top is its top, and Dir the folder in it that corresponds to the request's.
	Top, Dir string
	// Branch is the local branch. It differs from the request's if that named a remote's.
	Branch string
	// Warnings says what the worktree lacks, and where it does not start as asked.
	Warnings []string
	// InUse comes with an error. It is the checkout that has the branch already, if that is the reason.
	InUse string
}

// Add makes a worktree under root. A failure leaves nothing behind.
func Add(ctx context.Context, environ launchspec.Environ, root string, r Request) (made Made, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot make a worktree of %s on branch %q: %w", r.Dir, r.Branch, err)
		}
	}()
	g := git.Find(environ, r.Dir)
	source, prefix, err := locate(ctx, g)
	if err != nil {
		return made, err
	}
	g = g.In(source)
	branch, err := chooseBranch(ctx, g, r)
	if err != nil {
		return made, err
	}
	if branch.checkout != "" && !isGone(branch.checkout) {
		err := fmt.Errorf("it is already checked out in %s; choose another", branch.checkout)
		return Made{InUse: branch.checkout}, err
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return made, err
	}
	i, err := openIntent(root, r.ID, os.O_CREATE|os.O_EXCL)
	if err != nil {
		return made, err
	}
	defer i.file.Close()
	i.Git, i.Source, i.Branch, i.Base = g.Path, source, branch.name, branch.start
	err = i.register(ctx, g, root, branch.upstream)
	if err == nil {
		made.Warnings, err = i.fill(ctx, g, r, branch)
	}
	made.Top, made.Dir, made.Branch = i.Top, filepath.Join(i.Top, prefix), branch.name
	if err == nil {
		err = os.MkdirAll(made.Dir, 0o777) // The folder may be empty or ignored, and so in no commit.
	}
	if err == nil {
		i.Ready = true
		err = i.write()
	}
	if err != nil {
		return Made{}, errors.Join(err, i.rollBack(context.WithoutCancel(ctx), g))
	}
	return made, nil
}

// register makes the branch, if it is new, and a worktree that has no files yet.
func (i *intent) register(ctx context.Context, g git.Git, root, upstream string) error {
	// git fails if it meets a worktree that another git has only begun to register.
	lock, err := lockRoot(ctx, root)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := i.makeFolder(ctx, g, root); err != nil {
		return err
	}
	if i.Base != "" {
		// The empty old value makes git refuse a branch that has appeared meanwhile.
		ref := localRefs + i.Branch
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
	return g.Stream(ctx, i.file, nil, "worktree", "add", "--quiet", "--no-checkout", "--", i.Top, i.Branch)
}

// lockRoot takes the lock under which worktrees are registered, and given their ports.
func lockRoot(ctx context.Context, root string) (*home.FileLock, error) {
	return home.Lock(ctx, filepath.Join(filepath.Dir(root), "worktrees.lock"))
}

// fill gives the worktree its files, and writes its facts.
func (i *intent) fill(ctx context.Context, g git.Git, r Request, branch branch) (warnings []string, err error) {
	facts := Facts{Top: i.Top, Base: branch.base, NeedsSetUp: true, Measured: r.Carry}
	if branch.upstream == "" {
		facts.Start = branch.start
	}
	if source, err := readFacts(i.Source); err == nil && r.Sibling {
		facts.Base, facts.Start = source.Base, source.Start
	}

	// The search for ignored files reads the whole source, so it runs beside the checkout.
	var wanted []included
	var listErr error
	listed := wait.Go(nil, func() { wanted, listErr = listIncluded(ctx, g, i.Source, trust.MainCheckout(i.Source)) })
	// This is the checkout that "git worktree add" makes, but in parallel. Workers often wait for the disk.
	parallel := g.In(i.Top).Config(fmt.Sprint("checkout.workers=", min(2*runtime.NumCPU(), 16)))
	err = parallel.Stream(ctx, i.file, nil, "reset", "--hard", "--quiet", "--no-recurse-submodules")
	<-listed
	if err := cmp.Or(err, listErr); err != nil {
		return nil, err
	}
	if r.Carry {
		facts.Carried, err = carryChanges(ctx, g, i.Source, i.Top, i.Branch)
		if err != nil {
			return nil, err
		}
	}
	if branch.warning != "" {
		warnings = append(warnings, branch.warning)
	}
	warnings = append(warnings, addSubmodules(ctx, g, i.file, i.Source, i.Top)...)
	notCopied, err := copyAll(ctx, g, wanted, i.Top)
	if err != nil {
		return nil, err
	}
	facts.Hook, err = checkoutHook(ctx, g, i.Top)
	if err != nil {
		return nil, err
	}
	return append(warnings, notCopied...), facts.saveWithPorts()
}

// checkoutHook returns the command line with which git would run the post-checkout hook for the new worktree at
// top, if there is one. It is left for the pane to run, which shows its output and withholds credentials.
func checkoutHook(ctx context.Context, g git.Git, top string) ([]string, error) {
	hook, err := g.WithHooks().Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks/post-checkout")
	if err != nil || unix.Access(hook, unix.X_OK) != nil {
		return nil, err
	}
	head, err := g.In(top).Run(ctx, "rev-parse", "HEAD")
	return []string{hook, strings.Repeat("0", len(head)), head, "1"}, err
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
	project := i.Source
	if filepath.Dir(project) == root { // Otherwise the name would grow with each worktree of a worktree.
		project = trust.MainCheckout(project)
	}
	first := filepath.Join(root, folderName(project, i.Branch))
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
