package api

import (
	"context"
	"net/http"

	"github.com/berth/berth/supervisor/internal/protocol"
)

// A Direction says on which side of a tmux pane a split opens. Without one, the
// pane's shape decides.
type Direction string

// The directions.
const (
	SplitRight Direction = "right"
	SplitDown  Direction = "down"
)

// Restore asks for the panes as they were before a reboot, or the end of tmux.
type Restore struct {
	Origin
	// Commands runs plain commands again too.
	Commands bool `json:"commands,omitempty"`
}

// Restored is a pane that was to be restored.
type Restored struct {
	Launched
	// Error says why that failed.
	Error string `json:"error,omitempty"`
	// Skipped is set for a plain command that was not run again.
	Skipped bool `json:"skipped,omitempty"`
}

// Layout lists the live panes, and then the person's other tmux panes.
func (c *Client) Layout(ctx context.Context) ([]Pane, error) { return get[[]Pane](ctx, c, "/layout") }

// Restore resumes the panes that are [Pane.Restorable], and lays out again those
// that tmux showed last.
func (c *Client) Restore(ctx context.Context, restore Restore) ([]Restored, error) {
	return call[[]Restored](ctx, c, http.MethodPost, "/restore", restore)
}

// View waits until a pane runs, for [sidecar.Attach]. Only the person may.
func (c *Client) View(ctx context.Context, pane string) (Launched, error) {
	return protocol.Again(func() (Launched, error) { return post[Launched](ctx, c, pane, "view", nil) })
}

// Copy hands tmux what an agent has put on the clipboard. Only the person may.
func (c *Client) Copy(ctx context.Context, pane string, text []byte) error {
	_, err := post[struct{}](ctx, c, pane, "copy", protocol.Copy{Text: text})
	return err
}
