package home

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// plainFlock tries to lock path as earlier releases do, and keeps the lock until the file is closed.
func plainFlock(t *testing.T, path string) (*os.File, error) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file, syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}

func TestALockExcludesAPlainFlockAndKeepsTheContent(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	if err := os.WriteFile(path, []byte("p1"), 0o600); err != nil {
		t.Fatal(err)
	}
	lock, err := TryLock(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := plainFlock(t, path); !errors.Is(err, syscall.EWOULDBLOCK) {
		t.Errorf("flock on a locked file: %v", err)
	}
	lock.Close()
	if _, err := plainFlock(t, path); err != nil {
		t.Errorf("flock after Close: %v", err)
	}
	if content, _ := os.ReadFile(path); string(content) != "p1" {
		t.Errorf("the file holds %q", content)
	}
}

func TestALockWaitsForAPlainFlock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	holder, err := plainFlock(t, path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := TryLock(path); !errors.Is(err, ErrLocked) {
		t.Errorf("TryLock: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Lock(ctx, path); !errors.Is(err, context.Canceled) {
		t.Errorf("Lock with a cancelled context: %v", err)
	}
	// The abandoned wait must not keep the lock when it gets it.
	go holder.Close()
	lock, err := Lock(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	lock.Close()
}

func TestAChildDoesNotInheritALock(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	lock, err := Lock(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	const script = `for fd in /dev/fd/*; do if [ "$fd" -ef "$0" ]; then exit 1; fi; done`
	if err := exec.Command("sh", "-c", script, path).Run(); err != nil {
		t.Errorf("the child has the file open: %v", err)
	}
}
