package gemini

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/berth/berth/sidecar/internal/fspath"
)

// carryFile copies a file, and leaves a link to the copy in its place.
func carryFile(from, to string, info fs.FileInfo) error {
	if err := copyNewer(from, to); err != nil {
		return err
	}
	if now, err := os.Lstat(from); err != nil || !now.ModTime().Equal(info.ModTime()) {
		return err // It was saved again meanwhile.
	}
	return renameio.Symlink(to, from)
}

// carryFolder moves a folder, whose open files stay open. One that cannot be moved
// is copied, and stays in the overlay as it may be in use.
func carryFolder(from, to string) error {
	if old, err := os.Stat(filepath.Join(to, receipt)); err == nil {
		if update, err := os.Stat(filepath.Join(from, receipt)); err == nil && update.ModTime().After(old.ModTime()) {
			_ = os.RemoveAll(to) // What stays is written over.
		}
	}
	if os.MkdirAll(filepath.Dir(to), 0o700) == nil && os.Rename(from, to) == nil {
		return os.Symlink(to, from)
	}
	return copyNewer(from, to)
}

// copyNewer copies a file or a tree, but for what is newer where it would go.
func copyNewer(from, to string) error {
	return filepath.Walk(from, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		target := to + strings.TrimPrefix(path, from)
		if there, err := os.Stat(target); err == nil && !there.ModTime().Before(info.ModTime()) || info.IsDir() {
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
			return err
		}
		if destination, err := os.Readlink(path); err == nil {
			return renameio.Symlink(destination, target)
		} else if !info.Mode().IsRegular() {
			return nil
		}
		content, err := os.ReadFile(path)
		// The person's own link stays, unless it leads to what cannot be written, such
		// as a Nix store. Gemini by itself would replace it in any case.
		if err != nil || writeFile(fspath.Real(target), content, info.Mode(), info.ModTime()) == nil {
			return err
		}
		return writeFile(target, content, info.Mode(), info.ModTime())
	})
}

// writeFile replaces a file at one stroke. One that exists keeps its mode.
func writeFile(path string, content []byte, mode fs.FileMode, modified time.Time) error {
	if err := renameio.WriteFile(path, content, mode.Perm(), renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return err
	}
	return os.Chtimes(path, time.Time{}, modified)
}
