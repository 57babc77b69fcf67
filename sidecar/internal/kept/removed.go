package kept

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/berth/berth/sidecar/home"
)

// RemovedFor is how long the shelf of a removed pane lasts, from when its last set
// was put there. That is the time of the shelf's own folder.
const RemovedFor = 7 * 24 * time.Hour

// Link adds a file or a link to the set, from a folder that is about to be deleted.
// Where it can, it gives the file a second name in place of copying it.
func (s Set) Link(name string) error {
	source, target := filepath.Join(s.Dir, name), filepath.Join(s.Path, name)
	info, err := os.Lstat(source)
	if err == nil && info.Mode().IsRegular() && os.MkdirAll(filepath.Dir(target), 0o755) == nil &&
		os.Link(source, target) == nil {
		return nil
	}
	return s.Copy(name)
}

// MoveTo moves the shelf's sets to another, and returns them as they are there.
// dir is the folder that a set without a note came from, or "" if nobody knows.
func (s Shelf) MoveTo(other Shelf, dir string) ([]Set, error) {
	sets, err := s.Sets()
	if err != nil {
		return nil, err
	}
	for i, set := range sets {
		if set.Dir == "" {
			set.Dir = dir
		}
		sets[i], err = set.moveTo(other)
		if err != nil {
			return nil, fmt.Errorf("cannot move the copies in %s to %s: %w", s, other, err)
		}
	}
	return sets, nil
}

// moveTo writes the note first, so that a crash leaves no set without one.
func (s Set) moveTo(shelf Shelf) (Set, error) {
	from := s.Path
	s.Path = filepath.Join(string(shelf), filepath.Base(from))
	content, _ := json.Marshal(note{noteVersion, s}) // It was read from JSON, or from a folder's name.
	if err := os.MkdirAll(string(shelf), 0o700); err != nil {
		return s, err
	}
	if err := os.WriteFile(s.Path+".json", content, 0o600); err != nil {
		return s, err
	}
	return s, os.Rename(from, s.Path)
}

// PruneRemoved deletes the shelves of removed panes that have lasted their time.
func PruneRemoved(h home.Home) error {
	root := string(OfRemoved(h, ""))
	entries, err := os.ReadDir(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		info, _ := entry.Info()
		if info != nil && time.Since(info.ModTime()) > RemovedFor {
			err = errors.Join(err, os.RemoveAll(filepath.Join(root, entry.Name())))
		}
	}
	return err
}
