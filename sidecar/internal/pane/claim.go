package pane

import (
	"fmt"
	"io"
	"net/url"
	"os"
	"sync"
	"syscall"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A claim is a pane's hold on a conversation. Agents have no lock of their
// own, and two of them on one transcript lose each other's turns. The claim is
// a file lock, so it needs no supervisor and ends with the sidecar.
type claim struct {
	home home.Home
	pane string

	mu           sync.Mutex
	conversation string
	file         *os.File
}

// take moves the claim to that conversation. If another pane has it, the error
// names that pane, and this one holds nothing.
func (c *claim) take(conversation string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if conversation == c.conversation {
		return nil
	}
	// Under this lock a claim's file is made, filled and removed in one step.
	guard, err := c.home.Lock("claims")
	if err != nil {
		return err
	}
	defer guard.Close()
	if c.file != nil {
		_ = os.Remove(c.file.Name())
		c.file.Close()
		c.conversation, c.file = "", nil
	}
	if conversation == "" {
		return nil
	}
	if err := os.MkdirAll(c.home.Path("claims"), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(c.home.Path("claims", url.PathEscape(conversation)+".lock"), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return err
	}
	if syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		defer file.Close()
		holder, _ := io.ReadAll(file)
		return &wire.Error{Message: fmt.Sprintf("this conversation is running in pane %s", holder), HeldBy: string(holder)}
	}
	c.conversation, c.file = conversation, file
	if err := file.Truncate(0); err != nil {
		return err
	}
	_, err = file.WriteString(c.pane)
	return err
}

func (c *claim) release() { _ = c.take("") }
