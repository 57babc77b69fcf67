package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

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

// shareWith links the store's objects and turns into another store. This store
// stays whole for the panes that still name it, and is pruned with the last of them.
func (p place) shareWith(other place) error {
	if err := other.create(); err != nil {
		return err
	}
	// A tidy that is under way would not know that the new objects are needed.
	for _, lock := range []string{"tidy.lock", "lock"} {
		unlock, err := flock(other.path(lock), 0)
		if err != nil {
			return err
		}
		defer unlock()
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
