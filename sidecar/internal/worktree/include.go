package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/git"
)

// includeFile has patterns for the ignored files that every worktree gets.
const includeFile = ".worktreeinclude"

// included is the files of one checkout that its includeFile matches, and that git ignores there.
type included struct {
	checkout string
	names    []string
}

// CopyIncluded gives a worktree those of the main checkout's included files that it lacks.
func (f Facts) CopyIncluded(ctx context.Context, environ launchspec.Environ) (warnings []string, _ error) {
	g := git.Find(environ, f.Top)
	wanted, err := listIncluded(ctx, g, f.Main)
	if err != nil {
		return nil, err
	}
	return copyAll(ctx, g, wanted, f.Top)
}

func copyAll(ctx context.Context, g git.Git, wanted []included, top string) (warnings []string, _ error) {
	for _, files := range wanted {
		more, err := files.copyTo(ctx, g, top)
		if err != nil {
			return nil, err
		}
		warnings = append(warnings, more...)
	}
	return slices.Compact(warnings), nil
}

// listIncluded returns the included files of each of the checkouts.
func listIncluded(ctx context.Context, g git.Git, checkouts ...string) (all []included, _ error) {
	for _, checkout := range slices.Compact(checkouts) {
		if _, err := os.Stat(filepath.Join(checkout, includeFile)); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		g := g.In(checkout)
		out, err := g.Run(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-from="+includeFile)
		var names []string
		if err == nil {
			names, err = ignoredAmong(ctx, g, git.Split(out))
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", includeFile, err)
		}
		all = append(all, included{checkout, names})
	}
	return all, nil
}

// ignoredAmong returns those of the names that git ignores.
func ignoredAmong(ctx context.Context, g git.Git, names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	// The prefix keeps a name that starts with a colon from being read as an option of the path.
	out, err := g.Feed(ctx, "./"+strings.Join(names, "\x00./")+"\x00", "check-ignore", "--no-index", "-z", "--stdin")
	if git.Exited(err, 1) {
		return nil, nil
	}
	ignored := git.Split(out)
	for i, name := range ignored {
		ignored[i] = strings.TrimPrefix(name, "./")
	}
	return ignored, err
}

// copyTo copies the files to the worktree at top, and overwrites none. It leaves out, with a warning, those that
// git does not ignore there: they would be committed, and they often hold secrets.
func (in included) copyTo(ctx context.Context, g git.Git, top string) (warnings []string, _ error) {
	to, err := os.OpenRoot(top)
	if err != nil {
		return nil, err
	}
	defer to.Close()
	hasRoom := roomIn(top)
	missing := slices.DeleteFunc(in.names, func(name string) bool { return !hasRoom(strings.TrimSuffix(name, "/")) })
	ignored, err := ignoredAmong(ctx, g.In(top), missing)
	for _, name := range ignored {
		if err == nil {
			err = copyTree(in.checkout, to, name)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("copying the files of %s: %w", includeFile, err)
	}
	// git answers in the order of the question.
	for i, name := range missing {
		if i == len(ignored) || ignored[i] != name {
			return []string{fmt.Sprintf("did not copy %s, which git would not ignore in the worktree; "+
				"commit the .gitignore that covers it", someOf(name, len(missing)-len(ignored)))}, nil
		}
	}
	return nil, nil
}

// someOf names the first of several files.
func someOf(first string, count int) string {
	if count == 1 {
		return fmt.Sprintf("%q", first)
	}
	return fmt.Sprintf("%q and %d more", first, count-1)
}

// roomIn returns a function that reports whether a name is free in a folder, with no file or link in its way.
func roomIn(top string) func(name string) bool {
	passable := map[string]bool{".": true}
	var canPass func(dir string) bool
	canPass = func(dir string) bool {
		if _, known := passable[dir]; !known {
			info, err := os.Lstat(filepath.Join(top, dir))
			passable[dir] = canPass(path.Dir(dir)) && (err != nil || info.IsDir())
		}
		return passable[dir]
	}
	return func(name string) bool { return canPass(path.Dir(name)) && isGone(filepath.Join(top, name)) }
}

// copyTree copies a file, or a nested repository, which git names with a slash. A nested worktree is passed over,
// since its copy would share an index with it.
func copyTree(checkout string, to *os.Root, name string) error {
	if !strings.HasSuffix(name, "/") {
		return copyFile(filepath.Join(checkout, name), to, name)
	}
	if isFile(filepath.Join(checkout, name, ".git")) {
		return nil
	}
	return fs.WalkDir(os.DirFS(checkout), path.Clean(name), func(inner string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return copyFile(filepath.Join(checkout, inner), to, inner)
	})
}
