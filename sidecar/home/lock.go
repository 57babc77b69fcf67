package home

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"syscall"

	"github.com/gofrs/flock"
)

// A FileLock is an exclusive flock(2) on a file. It lasts until Close is called
// or the process ends, and no child process inherits it.
type FileLock = flock.Flock

// ErrLocked is the error of [TryLock] when the file has another holder.
var ErrLocked = errors.New("another process holds the lock")

// Lock waits for the named lock of the state folder.
func (h Home) Lock(name string) (*FileLock, error) {
	return Lock(context.Background(), h.Path(name+".lock"))
}

// Lock waits until it has locked the file at path, or until ctx ends. It creates
// a missing file, and does not change the content of an existing one.
func Lock(ctx context.Context, path string) (*FileLock, error) {
	lock, result := newLock(path), make(chan error)
	// The library's wait with a context polls. This one wakes as soon as the lock is free.
	go func() {
		err := lock.Lock()
		for errors.Is(err, syscall.EINTR) {
			err = lock.Lock()
		}
		select {
		case result <- err:
		case <-ctx.Done():
			lock.Close()
		}
	}()
	select {
	case err := <-result:
		if err != nil {
			return nil, lockError(path, err)
		}
		return lock, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// TryLock is like [Lock], but fails with [ErrLocked] where that would wait. A
// holder may remove the file before it unlocks: the lock that TryLock returns is
// always on the file that path names now.
func TryLock(path string) (*FileLock, error) {
	lock := newLock(path)
	locked, err := lock.TryLock()
	if err != nil {
		return nil, lockError(path, err)
	}
	opened, errOpened := lock.Stat()
	named, errNamed := os.Stat(path)
	if !locked || errOpened != nil || errNamed != nil || !os.SameFile(opened, named) {
		lock.Close()
		return nil, ErrLocked
	}
	return lock, nil
}

// newLock opens the file for writing, which an exclusive lock needs on NFS.
func newLock(path string) *FileLock { return flock.New(path, flock.SetFlag(os.O_CREATE|os.O_RDWR)) }

// lockError adds the path to an error that does not name it.
func lockError(path string, err error) error {
	if _, named := errors.AsType[*fs.PathError](err); named {
		return err
	}
	return &fs.PathError{Op: "lock", Path: path, Err: err}
}
