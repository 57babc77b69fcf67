package sidecar

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/branch"
	"github.com/berth/berth/sidecar/internal/checkpoint"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/trust"
)

// DiffOptions says which part of a diff to show, and how.
type DiffOptions struct {
	Format DiffFormat
	// Paths limits it to those files, folders and patterns. They are as they were typed in Cwd, which is empty
	// if that is on another machine.
	Paths []string
	Cwd   string
}

// A Difference is a diff, with the list of all that changed. The diff leaves out what git ignores.
type Difference struct {
	// Since names the base of a whole checkout's changes.
	Since string `json:"since,omitempty"`
	branch.Shown
	Files
}

// Diff returns what some turns did together. They have the oldest first.
func (p Past) Diff(ctx context.Context, turns []PastTurn, options DiffOptions) (all Difference, _ error) {
	dir, names := p.own[0].dir, p.checkpointed(turns...)
	for _, f := range slices.Concat(p.earlier, p.own) {
		madeThere := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return !slices.Contains(p.foldersOf(name), f)
		})
		if len(madeThere) == 0 {
			continue
		}
		part, err := f.store.Diff(ctx, madeThere, options.matcher(f.dir), options.Format)
		if err != nil {
			return all, err
		}
		all.Append(part)
	}
	for _, turn := range turns {
		all.Files = all.Then(p.Files(ctx, turn))
	}
	all.Files = all.Only(options.matcher(dir))
	return all, nil
}

// A BranchDiff asks for all that a folder's checkout has changed.
type BranchDiff struct {
	Folder
	DiffOptions
}

// DiffBranch returns everything since the base branch, committed or not. Its paths start at the checkout's top.
// It leaves nothing behind in the repository.
func DiffBranch(ctx context.Context, h home.Home, r BranchDiff) (all Difference, _ error) {
	checkout, err := branch.Open(ctx, h, r.Environ, r.Dir)
	if err != nil {
		return all, err
	}
	diff := branch.Diff{From: checkout.Fork}
	for _, typed := range r.Paths {
		name, _ := filepath.Rel(checkout.Top, inOwnCheckout(r.Dir, r.Cwd, typed))
		if !filepath.IsLocal(name) {
			return all, fmt.Errorf("%s is outside its checkout, %s", typed, checkout.Top)
		}
		diff.Paths = append(diff.Paths, "./"+name) // git takes a leading colon for an option.
	}
	checkout, now, scratch, err := checkout.Peek(ctx)
	defer os.RemoveAll(scratch)
	if err != nil {
		return all, err
	}
	diff.To, all.Since = now.Tree, checkout.Since
	for _, omitted := range now.Omitted {
		if r.matcher(r.Dir)(filepath.Join(checkout.Top, omitted.Path)) {
			all.Left = append(all.Left, Left(omitted))
		}
	}
	names, letters, err := diff.Letters(ctx, checkout.Git)
	if err != nil {
		return all, err
	}
	for i, name := range names {
		all.Changes = append(all.Changes, checkpoint.ChangeOf(name, letters[i]))
	}
	all.Shown, err = diff.Show(ctx, checkout.Git, r.Format)
	return all, err
}

// matcher returns a function that reports whether a path is among those asked for. A relative one starts at dir.
func (o DiffOptions) matcher(dir string) func(name string) bool {
	var wanted []string
	for _, typed := range o.Paths {
		wanted = append(wanted, inOwnCheckout(dir, o.Cwd, typed))
	}
	dir = fspath.Real(dir)
	// As in git's patterns, a star matches slashes too. The folder's own name is no pattern.
	flat := func(name string) string { return strings.ReplaceAll(strings.TrimPrefix(name, dir), "/", "\x00") }
	return func(name string) bool {
		name = fspath.From(dir, name)
		return len(wanted) == 0 || slices.ContainsFunc(wanted, func(pattern string) bool {
			matches, _ := path.Match(flat(pattern), flat(name))
			return matches || fspath.Holds(pattern, name)
		})
	}
}

// inOwnCheckout is [located] for a person who may be in another checkout of dir's repository, as in the main one
// while the pane is in a worktree. A path there stands for the same path in dir's checkout.
func inOwnCheckout(dir, cwd, typed string) string {
	_, ownTop := configfile.UpToCheckout(fspath.Real(dir))
	if ownTop == "" || cwd == "" && !filepath.IsAbs(typed) {
		return located(dir, cwd, typed)
	}
	there := located(cmp.Or(cwd, dir), "", typed)
	if _, top := configfile.UpToCheckout(there); top != "" && trust.Repository(top) == trust.Repository(ownTop) {
		return ownTop + strings.TrimPrefix(there, top)
	}
	return located(dir, cwd, typed)
}
