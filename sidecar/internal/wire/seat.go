package wire

import (
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/berth/berth/launchspec"
)

// A Seat is the tmux pane that a client's environment names. Anything started in
// that pane inherits those variables, so only Device proves that the client is in it.
type Seat struct {
	Socket string `json:"socket"`
	// Server is the process id of the server. The next one on that socket counts
	// its panes from %0 again.
	Server int    `json:"server"`
	Pane   string `json:"pane"`
	// Device is the terminal's device number.
	Device uint64 `json:"device"`
	// Suspended is set from Ctrl-Z until fg, while the tmux pane shows something else.
	Suspended bool `json:"suspended,omitempty"`
}

// SeatOf returns the seat of a command with that environment and terminal. It
// is zero outside tmux.
func SeatOf(environ launchspec.Environ, terminal *os.File) Seat {
	// The socket's path, which may have commas, the server and the session.
	fields := strings.Split(environ.Get("TMUX"), ",")
	info, err := terminal.Stat()
	if len(fields) < 3 || err != nil {
		return Seat{}
	}
	server, _ := strconv.Atoi(fields[len(fields)-2])
	socket := strings.Join(fields[:len(fields)-2], ",")
	return Seat{Socket: socket, Server: server, Pane: environ.Get("TMUX_PANE"), Device: deviceOf(info)}
}

// Is reports whether the seat's terminal is the one at that path.
func (s Seat) Is(tty string) bool {
	info, err := os.Stat(tty)
	return err == nil && deviceOf(info) == s.Device
}

func deviceOf(info os.FileInfo) uint64 {
	return uint64(info.Sys().(*syscall.Stat_t).Rdev) //nolint:unconvert,nolintlint // It is narrower on macOS.
}
