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
	"syscall"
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
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		dir := filepath.Join(root, entry.Name())
		if work, err := os.ReadFile(filepath.Join(dir, "folder")); err == nil && key(string(work)) == entry.Name() {
			all = append(all, place{dir: dir, work: string(work)})
		}
	}
	return all
}

func (p place) path(parts ...string) string {
	return filepath.Join(p.dir, filepath.Join(parts...))
}

// list returns the names in one of the store's folders, less unfinished writes.
func (p place) list(sub string) []string {
	var names []string
	entries, _ := os.ReadDir(p.path(sub))
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, entry.Name())
		}
	}
	return names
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

// replaceFile is atomic, but does not wait for the disk, as a tool call may be
// waiting for us. Readers notice a file that a power cut tore.
func replaceFile(path string, data []byte) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".new")
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		os.Remove(f.Name())
	}
	return err
}

// lock waits for sole use of the store.
func (s *Store) lock(ctx context.Context) (unlock func(), err error) {
	if err := errors.Join(ctx.Err(), s.place().create()); err != nil {
		return nil, err
	}
	type outcome struct {
		unlock func()
		err    error
	}
	locked := make(chan outcome)
	go func() {
		unlock, err := flock(s.place().path("lock"), 0)
		select {
		case locked <- outcome{unlock, err}:
		case <-ctx.Done():
			if err == nil {
				unlock()
			}
		}
	}()
	select {
	case o := <-locked:
		return o.unlock, o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func flock(path string, flags int) (unlock func(), err error) {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	fd := int(f.Fd())
	for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
		err = syscall.Flock(fd, syscall.LOCK_EX|flags)
	}
	if err != nil {
		f.Close()
		return nil, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	return func() {
		// Closing is not enough while a child that is being forked shares the file.
		_ = syscall.Flock(fd, syscall.LOCK_UN)
		f.Close()
	}, nil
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
		if unlock, err := flock(p.path("lock"), syscall.LOCK_NB); err == nil {
			// Half a store would name objects that it no longer has.
			errs = append(errs, os.RemoveAll(trash), os.Rename(p.dir, trash))
			unlock()
		}
	}
	if err := errors.Join(append(errs, os.RemoveAll(trash))...); err != nil {
		return fmt.Errorf("cannot prune the checkpoints in %s: %w", root, err)
	}
	return nil
}
