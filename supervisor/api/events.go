package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/supervisor/internal/protocol"
)

// An Event is a change of a pane.
type Event struct {
	Time time.Time `json:"time"`
	Type EventType `json:"event"`
	// Seq numbers the pane's status, among those of its sidecar.
	Seq uint64 `json:"seq,omitempty"`
	Pane
}

// A Notification is what the setting notify.command gets.
type Notification struct {
	Event
	// Title and Text put the event in words, for a person to read.
	Title string `json:"title"`
	Text  string `json:"text"`
	// Asks is the question of a blocked agent.
	Asks *question.Question `json:"asks,omitempty"`
}

// An EventType says what changed.
type EventType string

// The types of event. A stream opens with Present for each live pane.
const (
	EventPresent      EventType = "present"
	EventLaunched     EventType = "launched"
	EventState        EventType = "state"
	EventConversation EventType = "conversation"
	EventPrompted     EventType = "prompted"
	EventAttached     EventType = "attached"
	EventDetached     EventType = "detached"
	EventRenamed      EventType = "renamed"
	EventRemoved      EventType = "removed"
	EventUnreachable  EventType = "unreachable"
	EventReachable    EventType = "reachable"
	// EventMoved is a new tab or tmux pane, and EventUnseen a change of [Pane.Unseen] alone.
	EventMoved  EventType = "moved"
	EventUnseen EventType = "unseen"
	// EventGit is a change of [Pane.Git].
	EventGit EventType = "git"
	// EventLimit is a change of [Pane.Limit] alone.
	EventLimit EventType = "limit"
	// EventQueue is a change of a pane's queued prompts, or of their pause.
	EventQueue EventType = "queue"
	// These go only to the setting notify.command. EventContinued follows berth's own prompt after a limit.
	EventContinued EventType = "continued"
	EventBlocked   EventType = "blocked"
	EventFinished  EventType = "finished"
	EventFailed    EventType = "failed"
)

// stream makes a call whose answer is lines of JSON. It calls opened once the supervisor has
// answered, and then each with every line. At the end of the stream it returns atEnd.
func stream[Value any](
	ctx context.Context, c *Client, route string, atEnd error, opened func() error, each func(Value) error,
) error {
	response, err := c.open(ctx, http.MethodGet, route, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if opened != nil {
		err = opened()
	}
	for decoder := json.NewDecoder(response.Body); err == nil; {
		var value Value
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) && ctx.Err() == nil {
			return atEnd
		} else if err != nil {
			return lost(ctx, err)
		}
		err = each(value)
	}
	return err
}

// Screens calls each with a pane's screen and its colours, and again when it has changed,
// ten times a second at most. It returns nil after the last screen of an exited pane.
func (c *Client) Screens(ctx context.Context, pane string, each func(Captured)) error {
	return stream(ctx, c, paneRoute(pane)+"/screens", nil, nil, func(screen Captured) error {
		each(screen)
		return nil
	})
}

// Alerts calls each with the desktop notifications that no attached terminal takes, until ctx ends or the
// supervisor goes away.
func (c *Client) Alerts(ctx context.Context, each func(sidecar.Alert)) error {
	return stream(ctx, c, "/alerts", ErrLost, nil, func(alert sidecar.Alert) error {
		each(alert)
		return nil
	})
}

// Follow calls all with every pane, and then each with every event, until ctx ends or
// the supervisor goes away. No change falls between the two.
func (c *Client) Follow(ctx context.Context, all func([]Pane), each func(Event)) error {
	return stream(ctx, c, "/events", ErrLost, func() error {
		panes, err := c.Panes(ctx)
		if err == nil {
			all(panes)
		}
		return err
	}, func(event Event) error {
		each(event)
		return nil
	})
}

// reopenPause keeps a listener from racing a supervisor that is being stopped.
const reopenPause = 100 * time.Millisecond

// AllEvents calls each with every event until that returns an error, or ctx ends. After
// a restart of the supervisor it passes on the events that it missed, and then [EventPresent] again.
func (c *Client) AllEvents(ctx context.Context, each func(Event) error) error {
	heard := protocol.Heard{Time: time.Now(), Panes: map[string]protocol.HeardOf{}}
	for query := ""; ; time.Sleep(reopenPause) {
		err := stream(ctx, c, "/events"+query, ErrLost, nil, func(event Event) error {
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
