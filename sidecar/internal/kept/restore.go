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
	"syscall"
)

// A Copy is one file of a set, and the folder that it is to go back to.
type Copy struct {
	Set       Set
	Name, Dir string
}

// Target returns the path that the copy goes back to.
func (c Copy) Target() string { return filepath.Join(c.Dir, c.Name) }

// A Restored says what Restore did, by absolute paths.
type Restored struct {
	// Files were put back, and Unchanged were in place already.
	Files     []string `json:"restored,omitempty"`
	Unchanged []string `json:"unchanged,omitempty"`
	// Copies has the folders that hold what was there before.
	Copies []string `json:"copies,omitempty"`
}

// Restore puts copies back. First it keeps on this shelf whatever they will replace.
// If one of them cannot go back, none does.
func (s Shelf) Restore(copies []Copy) (done Restored, err error) {
	var due []Copy
	for _, c := range copies {
		switch same, err := c.inPlace(); {
		case err != nil:
			return done, fmt.Errorf("cannot put %s back: %w; its copy is in %s", c.Target(), err, c.Set.Path)
		case same:
			done.Unchanged = append(done.Unchanged, c.Target())
		default:
			due = append(due, c)
		}
	}
	if done.Copies, err = s.keepReplaced(due); err != nil {
		return done, err
	}
	for _, c := range due {
		err := os.MkdirAll(c.Dir, 0o755)
		if err == nil {
			err = copyFile(c.Set.Path, c.Dir, c.Name)
		}
		if err != nil {
			return done, fmt.Errorf("cannot put %s back: %w; its copy is in %s", c.Target(), err, c.Set.Path)
		}
		done.Files = append(done.Files, c.Target())
	}
	return done, nil
}

func (s Shelf) keepReplaced(copies []Copy) (folders []string, err error) {
	sets := map[string]Set{}
	for _, c := range copies {
		if _, err := os.Lstat(c.Target()); err != nil {
			continue
		}
		if _, made := sets[c.Dir]; !made {
			if sets[c.Dir], err = s.Add(c.Dir, Recover); err != nil {
				return nil, err
			}
			folders = append(folders, sets[c.Dir].Path)
		}
		if err := sets[c.Dir].Copy(c.Name); err != nil {
			return nil, err
		}
	}
	return folders, nil
}

// inPlace reports whether the target is just like the copy. It fails if the copy
// could not take the target's place.
func (c Copy) inPlace() (bool, error) {
	is, err := fingerprint(c.Target())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case errors.Is(err, syscall.ENOTDIR):
		return false, errors.New("a file stands where its folder would be")
	case err != nil:
		return false, err
	}
	want, err := fingerprint(filepath.Join(c.Set.Path, c.Name))
	return bytes.Equal(is, want), err
}

func fingerprint(name string) ([]byte, error) {
	mode, content, err := open(name)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	sum := sha256.New()
	fmt.Fprintln(sum, mode)
	_, err = io.Copy(sum, content)
	return sum.Sum(nil), err
}
