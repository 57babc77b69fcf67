package pane

import (
	"cmp"
	"errors"
	"io"
	"net/url"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/wire"
)

// namePatience is how long a pane that has just got a claim has to sign it.
const namePatience = time.Second

// A claim is a pane's hold on a conversation. Agents have no lock of their
// own, and two of them on one transcript lose each other's turns. The claim is
// a file lock, so it needs no supervisor and ends with the sidecar. No claim
// waits for another, so a frozen sidecar holds up nobody.
//
// The file has the pane's id, and one beside it the launch's mark: an agent
// outlasts a killed sidecar by a moment, and the next holder sees to its end.
type claim struct {
	home home.Home
	pane string

	mu           sync.Mutex
	mark         string
	conversation string
	file         *os.File
}

func (c *claim) markWith(mark string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.mark = mark
}

func (c *claim) path(conversation, suffix string) string {
	return c.home.Path("claims", url.PathEscape(conversation)+suffix)
}

// take moves the claim to that conversation. If another pane has it, the error
// names that pane, and this one keeps what it had.
func (c *claim) take(conversation string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if conversation == c.conversation {
		return nil
	}
	if conversation == "" {
		c.unlock()
		return nil
	}
	if err := os.MkdirAll(c.home.Path("claims"), 0o700); err != nil {
		return err
	}
	file, err := lockClaim(c.path(conversation, ".lock"))
	if err != nil {
		return err
	}
	c.unlock()
	c.conversation, c.file = conversation, file
	if err = file.Truncate(0); err == nil {
		_, err = file.WriteString(c.pane)
	}
	if last, _ := os.ReadFile(c.path(conversation, ".mark")); len(last) > 0 && string(last) != c.mark {
		job.Sweep(string(last))
	}
	return cmp.Or(err, os.WriteFile(c.path(conversation, ".mark"), []byte(c.mark), 0o600))
}

// unlock gives up the conversation that the pane has. The caller must hold mu.
func (c *claim) unlock() {
	if c.file != nil {
		_, _ = os.Remove(c.path(c.conversation, ".mark")), os.Remove(c.file.Name())
		c.file.Close()
		c.conversation, c.file = "", nil
	}
}

// lockClaim returns the file at path, locked, or an error that names its holder.
func lockClaim(path string) (*os.File, error) {
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600)
		if err != nil {
			return nil, err
		}
		if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
			// The last holder may have removed the file since it was opened.
			locked, errLocked := file.Stat()
			named, errNamed := os.Stat(path)
			if errors.Join(errLocked, errNamed) == nil && os.SameFile(locked, named) {
				return file, nil
			}
		}
		holder, _ := io.ReadAll(file)
		_, gone := os.Stat(path)
		file.Close()
		if len(holder) > 0 && gone == nil {
			return nil, &wire.Error{Message: "this conversation is running in pane " + string(holder), HeldBy: string(holder)}
		}
		if time.Since(start) > namePatience {
			return nil, errors.New("this conversation is running in another pane")
		}
	}
}

func (c *claim) release() { _ = c.take("") }
