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
	"github.com/berth/berth/sidecar/internal/status"
)

// connectTimeout is how long a spare waits for the process that started it, which may have died.
const connectTimeout = 3 * time.Second

// A Spare is a sidecar that has booted, with its leader, before it has a pane.
// Those two boots are half of a launch's time. It exits with the process that
// made it.
type Spare struct {
	home home.Home
	pid  int
	// conn is the first connection to its socket. It gets its pane's id there, and exits if that closes.
	conn net.Conn
}

func sparePath(h home.Home) string { return h.Path("spare.sock") }

// NewSpare starts a spare sidecar. A state folder has room for one at a time.
func NewSpare(h home.Home, binary string) (*Spare, error) {
	pid, err := h.Spawn(binary, sparePath(h), "sidecar")
	if err != nil {
		return nil, err
	}
	conn, err := home.Dial(context.Background(), sparePath(h))
	return &Spare{h, pid, conn}, err
}

// Assign makes the spare the sidecar of a pane, and returns its process id. It
// fails if the spare has died, and uses it up either way.
func (s *Spare) Assign(pane string) (pid int, err error) {
	defer s.conn.Close()
	if err := status.Reset(s.home.PaneDir(pane)); err != nil {
		return 0, err
	}
	if err := os.Rename(sparePath(s.home), s.home.PaneSocket(pane)); err != nil {
		return 0, err
	}
	_, err = fmt.Fprintln(s.conn, pane)
	return s.pid, err
}

// awaitPane returns the id that Assign sends, or "" if none will come.
func awaitPane(listener net.Listener) string {
	orphaned := time.AfterFunc(connectTimeout, func() { listener.Close() })
	conn, err := listener.Accept()
	orphaned.Stop()
	if err != nil {
		return ""
	}
	defer conn.Close()
	line, _ := bufio.NewReader(conn).ReadString('\n')
	return strings.TrimSpace(line)
}
