package api

import (
	"context"

	"github.com/berth/berth/sidecar"
)

// Recover asks for the files that an undo, a redo or rm has replaced or removed.
type Recover struct {
	Origin
	// Target is a pane, or the id of one that was removed. With List and outside any
	// pane, it may be left out for all panes.
	Target string `json:"target"`
	// Host is the machine of a pane that was removed.
	Host string `json:"host,omitempty"`
	// List changes nothing, and asks what is kept.
	List bool `json:"list,omitempty"`
	// From is the number of a set of copies. Left out, it is the latest that has the files.
	From int `json:"from,omitempty"`
	// Paths limits it to those files and folders.
	Paths []string `json:"paths,omitempty"`
}

// Recovered has what is kept, or else what was put back.
type Recovered struct {
	Pane string            `json:"pane,omitempty"`
	Kept []sidecar.KeptSet `json:"kept,omitempty"`
	sidecar.Restored
}

// Recover lists the files that berth has kept for a pane, or puts some back.
func (c *Client) Recover(ctx context.Context, request Recover) (Recovered, error) {
	return act[Recovered](ctx, c, "/recover", request)
}
