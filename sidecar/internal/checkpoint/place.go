package checkpoint

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/home"
)

// A place is a store's folder on disk.
type place struct {
	dir  string
	work string // the working folder, with symlinks resolved
}

func locate(root, workDir string) place {
	work := resolve(workDir)
	return place{dir: filepath.Join(resolve(root), key(work)), work: work}
}

// resolve follows symlinks in as much of path as exists.
func resolve(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

// key turns any text into a file name.
func key(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// places returns the stores under root.
func places(root string) []place {
	var all []place
	for _, name := range home.Names(root) {
		dir := filepath.Join(root, name)
		if work, err := os.ReadFile(filepath.Join(dir, "folder")); err == nil && key(string(work)) == name {
			all = append(all, place{dir: dir, work: string(work)})
		}
	}
	return all
}

func (p place) path(parts ...string) string { return filepath.Join(p.dir, filepath.Join(parts...)) }

// list returns the names in one of the store's folders, except temporary files.
func (p place) list(sub string) []string {
	return slices.DeleteFunc(home.Names(p.path(sub)), func(name string) bool { return strings.HasPrefix(name, ".") })
}

// create lays out the store. It makes the repository by hand, since "git init"
// takes a lock that a crash would leave behind.
func (p place) create() error {
	if _, err := os.Stat(p.path("git/HEAD")); err == nil {
		return nil
	}
	for _, sub := range []string{"open", "turns", "spoiled", "git/refs", packFolder} {
		if err := os.MkdirAll(p.path(sub), 0o700); err != nil {
			return err
		}
	}
	if err := replaceFile(p.path("folder"), []byte(p.work)); err != nil {
		return err
	}
	return replaceFile(p.path("git/HEAD"), []byte("ref: refs/heads/none\n"))
}

// replaceFile is atomic, but does not sync, since a tool call may be waiting. Readers detect a file that a
// power failure has corrupted.
func replaceFile(path string, data []byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".new")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	err = errors.Join(err, f.Close())
	if err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		os.Remove(f.Name())
	}
	return err
}

// lock waits for sole use of the store.
func (s *Store) lock(ctx context.Context) (*home.FileLock, error) {
	if err := errors.Join(ctx.Err(), s.place().create()); err != nil {
		return nil, err
	}
	return home.Lock(ctx, s.place().path("lock"))
}

// Prune removes the stores under root of all folders but those named. One that
// is in use at this moment is left for the next time.
func Prune(root string, keep []string) error {
	kept := make([]string, len(keep))
	for i, dir := range keep {
		kept[i] = resolve(dir)
	}
	var errs []error
	trash := filepath.Join(root, "trash")
	for _, p := range places(root) {
		if slices.Contains(kept, p.work) {
			continue
		}
		if lock, err := home.TryLock(p.path("lock")); err == nil {
			// Rename before deleting, since a half-deleted store would refer to missing objects.
			errs = append(errs, os.RemoveAll(trash), os.Rename(p.dir, trash))
			lock.Close()
		}
	}
	if err := errors.Join(append(errs, os.RemoveAll(trash))...); err != nil {
		return fmt.Errorf("cannot prune the checkpoints in %s: %w", root, err)
	}
	return nil
}

// Relocate gives the checkpoints of a folder that was renamed to the folder's new
// name. Turns that were made under the new name meanwhile are kept too.
func Relocate(root, oldDir, newDir string) error {
	from, to := locate(root, oldDir), locate(root, newDir)
	if _, err := os.Stat(from.dir); from == to || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := from.shareWith(to); err != nil {
		return fmt.Errorf("cannot move the checkpoints of %s to %s: %w", oldDir, newDir, err)
	}
	return nil
}

// shareWith hard-links the store's objects and turns into another store. This store stays complete for the
// panes that still use it, and is pruned with the last of them.
func (p place) shareWith(other place) error {
	if err := other.create(); err != nil {
		return err
	}
	// A compaction that is under way would not know that the new objects are needed.
	for _, name := range []string{"tidy.lock", "lock"} {
		lock, err := home.Lock(context.Background(), other.path(name))
		if err != nil {
			return err
		}
		defer lock.Close()
	}
	for _, sub := range []string{"git/objects", "spoiled", "turns"} {
		err := filepath.WalkDir(p.path(sub), func(path string, entry fs.DirEntry, err error) error {
			target := other.path(strings.TrimPrefix(path, p.dir))
			switch {
			case err != nil:
				return err
			case entry.IsDir():
				return os.MkdirAll(target, 0o700)
			}
			if err := os.Link(path, target); !errors.Is(err, fs.ErrExist) {
				return err
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
