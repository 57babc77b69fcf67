package kept

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/berth/berth/sidecar/home"
)

// RemovedFor is how long the shelf of a removed pane is kept after its last set was added. The modification
// time of the shelf's folder says when that was.
const RemovedFor = 7 * 24 * time.Hour

// Link is [Set.Copy] for a folder that is about to be deleted. Where it can, it makes a hard link instead of a copy.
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
	if err := home.WriteFile(s.Path+".json", content, 0o600); err != nil {
		return s, err
	}
	return s, os.Rename(from, s.Path)
}

// PruneRemoved deletes the shelves of removed panes that are older than [RemovedFor].
func PruneRemoved(h home.Home) error { return home.RemoveOlder(string(OfRemoved(h, "")), RemovedFor) }
