package home

import (
	"context"
	"errors"
	"os"
	"time"
)

// linkPatience is how long a call from a hosted pane waits for a link that has
// dropped. Most are back by then.
const linkPatience = 5 * time.Second

// CreateHosted makes the state folder for the panes of another machine's
// supervisor. Its supervisor's socket is the end of a link.
func (h Home) CreateHosted() error {
	if err := h.Create(); err != nil {
		return err
	}
	return os.WriteFile(h.Path("hosted"), nil, 0o600)
}

// Hosted reports whether the folder's supervisor is on another machine.
func (h Home) Hosted() bool {
	_, err := os.Stat(h.Path("hosted"))
	return err == nil
}

func (h Home) awaitLink(ctx context.Context) error {
	for start := time.Now(); time.Since(start) < linkPatience && ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		if conn, err := Dial(ctx, h.Socket()); err == nil {
			return conn.Close()
		}
	}
	return errors.New("the link to the machine that it runs on is down; try again later")
}
