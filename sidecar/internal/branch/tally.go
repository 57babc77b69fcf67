package branch

import (
	"context"
	"errors"
	"os"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/fspath"
)

// mostTouched is how many changed files a tally lists.
const mostTouched = 2000

// A Tally sums up what a checkout has changed. The zero value is that of a folder which is in no checkout.
type Tally struct {
	// These are as in a [Checkout]. Branch is a short commit id if HEAD is detached.
	Top, Repository, Branch, Since string
	Version                        Version
	Files, Added, Removed          int
	// Partial is set if some uncommitted files were too large or too many to be read.
	Partial bool
	// Touched lists the changed files, unless there are more than mostTouched.
	Touched []FileStat
}

// A Version tells whether a checkout's changes are still the same.
type Version struct{ Fork, Head, Tree string }

// Count returns the tally of the checkout that dir is in. It is for work that the person has not asked for: its
// cost is bounded, and it runs no command that the repository names. One machine runs one such call at a time.
func Count(ctx context.Context, h home.Home, environ launchspec.Environ, dir string) (Tally, error) {
	_, top := configfile.UpToCheckout(fspath.Real(dir))
	if _, err := os.Stat(dir); err != nil || top == "" {
		return Tally{}, nil
	}
	c, err := Open(ctx, h, environ, dir)
	if errors.Is(err, ErrNoCheckout) {
		return Tally{}, nil
	} else if err != nil {
		return Tally{}, err
	}
	scratch, err := newScratch(h)
	if err != nil {
		return Tally{}, err
	}
	defer os.RemoveAll(scratch)
	c, now, err := c.glance(ctx, scratch)
	if err != nil {
		return Tally{}, err
	}
	files, err := Diff{From: c.Fork, To: now.Tree}.Numstat(ctx, c.Git)
	tally := Tally{
		Top: c.Top, Repository: c.Repository, Branch: c.Branch, Since: c.Since,
		Version: Version{c.Fork, c.Head, now.Tree}, Files: len(files), Partial: now.partial,
	}
	tally.Added, tally.Removed = Total(files)
	if c.Branch == "" {
		tally.Branch = c.Head[:min(len(c.Head), 7)]
	}
	if len(files) <= mostTouched {
		tally.Touched = files
	}
	return tally, err
}
