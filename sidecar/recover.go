package sidecar

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/kept"
)

// Restored says which files a recovery put back.
type Restored = kept.Restored

// A KeptSet is the copies that one command kept of a pane's files.
type KeptSet struct {
	Pane string `json:"pane"`
	// Number counts a pane's sets from 1, the oldest first.
	Number int       `json:"number"`
	Time   time.Time `json:"time"`
	// Cause is undo, redo, recover, rm, rollback or overwritten.
	Cause kept.Cause `json:"cause"`
	// Dir is where the files go back to, and Copies the folder that holds them.
	Dir    string   `json:"cwd"`
	Copies string   `json:"copies"`
	Files  []string `json:"files"`

	set kept.Set
}

// A Recovery asks for files that berth has kept for a pane.
type Recovery struct {
	// Pane is empty in a list of all panes' files. Dir is the pane's working folder,
	// and empty once the pane has been removed.
	Pane, Dir string
	// From is the number of a set, or 0 for the latest that has the files.
	From int
	// Paths limits it to those files and folders, as they were typed in Cwd.
	Paths []string
	Cwd   string
}

// shelf is where a recovery keeps what it replaces.
func (r Recovery) shelf(h home.Home) kept.Shelf {
	if r.Dir == "" {
		return kept.OfRemoved(h, r.Pane)
	}
	return kept.OfPane(h, r.Pane)
}

// List returns the sets that have any of the files asked for, with only those files.
func (r Recovery) List(h home.Home) ([]KeptSet, error) {
	if r.Pane == "" {
		return r.listRemoved(h)
	}
	// A pane that lives on has the second shelf too, after a fork that failed.
	own, ownErr := kept.OfPane(h, r.Pane).Sets()
	removed, err := kept.OfRemoved(h, r.Pane).Sets()
	if err := errors.Join(ownErr, err); err != nil {
		return nil, err
	}
	sets := slices.Concat(own, removed)
	slices.SortStableFunc(sets, func(a, b kept.Set) int { return a.At.Compare(b.At) })
	var list []KeptSet
	for i, set := range sets {
		listed := KeptSet{Pane: r.Pane, Number: i + 1, Time: set.At, Cause: set.Cause, Dir: set.Dir, Copies: set.Path, set: set}
		if _, err := os.Stat(set.Dir); err != nil && set.Cause != kept.Remove { // The pane's folder may have been renamed since.
			listed.Dir = cmp.Or(r.Dir, set.Dir)
		}
		if listed.Files, err = set.Files(); err != nil {
			return nil, err
		}
		if len(r.Paths) > 0 {
			listed.Files = slices.DeleteFunc(listed.Files, func(name string) bool {
				return !slices.ContainsFunc(r.Paths, func(path string) bool { return r.names(path, listed.Dir, name) })
			})
		}
		if len(listed.Files) > 0 && cmp.Or(r.From, listed.Number) == listed.Number {
			list = append(list, listed)
		}
	}
	return list, nil
}

// listRemoved returns the sets of all the panes that have been removed.
func (r Recovery) listRemoved(h home.Home) (all []KeptSet, _ error) {
	entries, _ := os.ReadDir(string(kept.OfRemoved(h, "")))
	for _, entry := range entries {
		r.Pane = entry.Name()
		if _, err := os.Stat(h.PaneDir(r.Pane)); err == nil {
			continue
		}
		sets, err := r.List(h)
		if err != nil {
			return nil, err
		}
		all = append(all, sets...)
	}
	return all, nil
}

// names reports whether a path, as it was typed, is or holds a file of dir.
func (r Recovery) names(path, dir, name string) bool {
	return holds(located(dir, r.Cwd, path), filepath.Join(realPath(dir), name))
}

// Restore puts files back: all of one set, or for each path its latest copy. What a
// recovery or a rollback replaced is taken only from a set that is named.
func (r Recovery) Restore(h home.Home) (Restored, error) {
	sets, err := r.List(h)
	if err != nil {
		return Restored{}, err
	}
	if r.From == 0 {
		sets = slices.DeleteFunc(sets, func(s KeptSet) bool { return s.Cause == kept.Recover || s.Cause == kept.Rollback })
	}
	if len(r.Paths) == 0 {
		sets = sets[max(len(sets)-1, 0):]
	}
	var copies []kept.Copy
	taken := map[string]bool{}
	for _, listed := range slices.Backward(sets) {
		if listed.Dir == "" {
			return Restored{}, fmt.Errorf("berth does not know where those files came from; their copies are in %s", listed.Copies)
		}
		for _, name := range listed.Files {
			c := kept.Copy{Set: listed.set, Name: name, Dir: listed.Dir}
			if !taken[c.Target()] {
				taken[c.Target()], copies = true, append(copies, c)
			}
		}
	}
	if err := r.checkFound(copies); err != nil {
		return Restored{}, fmt.Errorf(`%w; "berth recover %s --list" shows what is kept`, err, r.Pane)
	}
	return r.shelf(h).Restore(copies)
}

func (r Recovery) checkFound(copies []kept.Copy) error {
	for _, path := range r.Paths {
		if !slices.ContainsFunc(copies, func(c kept.Copy) bool { return r.names(path, c.Dir, c.Name) }) {
			return fmt.Errorf("no copy of %q is kept", path)
		}
	}
	switch {
	case len(copies) > 0:
		return nil
	case r.From != 0:
		return fmt.Errorf("there is no set of copies with the number %d", r.From)
	}
	return errors.New("no undo, redo or rm has replaced any of its files")
}

// located returns the absolute path that a person means by one that they typed in cwd.
// From outside the pane's folder, a relative path starts at that folder, as in berth's lists.
func located(dir, cwd, path string) string {
	dir = realPath(dir)
	switch {
	case filepath.IsAbs(path):
	case cwd != "" && holds(dir, realPath(cwd)):
		path = filepath.Join(realPath(cwd), path)
	case cwd != "" && holds(dir, filepath.Join(realPath(cwd), path)):
		path = filepath.Join(realPath(cwd), path)
	default:
		path = filepath.Join(dir, path)
	}
	if realPath(path) == dir {
		return dir
	}
	return filepath.Join(realPath(filepath.Dir(path)), filepath.Base(path))
}

func realPath(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return cmp.Or(resolved, filepath.Clean(path))
}

func holds(outer, inner string) bool {
	return strings.HasPrefix(inner+"/", strings.TrimSuffix(outer, "/")+"/")
}
