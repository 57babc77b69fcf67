package trust

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/fspath"
)

// Repository returns the path that identifies the repository that dir is in, or else dir. That is usually
// its main checkout.
func Repository(dir string) string {
	_, repository := repositoryOf(dir)
	return repository
}

// repositoryOf returns the top of the checkout that dir is in, and the name of its repository:
// the real path of its main checkout. It reads git's files, since running git would slow each launch.
func repositoryOf(dir string) (checkout, repository string) {
	_, top := configfile.UpToCheckout(dir)
	// An empty .git makes no repository. Codex's sandbox can leave one in any folder that it may write.
	for top != "" && top != "/" && isEmptyFolder(filepath.Join(top, ".git")) {
		_, top = configfile.UpToCheckout(filepath.Dir(top))
	}
	if top == "" {
		return dir, fspath.Real(dir)
	}
	return top, cmp.Or(strings.TrimSuffix(commonDir(top), "/.git"), fspath.Real(top))
}

// MainCheckout returns the main checkout of the repository that dir is in. It differs from [Repository] where
// that is one of git's own folders: for a bare repository it is the worktree that has the default branch, and for
// a submodule it is the folder in the superproject. If there is no such checkout, it is [Repository].
func MainCheckout(dir string) string {
	checkout, repository := repositoryOf(dir)
	common := commonDir(checkout)
	switch {
	case common == "":
		return repository
	case !configfile.Exists(filepath.Join(common, "index")): // Only a bare repository has none.
		return cmp.Or(defaultWorktree(common), repository)
	case common == repository:
		return cmp.Or(submoduleCheckout(common), repository)
	default:
		return repository
	}
}

// defaultWorktree returns the worktree that has the branch of a bare repository's HEAD, or "".
func defaultWorktree(common string) string {
	head := configfile.Read(filepath.Join(common, "HEAD"))
	if bytes.Contains(head, []byte("/.invalid")) { // With reftable, every HEAD file holds that placeholder.
		return ""
	}
	for _, name := range home.Names(filepath.Join(common, "worktrees")) {
		private := filepath.Join(common, "worktrees", name)
		if !bytes.Equal(configfile.Read(filepath.Join(private, "HEAD")), head) {
			continue
		}
		if top := filepath.Dir(pathIn(filepath.Join(private, "gitdir"))); commonDir(top) == common {
			return top
		}
	}
	return ""
}

// submoduleCheckout returns the folder that a repository's core.worktree names, if that points back to it.
func submoduleCheckout(common string) string {
	setting := regexp.MustCompile(`(?m)^\tworktree = (.+)$`)
	found := setting.FindSubmatch(configfile.Read(filepath.Join(common, "config")))
	if found == nil {
		return ""
	}
	top := fspath.Real(filepath.Join(common, string(found[1])))
	if pathIn(filepath.Join(top, ".git")) != common {
		return ""
	}
	return top
}

// commonDir returns the git folder that a worktree shares with the others. It returns "" unless
// that lists top as a worktree, since a downloaded folder can claim to be one.
func commonDir(top string) string {
	link := filepath.Join(top, ".git")
	private := pathIn(link)
	if private == "" || pathIn(filepath.Join(private, "gitdir")) != filepath.Join(fspath.Real(top), ".git") {
		return ""
	}
	common := pathIn(filepath.Join(private, "commondir"))
	if filepath.Dir(filepath.Dir(private)) != common {
		return ""
	}
	return common
}

// pathIn returns the real path that one of git's one-line files names, or "".
func pathIn(file string) string {
	content := configfile.Read(file)
	if content == nil {
		return ""
	}
	path := strings.TrimPrefix(strings.TrimSpace(string(content)), "gitdir: ")
	if !filepath.IsAbs(path) {
		path = filepath.Join(fspath.Real(filepath.Dir(file)), path)
	}
	return fspath.Real(path)
}

func isEmptyFolder(path string) bool {
	entries, err := os.ReadDir(path)
	return err == nil && len(entries) == 0
}
