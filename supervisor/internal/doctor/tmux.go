package doctor

import (
	"context"
	"fmt"
	"os"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/tmux"
)

// tmux checks the tmux that the command runs under, or else the one on PATH. berth works without either.
func (c *checker) tmux(ctx context.Context) {
	server, err := tmux.Find(sidecar.SeatOf(c.environ, os.Stdin), c.environ)
	if err != nil {
		return
	}
	version, err := server.Version(ctx)
	switch {
	case err != nil:
		c.warn("tmux", err.Error(), "install tmux again, if you use it")
	case version.TooOld():
		c.warn("tmux", fmt.Sprintf("%s is version %s, which is too old", server.Program, version),
			fmt.Sprintf("to use berth in tmux, install version %s or later, and restart the tmux server", tmux.Oldest))
	default:
		c.ok("tmux", fmt.Sprintf("%s, version %s", server.Program, version))
	}
}
