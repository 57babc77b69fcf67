// Package claim keeps two panes from running one conversation. Agents have no lock
// of their own, and two of them on one transcript lose each other's turns.
package claim

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/wire"
)

// nameTimeout is how long a pane that has just locked a file gets to write its id there.
const nameTimeout = time.Second

// A Claim is a pane's hold on a conversation. It is a file lock, so it needs no supervisor and
// ends with the sidecar. No claim waits for another, so a frozen sidecar holds up nobody.
type Claim struct {
	// Dir has the locked files, each of which holds the id of its Pane.
	Dir, Pane string
	// Sweep ends the processes of launches. An agent outlives a killed sidecar by a moment, so
	// each holder writes its launch's mark beside the lock, and the next holder sweeps that mark.
	Sweep func(marks ...string)

	mu                 sync.Mutex
	mark, conversation string
	lock               *home.FileLock
}

// SetMark names the launch for which conversations are taken from now on.
func (c *Claim) SetMark(mark string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mark = mark
}

// Take moves the claim to a conversation, or with "" releases it. If another pane has
// the conversation, the error names that pane, and this one keeps what it had.
func (c *Claim) Take(conversation string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if conversation == c.conversation {
		return nil
	}
	if conversation == "" {
		c.unlock()
		return nil
	}
	if err := os.MkdirAll(c.Dir, 0o700); err != nil {
		return err
	}
	lock, err := tryLock(c.path(conversation, ".lock"))
	if err != nil {
		return err
	}
	c.unlock()
	c.conversation, c.lock = conversation, lock
	err = os.WriteFile(lock.Path(), []byte(c.Pane), 0o600)
	if last, _ := os.ReadFile(c.path(conversation, ".mark")); len(last) > 0 && string(last) != c.mark {
		c.Sweep(string(last))
	}
	return cmp.Or(err, os.WriteFile(c.path(conversation, ".mark"), []byte(c.mark), 0o600))
}

// Release lets other panes take the conversation.
func (c *Claim) Release() { _ = c.Take("") }

func (c *Claim) path(conversation, suffix string) string {
	return filepath.Join(c.Dir, url.PathEscape(conversation)+suffix)
}

func (c *Claim) unlock() {
	if c.lock != nil {
		_, _ = os.Remove(c.path(c.conversation, ".mark")), os.Remove(c.lock.Path())
		c.lock.Close()
		c.conversation, c.lock = "", nil
	}
}

// tryLock locks the file at path, or returns an error that names its holder. It polls
// while the holder is just coming or going, because no event tells when that is over.
func tryLock(path string) (*home.FileLock, error) {
	for start := time.Now(); time.Since(start) < nameTimeout; time.Sleep(5 * time.Millisecond) {
		lock, err := home.TryLock(path)
		if !errors.Is(err, home.ErrLocked) {
			return lock, err
		}
		if content, _ := os.ReadFile(path); len(content) > 0 {
			holder := string(content)
			return nil, &wire.Error{Message: "this conversation is running in pane " + holder, HeldBy: holder}
		}
	}
	return nil, errors.New("this conversation is running in another pane")
}
