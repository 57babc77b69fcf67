package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/protocol"
)

// reopenPause keeps a listener from racing a supervisor that is being stopped.
const reopenPause = 100 * time.Millisecond

// AllEvents is [Client.Events] across restarts of the supervisor. After one it
// passes on the events that it missed, and then [EventPresent] again.
func (c *Client) AllEvents(ctx context.Context, each func(Event) error) error {
	heard := protocol.Heard{Time: time.Now(), Panes: map[string]protocol.HeardOf{}}
	for query := ""; ; time.Sleep(reopenPause) {
		err := c.events(ctx, query, func(event Event) error {
			switch last := heard.Panes[event.ID]; {
			case event.State == sidecar.Exited:
				delete(heard.Panes, event.ID)
			case event.SidecarPID != last.SidecarPID || event.Seq > last.Seq:
				heard.Panes[event.ID] = protocol.HeardOf{SidecarPID: event.SidecarPID, Seq: event.Seq}
			}
			heard.Time = event.Time
			return each(event)
		})
		if !errors.Is(err, ErrLost) {
			return err
		}
		after, _ := json.Marshal(heard) // Numbers and strings cannot fail.
		query = "?after=" + url.QueryEscape(string(after))
	}
}
