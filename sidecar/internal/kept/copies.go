package kept

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// scratchName is where a file is written before it takes its place.
const scratchName = ".berth-recover.tmp"

// Put adds a file to the set. With [fs.ModeSymlink] in mode it adds a link,
// whose target is the content.
func (s Set) Put(name string, mode fs.FileMode, content []byte) error {
	return copyError(name, write(s.Path, name, mode, bytes.NewReader(content)))
}

// Copy adds a file or a link to the set, from the folder that the set is for.
func (s Set) Copy(name string) error { return copyError(name, copyFile(s.Dir, s.Path, name)) }

func copyError(name string, err error) error {
	if err != nil {
		return fmt.Errorf("cannot keep a copy of %q: %w", name, err)
	}
	return nil
}

// Files returns the names of the set's files and links, in order.
func (s Set) Files() ([]string, error) {
	var names []string
	err := filepath.WalkDir(s.Path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && HasContent(entry.Type()) && entry.Name() != scratchName {
			names = append(names, strings.TrimPrefix(name, s.Path+"/"))
		}
		return err
	})
	return names, err
}

// EmptyFolders returns the names of the set's folders that hold nothing.
func (s Set) EmptyFolders() (names []string, _ error) {
	err := filepath.WalkDir(s.Path, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || name == s.Path {
			return err
		}
		entries, err := os.ReadDir(name)
		if len(entries) == 0 {
			names = append(names, strings.TrimPrefix(name, s.Path+"/"))
		}
		return err
	})
	return names, err
}

// HasContent reports whether the mode is that of a file or a link.
func HasContent(mode fs.FileMode) bool { return mode.IsRegular() || mode&fs.ModeSymlink != 0 }

// Open returns the mode and the content of a file, or of a link.
func Open(name string) (fs.FileMode, io.ReadCloser, error) {
	info, err := os.Lstat(name)
	switch {
	case err != nil:
		return 0, nil, err
	case !HasContent(info.Mode()):
		return 0, nil, fmt.Errorf("%s is neither a file nor a link", name)
	case info.Mode().IsRegular():
		file, err := os.Open(name)
		return info.Mode(), file, err
	}
	target, err := os.Readlink(name)
	return fs.ModeSymlink, io.NopCloser(strings.NewReader(target)), err
}

func copyFile(from, to, name string) error {
	mode, content, err := Open(filepath.Join(from, name))
	if err != nil {
		return err
	}
	defer content.Close()
	return write(to, name, mode, content)
}

// write replaces a file or a link atomically, and touches nothing outside dir.
func write(dir, name string, mode fs.FileMode, content io.Reader) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return Replace(root, name, scratchName, mode, content)
}

// Replace writes a file under a temporary name in its folder, and then renames it. With
// [fs.ModeSymlink] in mode it writes a link, whose target is the content.
func Replace(root *os.Root, name, temporary string, mode fs.FileMode, content io.Reader) error {
	scratch := path.Join(path.Dir(name), temporary)
	_ = root.Remove(scratch) // A crash may have left one.
	defer func() { _ = root.Remove(scratch) }()
	if err := Create(root, scratch, mode, content); err != nil {
		return err
	}
	return root.Rename(scratch, name)
}

// Create makes a file or a link, as [Replace] does, where there is none yet.
func Create(root *os.Root, name string, mode fs.FileMode, content io.Reader) error {
	if mode&fs.ModeSymlink != 0 {
		target, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		return root.Symlink(string(target), name)
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(mode), file.Close())
}
