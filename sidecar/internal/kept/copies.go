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
	if err := write(s.Path, name, mode, bytes.NewReader(content)); err != nil {
		return fmt.Errorf("cannot keep a copy of %q: %w", name, err)
	}
	return nil
}

// Copy adds a file or a link to the set, from the folder that the set is for.
func (s Set) Copy(name string) error {
	if err := copyFile(s.Dir, s.Path, name); err != nil {
		return fmt.Errorf("cannot keep a copy of %q: %w", name, err)
	}
	return nil
}

// Files returns the names of the set's files and links, in order.
func (s Set) Files() ([]string, error) {
	var names []string
	err := filepath.WalkDir(s.Path, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && hasContent(entry.Type()) && entry.Name() != scratchName {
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

func hasContent(mode fs.FileMode) bool { return mode.IsRegular() || mode&fs.ModeSymlink != 0 }

// open returns the mode and the content of a file, or of a link.
func open(name string) (fs.FileMode, io.ReadCloser, error) {
	info, err := os.Lstat(name)
	switch {
	case err != nil:
		return 0, nil, err
	case !hasContent(info.Mode()):
		return 0, nil, fmt.Errorf("%s is neither a file nor a link", name)
	case info.Mode().IsRegular():
		file, err := os.Open(name)
		return info.Mode(), file, err
	}
	target, err := os.Readlink(name)
	return fs.ModeSymlink, io.NopCloser(strings.NewReader(target)), err
}

func copyFile(from, to, name string) error {
	mode, content, err := open(filepath.Join(from, name))
	if err != nil {
		return err
	}
	defer content.Close()
	return write(to, name, mode, content)
}

// write puts a file or a link in place in one step, and touches nothing outside dir.
func write(dir, name string, mode fs.FileMode, content io.Reader) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	scratch := path.Join(path.Dir(name), scratchName)
	_ = root.Remove(scratch) // A crash may have left one.
	defer func() { _ = root.Remove(scratch) }()
	if err := create(root, scratch, mode, content); err != nil {
		return err
	}
	return root.Rename(scratch, name)
}

func create(root *os.Root, name string, mode fs.FileMode, content io.Reader) error {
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
