package branch

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/git"
)

// A Trial is the result of merging the changes of two checkouts, uncommitted ones too.
type Trial struct {
	// Failure says why git could not try it.
	Failure string
	// Conflicts is set if the merge has any. Files names those that are in files, which a renamed folder's is not.
	Conflicts bool
	Files     []string
}

// TryMerges merges a checkout with each of some others of its repository, and changes none of them. It keeps to
// the same bounds as [Count].
func TryMerges(
	ctx context.Context, h home.Home, environ launchspec.Environ, dir string, others []string,
) ([]Trial, error) {
	scratch, err := newScratch(h)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	g, own, err := commitGlance(ctx, environ, dir, scratch)
	if err != nil {
		return nil, err
	}
	trials := make([]Trial, len(others))
	for i, other := range others {
		_, theirs, err := commitGlance(ctx, environ, other, scratch)
		if err == nil {
			trials[i], err = tryMerge(ctx, g, own, theirs)
		}
		if err != nil {
			trials[i].Failure = err.Error()
		}
	}
	return trials, nil
}

// commitGlance writes a commit to scratch that has a checkout's files as they are now.
func commitGlance(
	ctx context.Context, environ launchspec.Environ, dir, scratch string,
) (_ git.Git, commit string, _ error) {
	c, err := openHead(ctx, environ, dir)
	if err != nil {
		return c.Git, "", err
	}
	c, now, err := c.glance(ctx, scratch)
	if err != nil {
		return c.Git, "", err
	}
	args := []string{"commit-tree", "-m", "uncommitted changes", now.Tree}
	if c.Head != "" {
		args = append(args, "-p", c.Head)
	}
	commit, err = c.Git.AsBerth().Run(ctx, args...)
	return c.Git, commit, err
}

func tryMerge(ctx context.Context, g git.Git, own, theirs string) (Trial, error) {
	out, err := g.Run(ctx, "merge-tree", "--write-tree", "--allow-unrelated-histories", "--name-only",
		"--no-messages", "-z", own, theirs)
	if records := git.Split(out); git.Exited(err, 1) && len(records) > 0 { // The first is the merged tree.
		trial := Trial{Conflicts: true}
		for _, name := range records[1:] {
			// git puts a file aside, under its name and its commit's id, if the other side has a folder there.
			trial.Files = append(trial.Files, strings.TrimSuffix(strings.TrimSuffix(name, "~"+own), "~"+theirs))
		}
		trial.Files = slices.Compact(trial.Files)
		return trial, nil
	}
	return Trial{}, err
}

// MayConflict reports whether two tallies have changes close enough for [TryMerges] to be needed. It runs no git.
func (t Tally) MayConflict(other Tally) bool {
	if t.Repository != other.Repository || t.Top == other.Top || t.Files == 0 || other.Files == 0 {
		return false
	}
	return t.Touched == nil || other.Touched == nil || len(t.near(other)) > 0 || len(other.near(t)) > 0
}

// Between returns the part of a trial that two tallies' own changes have caused. If they start at different commits
// of their base, one may conflict with the base's newer commits, which is not the other's doing.
func (t Tally) Between(other Tally, trial Trial) Trial {
	if t.Version.Fork == other.Version.Fork || t.Touched == nil || other.Touched == nil || len(trial.Files) == 0 {
		return trial
	}
	shared := slices.Concat(t.near(other), other.near(t))
	trial.Files = slices.DeleteFunc(slices.Clone(trial.Files), func(name string) bool {
		return !slices.Contains(shared, name)
	})
	trial.Conflicts = len(trial.Files) > 0
	return trial
}

// near returns the names under which a conflict could be reported for those of the tally's changes that are at or
// under a path which the other has changed.
func (t Tally) near(other Tally) (names []string) {
	// For a folder that a file has left, the value is where that went, since git may move a new file along.
	changed := map[string]string{}
	for _, file := range other.Touched {
		changed[file.Path] = file.Path
		for from, to := file.From, file.Path; from != "" && from != "." && from != to; {
			changed[from] = to
			from, to = path.Dir(from), path.Dir(to)
		}
	}
	for _, file := range t.Touched {
		for _, name := range []string{file.Path, file.From} {
			for at := name; at != "" && at != "."; at = path.Dir(at) {
				if to, found := changed[at]; found {
					names = append(names, file.Path, at, path.Join(to, strings.TrimPrefix(name, at)))
				}
			}
		}
	}
	return names
}
