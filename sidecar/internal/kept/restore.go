package kept

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// A Copy is one file of a set, and the folder to restore it to.
type Copy struct {
	Set       Set
	Name, Dir string
}

// Target returns the path that the copy goes back to.
func (c Copy) Target() string { return filepath.Join(c.Dir, c.Name) }

// A Restored says what Restore did, by absolute paths.
type Restored struct {
	// Files were restored. Unchanged already had the content of their copies.
	Files     []string `json:"restored,omitempty"`
	Unchanged []string `json:"unchanged,omitempty"`
	// Removed were in the way of a restored file. The path of a folder ends in a slash.
	Removed []string `json:"removed,omitempty"`
	// Copies has the folders that hold what was there before.
	Copies []string `json:"copies,omitempty"`
}

// A replacement is a copy to restore, and what must be removed to make room for it.
type replacement struct {
	Copy
	// obstacle is a folder at the copy's path, or a file or link at the path of one of its parent folders. A
	// folder's name ends in a slash.
	obstacle string
	// replaced has the files and links that will be gone.
	replaced []string
}

// Restore restores copies, after it has saved on this shelf whatever they replace. It checks all of them first,
// and changes nothing if one cannot be restored.
func (s Shelf) Restore(copies []Copy) (done Restored, err error) {
	var pending []replacement
	cleared := map[string]bool{}
	for _, c := range copies {
		r, same, err := c.inspect()
		switch obstacle := filepath.Join(c.Dir, r.obstacle); {
		case err != nil:
			return done, c.failure(err)
		case same:
			done.Unchanged = append(done.Unchanged, c.Target())
		case r.obstacle == "":
			pending = append(pending, r)
		case cleared[obstacle]:
			pending = append(pending, replacement{Copy: c})
		default:
			pending, cleared[obstacle] = append(pending, r), true
		}
	}
	done.Copies, err = s.keepReplaced(pending)
	if err != nil {
		return done, err
	}
	for _, r := range pending {
		if err := r.apply(); err != nil {
			return done, r.failure(err)
		}
		if r.obstacle != "" {
			done.Removed = append(done.Removed, strings.TrimSuffix(r.Dir, "/")+"/"+r.obstacle)
		}
		done.Files = append(done.Files, r.Target())
	}
	return done, nil
}

func (c Copy) failure(err error) error {
	return fmt.Errorf("cannot put %s back: %w; its copy is in %s", c.Target(), err, c.Set.Path)
}

func (r replacement) apply() error {
	if r.obstacle != "" {
		if err := os.RemoveAll(filepath.Join(r.Dir, r.obstacle)); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(r.Dir, 0o755); err != nil {
		return err
	}
	return copyFile(r.Set.Path, r.Dir, r.Name)
}

func (s Shelf) keepReplaced(pending []replacement) (folders []string, err error) {
	sets := map[string]Set{}
	for _, r := range pending {
		for _, name := range r.replaced {
			if _, made := sets[r.Dir]; !made {
				sets[r.Dir], err = s.Add(r.Dir, Recover)
				if err != nil {
					return nil, err
				}
				folders = append(folders, sets[r.Dir].Path)
			}
			if err := sets[r.Dir].Copy(name); err != nil {
				return nil, err
			}
		}
	}
	return folders, nil
}

// inspect returns what the copy would replace, and whether that is identical to the copy. It follows no link,
// and fails if something in the way cannot be copied.
func (c Copy) inspect() (r replacement, same bool, _ error) {
	r.Copy = c
	name := ""
	for part := range strings.SplitSeq(c.Name, "/") {
		name = filepath.Join(name, part)
		info, err := os.Lstat(filepath.Join(c.Dir, name))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return r, false, nil
		case err != nil:
			return r, false, err
		case info.IsDir() == (name == c.Name):
			r.obstacle = name
			if info.IsDir() {
				r.obstacle += "/"
			}
			r.replaced, err = contents(c.Dir, name)
			return r, false, err
		}
	}
	r.replaced = []string{c.Name}
	is, err := fingerprint(c.Target())
	if err != nil {
		return r, false, err
	}
	want, err := fingerprint(filepath.Join(c.Set.Path, c.Name))
	return r, bytes.Equal(is, want), err
}

// contents returns the files and links at or below a name in dir. It fails at a FIFO or the like.
func contents(dir, name string) (names []string, _ error) {
	err := filepath.WalkDir(filepath.Join(dir, name), func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
			return err
		case !HasContent(entry.Type()):
			return fmt.Errorf("%s is in the way, and is neither a file nor a link", path)
		}
		name, err := filepath.Rel(dir, path)
		names = append(names, name)
		return err
	})
	return names, err
}

func fingerprint(name string) ([]byte, error) {
	mode, content, err := Open(name)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	sum := sha256.New()
	fmt.Fprintln(sum, mode)
	_, err = io.Copy(sum, content)
	return sum.Sum(nil), err
}
