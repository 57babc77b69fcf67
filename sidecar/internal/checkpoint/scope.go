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
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/git"
)

// heads maps repositories, by their quoted path from the working folder, to
// the commits that they are on. The one that holds the working folder is "".
type heads map[string]string

// A scope says which paths in one folder the person's git ignores or tracks.
type scope struct {
	// head is the commit that the repository is on, or "".
	head string
	// prefix leads from the repository's top to the working folder, if the top
	// lies above it.
	prefix string
	rules  rules
	// fold is core.ignoreCase.
	fold bool
	// inIgnored is set in an ignored folder, where only tracked files count.
	inIgnored bool
	// tracked lists the repository's index, in order, from the working folder.
	// It is read only once something is ignored, and is nil in a plain folder.
	tracked func() ([]string, error)
}

// openScope asks git about the folder at: the working folder itself (""), or a
// repository inside it ("path/").
func openScope(ctx context.Context, environ launchspec.Environ, work, at string) (sc scope, err error) {
	dir := filepath.Join(work, at)
	g := git.Find(environ, work).In(dir).Env("GIT_NO_LAZY_FETCH", "1").Env("LC_ALL", "C")
	var excludes string
	var settingsErr error
	var asking sync.WaitGroup
	asking.Go(func() { sc.fold, excludes, settingsErr = ignoreSettings(ctx, g, environ) })
	found, err := g.Run(ctx, "rev-parse", "--show-cdup", "--git-path", "info/exclude", "--quiet", "--verify", "HEAD")
	asking.Wait()
	if settingsErr != nil {
		return sc, settingsErr
	}
	head := ""
	if last := strings.LastIndexByte(found, '\n'); err == nil && last >= 0 {
		found, head = found[:last], found[last+1:]
	}
	up, infoExclude, inRepository := strings.Cut(found, "\n")
	switch {
	case git.Exited(err, 128) && at == "" && !strings.Contains(err.Error(), "not a git repository"):
		// Without the index, a tracked file that an ignore rule matches would be missed.
		return sc, fmt.Errorf("git refuses the repository: %w", err)
	case git.Exited(err, 128) || !inRepository && ctx.Err() == nil:
		// A plain folder, or a nested repository that git will not read.
		return sc.withIgnoreFile(at, fspath.From(dir, excludes)), nil
	case err != nil && !git.Exited(err, 1):
		return sc, err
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
		in := sc.withIgnoreFile(base, fspath.From(top, excludes)).withIgnoreFile(base, fspath.From(dir, infoExclude))
		in.head = head
		return in
	}
	if at != "" || top == dir {
		return general(at), nil
	}
	inner, prefix := general(""), ""
	for name := range strings.SplitSeq(strings.TrimPrefix(dir[len(top):], "/"), "/") {
		inner = inner.withIgnoreFile(prefix, filepath.Join(top, prefix, ".gitignore"))
		if inner.rules.ignore(inner.folded(prefix+name), true) {
			// The repository ignores the whole working folder, as one for dotfiles does. By its rules there
			// would be nothing to undo, so they are not used.
			return sc.withIgnoreFile("", fspath.From(top, excludes)), nil
		}
		prefix += name + "/"
	}
	inner.prefix = prefix
	return inner, nil
}

// ignoreSettings returns core.ignoreCase and the global excludes file.
func ignoreSettings(ctx context.Context, g git.Git, environ launchspec.Environ) (fold bool, excludes string,
	err error) {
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

// withIgnoreFile adds the rules of an ignore file that applies in base. Like git, it skips a file that it
// cannot read.
func (sc scope) withIgnoreFile(base, path string) scope {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		text, _ := os.ReadFile(path)
		sc.rules = sc.rules.with(sc.folded(sc.prefix+base), sc.folded(string(text)))
	}
	return sc
}

// folded lowers ASCII letters if the repository ignores case, and leaves other bytes unchanged.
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
	return sc.inIgnored || sc.rules.ignore(sc.folded(sc.prefix+path), isFolder)
}
