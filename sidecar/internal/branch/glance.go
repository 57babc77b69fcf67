package branch

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/git"
)

// This file has what keeps a look at a checkout cheap and safe when berth takes it unasked.

// The limits of the uncommitted files that a glance reads.
const (
	glanceFiles    = 2000
	glanceFileSize = 4 << 20
	glanceSize     = 32 << 20
)

// newScratch returns an empty folder for git's objects, and removes any that a killed process has left.
func newScratch(h home.Home) (string, error) {
	parent := h.Path("tally")
	left, _ := os.ReadDir(parent) // It is made below.
	for _, entry := range left {
		_ = os.RemoveAll(filepath.Join(parent, entry.Name())) // The next call tries again.
	}
	// Only the folder itself is made, so that a state folder which was deleted stays deleted.
	if err := os.Mkdir(parent, 0o700); err != nil && !os.IsExist(err) {
		return "", err
	}
	return os.MkdirTemp(parent, "")
}

// glance takes a bounded snapshot into scratch. It returns the checkout with a Git that can read it.
func (c Checkout) glance(ctx context.Context, scratch string) (Checkout, Snapshot, error) {
	c, err := c.WritingTo(scratch)
	if err != nil {
		return c, Snapshot{}, err
	}
	c.Git, err = withoutOwnCommands(ctx, c.Git)
	if err != nil {
		return c, Snapshot{}, err
	}
	c.glancing = true
	now, err := c.Snapshot(ctx)
	return c, now, err
}

// withoutOwnCommands returns a Git that runs none of the filters and merge drivers in the repository's own
// configuration, which an agent or a downloaded archive may have written. The person's own, and LFS, still run.
func withoutOwnCommands(ctx context.Context, g git.Git) (git.Git, error) {
	const commands = `^(filter|merge|lfs\.extension)\..*\.(clean|smudge|process|driver)$`
	ofLFS := []string{"git-lfs clean -- %f", "git-lfs smudge -- %f", "git-lfs filter-process"}
	listed, err := g.Ask(ctx, "config", "--show-scope", "-z", "--get-regexp", commands)
	if err != nil {
		return g, err
	}
	// A name may have "=" in it, so these cannot go on the command line.
	count := 0
	set := func(key, value string) {
		n := strconv.Itoa(count)
		count++
		g = g.Env("GIT_CONFIG_KEY_"+n, key).Env("GIT_CONFIG_VALUE_"+n, value)
	}
	for records := git.Split(listed); len(records) > 1; records = records[2:] {
		key, command, _ := strings.Cut(records[1], "\n")
		switch name := key[:strings.LastIndex(key, ".")]; {
		case records[0] == "system", records[0] == "global", slices.Contains(ofLFS, command):
		case strings.HasPrefix(key, "merge."):
			set(key, "git merge-file %A %O %B")
		case strings.HasPrefix(key, "filter."):
			set(key, "")
			set(name+".required", "false")
		default:
			set(key, "cat")
		}
	}
	// A partial clone would fetch what it lacks, with whatever command its configuration names.
	g = g.Env("GIT_NO_LAZY_FETCH", "1").Env("GIT_ALLOW_PROTOCOL", "none")
	return g.Env("GIT_CONFIG_COUNT", strconv.Itoa(count)), nil
}

// withinLimits returns those of the paths that a glance reads. git lists the tracked files first.
func (c Checkout) withinLimits(paths []string) (kept []string) {
	var total int64
	for _, path := range paths[:min(len(paths), glanceFiles)] {
		info, err := os.Lstat(filepath.Join(c.Top, path))
		if err == nil && info.Size() <= min(glanceFileSize, glanceSize-total) {
			kept, total = append(kept, path), total+info.Size()
		}
	}
	return kept
}
