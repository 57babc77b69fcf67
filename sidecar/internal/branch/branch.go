// Package branch says what a git checkout has changed since it left its base branch, committed or not. It changes
// no file, index or ref of the checkout.
package branch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/git"
)

// ErrNoCheckout occurs for a folder that is in no git checkout.
var ErrNoCheckout = errors.New("not in a git checkout")

// A Checkout is a repository's main checkout or one of its worktrees, as it was when it was opened.
type Checkout struct {
	// Top is its top folder, and Prefix the path from there to the folder that was opened: "" or "web/src/".
	Top, Prefix string
	// Repository is the git folder that all checkouts of the repository share.
	Repository string
	// Branch is the short name of its branch, or "" if HEAD is detached. Head is "" before the first commit.
	Branch, Head string
	// Base is the short name of the local branch that the work is to land on. It is "" if there is none: on the
	// default branch itself, or if the base that berth recorded has been deleted.
	Base string
	// Fork is where the checkout's own work begins: a commit, or the empty tree before the first commit.
	Fork string
	// Since names the fork point for a person: "main", "origin/main", "HEAD" or a short commit id.
	Since string
	// Git runs in Top.
	Git git.Git

	index, objects string
	// scratch is set by [Checkout.WritingTo].
	scratch string
	// glancing limits a snapshot to what is quick to read.
	glancing bool
}

// Open reads the checkout that dir is in.
func Open(ctx context.Context, h home.Home, environ launchspec.Environ, dir string) (Checkout, error) {
	c, err := openHead(ctx, environ, dir)
	if err == nil {
		err = c.findFork(ctx, h)
	}
	return c, err
}

// openHead is [Open] without the base and the fork point.
func openHead(ctx context.Context, environ launchspec.Environ, dir string) (Checkout, error) {
	if _, err := os.Stat(dir); err != nil {
		return Checkout{}, fmt.Errorf("cannot read the folder: %w", err)
	}
	// The message for a folder outside any repository is recognised in English.
	c, err := locate(ctx, git.Find(environ, dir).Env("LANGUAGE", "en"))
	if err != nil {
		return Checkout{}, fmt.Errorf("%s: %w", dir, err)
	}
	c.Git = git.Find(environ, c.Top)
	ref, err := c.Git.Ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	if err != nil {
		return Checkout{}, err
	}
	c.Branch = strings.TrimPrefix(ref, localPrefix)
	c.Head, err = c.Git.Ask(ctx, "rev-parse", "--verify", "--quiet", "HEAD")
	return c, err
}

func locate(ctx context.Context, g git.Git) (c Checkout, err error) {
	questions := []struct {
		answer  *string
		options []string
	}{
		{&c.Top, []string{"--show-toplevel"}},
		{&c.Prefix, []string{"--show-prefix"}},
		{&c.Repository, []string{"--git-common-dir"}},
		{&c.index, []string{"--git-path", "index"}},
	}
	command := []string{"rev-parse", "--path-format=absolute"}
	all := command
	for _, q := range questions {
		all = append(all, q.options...)
	}
	out, err := g.Run(ctx, all...)
	if git.Exited(err, 128) && (strings.Contains(err.Error(), "not a git repository (or any") ||
		strings.Contains(err.Error(), "must be run in a work tree")) {
		return c, ErrNoCheckout
	}
	answers := strings.Split(out, "\n")
	for i := 0; i < len(questions) && err == nil; i++ {
		if len(answers) == len(questions) {
			*questions[i].answer = answers[i]
		} else { // A path has a newline in it, so each is asked for alone.
			*questions[i].answer, err = g.Run(ctx, append(command, questions[i].options...)...)
		}
	}
	c.objects = c.Repository + "/objects"
	return c, err
}
