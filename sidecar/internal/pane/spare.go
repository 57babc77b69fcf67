package pane

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/home"
)

// leashPatience is how long a spare waits for its maker, who may have died.
const leashPatience = 3 * time.Second

// A Spare is a sidecar that has booted, with its leader, before it has a pane.
// Those two boots are half of a launch's time. It exits with the process that
// made it.
type Spare struct {
	home home.Home
	pid  int
	// leash is the first connection to its socket, on which it hears its pane's id.
	leash net.Conn
}

func sparePath(h home.Home) string { return h.Path("spare.sock") }

// NewSpare starts a spare sidecar. A state folder has room for one at a time.
func NewSpare(h home.Home, binary string) (*Spare, error) {
	pid, err := h.Spawn(binary, sparePath(h), "sidecar")
	if err != nil {
		return nil, err
	}
	leash, err := home.Dial(context.Background(), sparePath(h))
	return &Spare{h, pid, leash}, err
}

// Assign makes the spare the sidecar of a pane, and returns its process id. It
// fails if the spare has died, and uses it up either way.
func (s *Spare) Assign(pane string) (pid int, err error) {
	defer s.leash.Close()
	if err := ClearFor(s.home, pane); err != nil {
		return 0, err
	}
	if err := os.Rename(sparePath(s.home), s.home.PaneSocket(pane)); err != nil {
		return 0, err
	}
	_, err = fmt.Fprintln(s.leash, pane)
	return s.pid, err
}

// awaitPane returns the id that Assign sends, or "" if none will come.
func awaitPane(listener net.Listener) string {
	orphaned := time.AfterFunc(leashPatience, func() { listener.Close() })
	leash, err := listener.Accept()
	if orphaned.Stop(); err != nil {
		return ""
	}
	defer leash.Close()
	line, _ := bufio.NewReader(leash).ReadString('\n')
	return strings.TrimSpace(line)
}
