package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/sidecar/internal/git"
)

// addSubmodules checks out, in the new checkout top, each submodule that is checked out in source. It clones them
// from source, which needs no network and finds commits that were never pushed. lock is held by each git that writes.
func addSubmodules(ctx context.Context, g git.Git, lock *os.File, source, top string) (warnings []string) {
	if isGone(filepath.Join(top, ".gitmodules")) {
		return nil
	}
	// A file that names no path, or that git cannot read, has no submodule to check out.
	out, _ := g.In(top).Run(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for _, entry := range git.Split(out) {
		key, path, _ := strings.Cut(entry, "\n")
		from, to := filepath.Join(source, path), filepath.Join(top, path)
		// A sparse checkout has no folder for a submodule that it leaves out.
		if !filepath.IsLocal(path) || isGone(filepath.Join(from, ".git")) || isGone(to) {
			continue
		}
		if err := addSubmodule(ctx, g.In(top), lock, strings.TrimSuffix(key, ".path"), path, from, to); err != nil {
			warnings = append(warnings, fmt.Sprintf(`the submodule %q is not checked out: %v; `+
				`run "git submodule update --init" in the worktree`, path, err))
			continue
		}
		warnings = append(warnings, addSubmodules(ctx, g, lock, from, to)...)
	}
	return warnings
}

// addSubmodule makes the submodule at path, whose settings are under section, from the clone in the folder from.
func addSubmodule(ctx context.Context, g git.Git, lock *os.File, section, path, from, to string) error {
	g = g.Env("GIT_LITERAL_PATHSPECS", "1")
	local := g.Config(section+".url="+from, section+".active=true", "protocol.file.allow=always")
	update := []string{"submodule", "--quiet", "update", "--checkout"}
	// This fails after the clone if the branch wants a commit that source has yet to fetch.
	updateErr := local.Stream(ctx, lock, nil, append(update, "--no-fetch", "--", path)...)
	if isGone(filepath.Join(to, ".git")) {
		return updateErr
	}
	// The refs under "checkout" tell a removal which commits exist outside this clone.
	err := local.In(to).Stream(ctx, lock, nil, "fetch", "--quiet", "--prune", "--no-recurse-submodules", "--", from,
		"+refs/remotes/origin/*:refs/remotes/origin/*", "+HEAD:refs/remotes/checkout/HEAD",
		"+refs/heads/*:refs/remotes/checkout/heads/*")
	if url, _ := g.In(from).Run(ctx, "config", "--get", "remote.origin.url"); err == nil && url != "" {
		err = g.In(to).Stream(ctx, lock, nil, "remote", "set-url", "--", "origin", url)
	}
	if err == nil && updateErr != nil {
		err = g.Config(section+".active=true").Stream(ctx, lock, nil, append(update, "--", path)...)
	}
	return err
}
