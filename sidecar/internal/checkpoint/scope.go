package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/git"
)

// heads maps repositories, by their quoted path from the working folder, to
// the commits that they are on. The one that holds the working folder is "".
type heads map[string]string

// A scope is what the person's git would make of the paths in one folder.
type scope struct {
	// prefix leads from the repository's top to the working folder, if the top
	// lies above it.
	prefix string
	rules  rules
	// fold is core.ignoreCase.
	fold bool
	// buried is set in an ignored folder, where only tracked files count.
	buried bool
	// tracked lists the repository's index, in order, from the working folder.
	// It is read only once something is ignored.
	tracked func() ([]string, error)
}

// scopes remembers what git said of each repository, so that the scans within a
// turn start no program.
type scopes struct{ opened sync.Map }

func (c *scopes) at(dir string, open func() (scope, string, error)) (scope, string, error) {
	type answer struct {
		scope
		head string
	}
	if known, ok := c.opened.Load(dir); ok {
		return known.(answer).scope, known.(answer).head, nil
	}
	in, head, err := open()
	if err == nil {
		c.opened.Store(dir, answer{in, head})
	}
	return in, head, err
}

// openScope asks git about the folder at: the working folder itself (""), or a
// repository inside it ("path/"). head is "" unless there is a commit.
func openScope(ctx context.Context, g git.Git, environ launchspec.Environ, work, at string) (sc scope, head string, err error) {
	dir := filepath.Join(work, at)
	g = g.In(dir).Env("GIT_NO_LAZY_FETCH", "1").Env("LC_ALL", "C")
	var excludes string
	var settingsErr error
	var asking sync.WaitGroup
	asking.Go(func() { sc.fold, excludes, settingsErr = ignoreSettings(ctx, g, environ) })
	found, err := g.Run(ctx, "rev-parse", "--show-cdup", "--git-path", "info/exclude", "--quiet", "--verify", "HEAD")
	asking.Wait()
	if settingsErr != nil {
		return sc, "", settingsErr
	}
	if cut := strings.LastIndexByte(found, '\n'); err == nil && cut >= 0 {
		found, head = found[:cut], found[cut+1:]
	}
	up, infoExclude, inRepository := strings.Cut(found, "\n")
	switch {
	case git.Exited(err, 128) && at == "" && !strings.Contains(err.Error(), "not a git repository"):
		// Without the index, a tracked file that an ignore rule matches would be missed.
		return sc, "", fmt.Errorf("git refuses the repository: %w", err)
	case git.Exited(err, 128) || !inRepository && ctx.Err() == nil:
		// A plain folder, or a nested repository that git will not read.
		sc.tracked = func() ([]string, error) { return nil, nil }
		return sc.reading(at, from(dir, excludes)), "", nil
	case err != nil && !git.Exited(err, 1):
		return sc, "", err
	}
	sc.tracked = sync.OnceValues(func() ([]string, error) {
		// The scope may be used again after the scan that opened it.
		list, err := g.Run(context.WithoutCancel(ctx), "ls-files", "-z", "--cached")
		paths := git.Split(list)
		for i := range paths {
			paths[i] = at + paths[i]
		}
		return paths, err
	})
	top := filepath.Join(dir, up)
	general := func(base string) scope {
		return sc.reading(base, from(top, excludes)).reading(base, from(dir, infoExclude))
	}
	if at != "" || top == dir {
		return general(at), head, nil
	}
	inner, prefix := general(""), ""
	for name := range strings.SplitSeq(strings.TrimPrefix(dir[len(top):], "/"), "/") {
		inner = inner.reading(prefix, filepath.Join(top, prefix, ".gitignore"))
		if inner.rules.ignore(inner.folded(prefix+name), true) {
			// The repository disowns the whole working folder, as one for
			// dotfiles does. By its rules, there would be nothing to undo.
			return sc.reading("", from(top, excludes)), "", nil
		}
		prefix += name + "/"
	}
	inner.prefix = prefix
	return inner, head, nil
}

// ignoreSettings returns core.ignoreCase and the global excludes file.
func ignoreSettings(ctx context.Context, g git.Git, environ launchspec.Environ) (fold bool, excludes string, err error) {
	excludes = filepath.Join(cmp.Or(environ.Get("XDG_CONFIG_HOME"), environ.Get("HOME")+"/.config"), "git/ignore")
	found, err := g.Run(ctx, "config", "-z", "--type=path", "--get-regexp", `^core\.(excludesfile|ignorecase)$`)
	// 1 is no such setting. 128 is a .git file that leads nowhere, say.
	if err != nil && !git.Exited(err, 1) && !git.Exited(err, 128) {
		return false, "", err
	}
	for _, setting := range git.Split(found) {
		if name, value, _ := strings.Cut(setting, "\n"); name == "core.excludesfile" {
			excludes = value
		} else {
			fold = slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value))
		}
	}
	return fold, excludes, nil
}

func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// reading adds the rules of an ignore file that applies in base. Like git, it
// goes without a file that it cannot read.
func (sc scope) reading(base, path string) scope {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		text, _ := os.ReadFile(path)
		sc.rules = sc.rules.with(sc.folded(sc.prefix+base), sc.folded(string(text)))
	}
	return sc
}

// folded lowers ASCII letters if case does not count, and leaves other bytes be.
func (sc scope) folded(text string) string {
	if !sc.fold {
		return text
	}
	lower := []byte(text)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return string(lower)
}

func (sc scope) ignores(path string, isFolder bool) bool {
	return sc.buried || sc.rules.ignore(sc.folded(sc.prefix+path), isFolder)
}

// tracks reports whether the repository tracks path, or anything below it.
func (sc scope) tracks(path string) (bool, error) {
	if sc.tracked == nil { // The scope could not be opened, which has failed the scan.
		return false, nil
	}
	paths, err := sc.tracked()
	if _, found := slices.BinarySearch(paths, path); found {
		return true, err
	}
	i, _ := slices.BinarySearch(paths, path+"/")
	return i < len(paths) && strings.HasPrefix(paths[i], path+"/"), err
}
