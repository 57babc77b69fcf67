package worktree

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/git"
	"github.com/berth/berth/sidecar/internal/kept"
	"github.com/berth/berth/sidecar/internal/trust"
)

// submoduleMode is the mode of an index entry that names another repository's commit.
const submoduleMode = "160000"

// Kept is the files that were kept of a worktree. It is zero if there were none.
type Kept struct {
	kept.Set
	Count int
}

// trackedPaths lists the paths of a worktree that git can restore.
type trackedPaths struct {
	// files can be checked out again as they are, and folders have tracked files.
	files, folders map[string]bool
}

// keep copies to the shelf all files of a worktree that git cannot restore, except caches. It walks the folder
// instead of asking git for a list, since git looks neither into nested repositories nor at files marked
// assume-unchanged. The worktree is not changed.
func keep(ctx context.Context, g git.Git, top string, shelf kept.Shelf) (Kept, error) {
	tracked := trackedPaths{files: map[string]bool{}, folders: map[string]bool{}}
	if err := tracked.add(ctx, g, top, "."); err != nil {
		return Kept{}, err
	}
	files, folders, err := tracked.others(top)
	if err != nil || onlyCopies(top, files) {
		return Kept{}, err
	}
	set, err := shelf.Add(top, kept.Remove)
	if err != nil {
		return Kept{}, err
	}
	if err := fill(set, files, folders); err != nil {
		return Kept{}, errors.Join(err, set.Delete())
	}
	return Kept{set, len(files)}, nil
}

// onlyCopies reports whether the main checkout has each of the files as it is here, which is usual for those that
// came through .worktreeinclude. It is all or none, since a part of a folder or a repository would be of no use.
func onlyCopies(top string, files []string) bool {
	main := trust.MainCheckout(top)
	return !slices.ContainsFunc(files, func(name string) bool {
		// If the main checkout only links to this file, it has no copy.
		original := fspath.Real(filepath.Join(main, name))
		return strings.HasPrefix(original, fspath.Real(top)+"/") || !sameContent(filepath.Join(top, name), original)
	})
}

// sameContent reports whether both are regular files with the same bytes. Large ones are not compared.
func sameContent(a, b string) bool {
	const largest = 1 << 20
	var contents [2][]byte
	for i, path := range []string{a, b} {
		info, err := os.Lstat(path)
		if err == nil && info.Mode().IsRegular() && info.Size() <= largest {
			contents[i], err = os.ReadFile(path)
		}
		if err != nil || contents[i] == nil {
			return false
		}
	}
	return bytes.Equal(contents[0], contents[1])
}

// fill hard-links the files into the set, which is quick and needs no space.
func fill(set kept.Set, files, folders []string) error {
	// A nested repository needs its empty folders.
	for _, name := range folders {
		if err := os.MkdirAll(filepath.Join(set.Path, name), 0o755); err != nil {
			return err
		}
	}
	for _, name := range files {
		if err := set.Link(name); err != nil {
			return err
		}
	}
	return nil
}

// add adds the tracked paths of the repository in one folder of the worktree, and of its submodules.
func (h trackedPaths) add(ctx context.Context, g git.Git, top, folder string) error {
	g = g.In(filepath.Join(top, folder))
	index, err := g.Run(ctx, "ls-files", "--stage", "-v", "-z")
	if err != nil {
		return err
	}
	h.files[path.Join(folder, ".git")], h.folders[folder] = true, true
	for _, entry := range git.Split(index) {
		about, name, _ := strings.Cut(entry, "\t")
		fields := strings.Fields(about)
		tag, mode, object, inTop := fields[0], fields[1], fields[2], path.Join(folder, name)
		for dir := path.Dir(inTop); !h.folders[dir]; dir = path.Dir(dir) {
			h.folders[dir] = true
		}
		switch {
		case mode == submoduleMode && isFile(filepath.Join(top, inTop, ".git")):
			if err := h.add(ctx, g, top, inTop); err != nil {
				return err
			}
		case tag == "H": // It has neither skip-worktree nor assume-unchanged, so the status covers it.
			h.files[inTop] = true
		case isFile(filepath.Join(top, inTop)):
			now, _ := g.Run(ctx, "hash-object", "--", name) // If git cannot tell, the file is kept.
			h.files[inTop] = now == object
		}
	}
	changes, err := status(ctx, g, "--untracked-files=no", "--ignore-submodules=all")
	for _, c := range changes {
		delete(h.files, path.Join(folder, c.path))
	}
	return err
}

// others returns the files and links that git cannot restore, and the folders that have no tracked file.
func (h trackedPaths) others(top string) (files, folders []string, err error) {
	err = filepath.WalkDir(top, func(full string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(top, full)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && h.folders[name]:
		case entry.IsDir() && isCache(full):
			return fs.SkipDir
		case entry.IsDir():
			folders = append(folders, name)
		case !h.files[name] && kept.HasContent(entry.Type()):
			files = append(files, name)
		}
		return nil
	})
	return files, folders, err
}

// isCache reports whether a folder holds only files that a tool generates again when needed.
func isCache(dir string) bool {
	name := filepath.Base(dir)
	return name == "node_modules" || name == "__pycache__" || isFile(filepath.Join(dir, "CACHEDIR.TAG"))
}

func isFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().IsRegular()
}
