package trust

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/sidecar/internal/fspath"
)

// Repository returns the main checkout of the repository that dir is in, or else dir.
func Repository(dir string) string {
	_, repository := repositoryOf(dir)
	return repository
}

// repositoryOf returns the top of the checkout that dir is in, and the name of its repository:
// the real path of its main checkout. It reads git's files, since running git would slow each launch.
func repositoryOf(dir string) (checkout, repository string) {
	for top := dir; ; top = filepath.Dir(top) {
		if _, err := os.Lstat(filepath.Join(top, ".git")); err == nil {
			return top, cmp.Or(mainCheckout(top), fspath.Real(top))
		}
		if top == filepath.Dir(top) {
			return dir, fspath.Real(dir)
		}
	}
}

// mainCheckout returns "" unless top is a worktree that its repository lists. A downloaded
// folder can claim to be one.
func mainCheckout(top string) string {
	link := filepath.Join(top, ".git")
	private := pathIn(link)
	if private == "" || pathIn(filepath.Join(private, "gitdir")) != filepath.Join(fspath.Real(top), ".git") {
		return ""
	}
	common := pathIn(filepath.Join(private, "commondir"))
	if filepath.Dir(filepath.Dir(private)) != common {
		return ""
	}
	return strings.TrimSuffix(common, "/.git")
}

// pathIn returns the real path that one of git's one-line files names, or "".
func pathIn(file string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := os.ReadFile(file)
	path := strings.TrimPrefix(strings.TrimSpace(string(content)), "gitdir: ")
	if !filepath.IsAbs(path) {
		path = filepath.Join(fspath.Real(filepath.Dir(file)), path)
	}
	return fspath.Real(path)
}
