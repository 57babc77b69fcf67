package files

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/sys/unix"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/settings"
)

// An edit is a write, held against the file as it is now.
type edit struct {
	// name is where the path's last links lead. A write keeps those.
	name          string
	before, after []byte
	// info is nil for a new file.
	info fs.FileInfo
}

// look reads the file that a write would replace.
func (p place) look(ctx context.Context) (e edit, err error) {
	const mostLinks = 8
	e.name = p.name
	for range mostLinks {
		link, err := p.root.Readlink(e.name)
		if err != nil {
			break
		}
		if filepath.IsAbs(link) {
			return e, errLinkOut
		}
		// To clean this would be wrong where a folder on the way is a link too.
		dir, _ := filepath.Split(e.name)
		e.name = dir + link
	}
	if _, err := p.root.Readlink(e.name); err == nil {
		return e, syscall.ELOOP
	}
	if e.before, e.info, err = readFile(ctx, p.root, e.name, p.MaxSize); errors.Is(err, fs.ErrNotExist) {
		return e, nil
	}
	if err == nil {
		err = p.mayReplace(e.name)
	}
	return e, err
}

// mayReplace holds a write to the file's own permissions. A rename would ask
// only for its folder's.
func (p place) mayReplace(name string) error {
	root, err := p.root.Open(".")
	if err != nil {
		return err
	}
	defer root.Close()
	if err = unix.Faccessat(int(root.Fd()), name, unix.W_OK, 0); errors.Is(err, fs.ErrPermission) {
		return api.Errorf(api.Denied, "the file's permissions do not let this user write it")
	}
	return err
}

// base differs once the path leads to other content, or to another file.
func (e edit) base() string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %t ", e.name, e.info != nil)
	sum.Write(e.before)
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// make works out the new content.
func (e *edit) make(request Request, limit int) error {
	e.after = request.Content
	if old := []byte(request.Old); len(old) > 0 {
		switch at := bytes.Index(e.before, old); {
		case e.info == nil:
			return fs.ErrNotExist
		case at < 0:
			return api.Errorf(api.Failed, "the old text is not in the file")
		case at != bytes.LastIndex(e.before, old):
			return api.Errorf(api.Failed, "the old text is in the file more than once; give more of what is around it")
		}
		e.after = bytes.Replace(e.before, old, request.Content, 1)
	}
	if len(e.after) > limit {
		return api.Errorf(api.Denied, "the file would be larger than the cap of %s", settings.FormatSize(limit))
	}
	return nil
}

func (p place) preview(ctx context.Context, request Request) (_ api.StagedWrite, base string, _ error) {
	e, err := p.look(ctx)
	if err == nil {
		err = e.make(request, p.MaxSize)
	}
	if err != nil {
		return api.StagedWrite{}, "", err
	}
	return api.StagedWrite{Path: p.path, Diff: e.diff(p.path)}, e.base(), nil
}

func (e edit) diff(path string) string {
	if quoted := fmt.Sprintf("%q", path); strings.Contains(quoted, `\`) {
		path = quoted // A name must not pass for lines of the diff.
	}
	from := path
	if e.info == nil {
		from = os.DevNull
	}
	switch same := bytes.Equal(e.before, e.after); {
	case same && e.info == nil:
		return fmt.Sprintf("--- %s\n+++ %s\n", from, path)
	case same:
		return ""
	case isBinary(e.before) || isBinary(e.after):
		return fmt.Sprintf("Binary files %s (%d bytes) and %s (%d bytes) differ\n", from, len(e.before), path, len(e.after))
	}
	// This one stays close to the change however many places that has.
	_, unified, _ := bytes.Cut(diff.Diff(from, e.before, path, e.after), []byte("\n"))
	return string(unified)
}

func (p place) apply(ctx context.Context, request Request) (api.FileInfo, error) {
	unchanged := func() (edit, error) {
		e, err := p.look(ctx)
		if err == nil && e.base() != request.Base {
			err = errChanged
		}
		return e, err
	}
	e, err := unchanged()
	if err == nil {
		err = e.make(request, p.MaxSize)
	}
	if err != nil {
		return api.FileInfo{}, err
	}
	parent, name := filepath.Split(e.name)
	if err := p.root.MkdirAll(parent+".", 0o755); err != nil {
		return api.FileInfo{}, err
	}
	dir, err := p.root.OpenRoot(parent + ".")
	if err != nil {
		return api.FileInfo{}, err
	}
	defer dir.Close()
	clearLeftovers(dir)
	temporary := ".berth-" + rand.Text() + ".applying"
	defer func() { _ = dir.Remove(temporary) }()
	if err := e.save(dir, temporary); err != nil {
		return api.FileInfo{}, err
	}

	// The slow part is done, so the last look comes right before the rename.
	locked, err := lock(ctx, dir)
	if err != nil {
		return api.FileInfo{}, err
	}
	defer locked.Close()
	if _, err = unchanged(); err == nil {
		err = dir.Rename(temporary, name)
	}
	if err != nil {
		return api.FileInfo{}, err
	}
	_ = locked.Sync() // Not every file system can, and the write has been made.
	return p.stat()
}

// clearLeftovers removes the copies of applies that were killed. No apply that
// still runs is so old.
func clearLeftovers(dir *os.Root) {
	names, _ := fs.Glob(dir.FS(), ".berth-*.applying")
	for _, name := range names {
		if info, err := dir.Lstat(name); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = dir.Remove(name)
		}
	}
}

// save writes the new content to a new file, with the old one's mode and, where
// that is allowed, its owner and group.
func (e edit) save(dir *os.Root, name string) error {
	mode := fs.FileMode(0o644)
	if e.info != nil {
		mode = 0o600
	}
	file, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if _, err = file.Write(e.after); err == nil && e.info != nil {
		owner, mode := e.info.Sys().(*syscall.Stat_t), e.info.Mode()
		if file.Chown(-1, int(owner.Gid)) != nil {
			mode &^= fs.ModeSetgid
		}
		if file.Chown(int(owner.Uid), -1) != nil {
			mode &^= fs.ModeSetuid
		}
		err = file.Chmod(mode)
	}
	return cmp.Or(err, file.Sync(), file.Close())
}

// lock has the applies in a folder take turns, whichever processes make them.
// On a file system without locks they go on without.
func lock(ctx context.Context, dir *os.Root) (*os.File, error) {
	file, err := dir.Open(".")
	for err == nil && errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		select {
		case <-time.After(5 * time.Millisecond):
		case <-ctx.Done():
			file.Close()
			return nil, api.Errorf(api.Failed, "another program holds a lock on its folder")
		}
	}
	return file, err
}
