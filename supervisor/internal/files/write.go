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

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/diff"
	"golang.org/x/sys/unix"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/settings"
)

// An edit is a write, together with the current state of the file.
type edit struct {
	// name is the path after following its final links, so that a write does not replace a link.
	name          string
	before, after []byte
	// info is nil for a new file.
	info fs.FileInfo
}

// readCurrent reads the file that a write would replace.
func (p place) readCurrent(ctx context.Context) (e edit, err error) {
	const maxLinks = 8
	e.name = p.name
	for range maxLinks {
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
	e.before, e.info, err = readFile(ctx, p.root, e.name, p.MaxSize)
	if errors.Is(err, fs.ErrNotExist) {
		return e, nil
	}
	if err == nil {
		err = p.mayReplace(e.name)
	}
	return e, err
}

// mayReplace checks that the file itself is writable. A rename checks only its folder.
func (p place) mayReplace(name string) error {
	root, err := p.root.Open(".")
	if err != nil {
		return err
	}
	defer root.Close()
	err = unix.Faccessat(int(root.Fd()), name, unix.W_OK, 0)
	if errors.Is(err, fs.ErrPermission) {
		return api.Errorf(api.Denied, "the file's permissions do not let this user write it")
	}
	return err
}

// base returns a digest that changes when the path gets other content, or leads to another file.
func (e edit) base() string {
	sum := sha256.New()
	fmt.Fprintf(sum, "%q %t ", e.name, e.info != nil)
	sum.Write(e.before)
	return fmt.Sprintf("%x", sum.Sum(nil))
}

func (e *edit) setContent(request Request, limit int) error {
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
	e, err := p.readCurrent(ctx)
	if err == nil {
		err = e.setContent(request, p.MaxSize)
	}
	if err != nil {
		return api.StagedWrite{}, "", err
	}
	return api.StagedWrite{Path: p.path, Diff: e.diff(p.path)}, e.base(), nil
}

func (e edit) diff(path string) string {
	if quoted := fmt.Sprintf("%q", path); strings.Contains(quoted, `\`) {
		path = quoted // A newline in a name must not look like a line of the diff.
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
		return fmt.Sprintf("Binary files %s (%d bytes) and %s (%d bytes) differ\n",
			from, len(e.before), path, len(e.after))
	}
	// This library's diff stays small even with many scattered changes. Its first line is a command, and is dropped.
	_, unified, _ := bytes.Cut(diff.Diff(from, e.before, path, e.after), []byte("\n"))
	return string(unified)
}

func (p place) apply(ctx context.Context, request Request) (api.FileInfo, error) {
	unchanged := func() (edit, error) {
		e, err := p.readCurrent(ctx)
		if err == nil && e.base() != request.Base {
			err = errChanged
		}
		return e, err
	}
	e, err := unchanged()
	if err == nil {
		err = e.setContent(request, p.MaxSize)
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

	folder, err := dir.Open(".")
	if err != nil {
		return api.FileInfo{}, err
	}
	defer folder.Close()

	// The folder's lock orders the applies of all processes. On a file system without locks they go on without.
	// This polls, because any program can hold the lock for ever, and a blocking wait cannot be cancelled.
	lock := flock.New(dir.Name(), flock.SetFlag(os.O_RDONLY|syscall.O_DIRECTORY))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil && ctx.Err() != nil {
		return api.FileInfo{}, api.Errorf(api.Failed, "another program holds a lock on its folder")
	}
	defer lock.Close()
	// The slow part is done, so the last check comes right before the rename.
	if _, err := unchanged(); err != nil {
		return api.FileInfo{}, err
	}
	if err := dir.Rename(temporary, name); err != nil {
		return api.FileInfo{}, err
	}
	_ = folder.Sync() // Not every file system can, and the write has been made.
	return p.stat()
}

// clearLeftovers removes the temporary files of applies that were killed. No running apply is an hour old.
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
	_, err = file.Write(e.after)
	if err == nil && e.info != nil {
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
