package api

import (
	"context"
	"crypto/rand"
	"fmt"
	"time"

	"github.com/berth/berth/supervisor/internal/protocol"
)

// A QueuedPrompt is a prompt that berth holds until its agent is free.
type QueuedPrompt struct {
	// ID is "q" and a number. A queue never uses one twice.
	ID   string `json:"id"`
	Text string `json:"text"`
	// Command is set if the text is one of the agent's own commands.
	Command bool      `json:"command,omitempty"`
	Created time.Time `json:"created"`
	// By is the pane that queued it, or "" for the person.
	By string `json:"by,omitempty"`
	// Sending is set from when berth begins to give it to the agent until berth knows what came of that.
	Sending bool `json:"sending,omitempty"`
}

// Enqueue asks for a prompt to be added to the end of a pane's queue.
type Enqueue struct {
	Text    string `json:"text"`
	Command bool   `json:"command,omitempty"`
	// Key lets the call be repeated without adding the prompt twice. [Client.Enqueue] sets it.
	Key string `json:"key,omitempty"`
}

// Enqueued is the pane once it holds a prompt, and that prompt's id.
type Enqueued struct {
	Pane
	PromptID string `json:"id"`
	// Warnings says how the text will be changed for the agent to take it, and why the queue stands still.
	Warnings []string `json:"warnings,omitempty"`
}

// ChangeQueue asks for prompts to be removed, by their ids or all of them, and then for a pause or its end.
type ChangeQueue struct {
	Remove []string `json:"remove,omitempty"`
	Clear  bool     `json:"clear,omitempty"`
	Pause  bool     `json:"pause,omitempty"`
	Resume bool     `json:"resume,omitempty"`
}

// Enqueue adds a prompt to a pane's queue, and returns at once. It goes on across a restart of the supervisor.
func (c *Client) Enqueue(ctx context.Context, pane string, enqueue Enqueue) (Enqueued, error) {
	enqueue.Key = rand.Text()
	return protocol.Again(func() (Enqueued, error) { return post[Enqueued](ctx, c, pane, "enqueue", enqueue) })
}

// Queue returns a pane's queued prompts, the next one first. [EventQueue] tells of each change.
func (c *Client) Queue(ctx context.Context, pane string) ([]QueuedPrompt, error) {
	return get[[]QueuedPrompt](ctx, c, paneRoute(pane)+"/queue")
}

// ChangeQueue changes a pane's queue. It changes nothing if a prompt that it is to remove has been sent.
func (c *Client) ChangeQueue(ctx context.Context, pane string, change ChangeQueue) (Pane, error) {
	return post[Pane](ctx, c, pane, "queue", change)
}

// QueueStanding says in a few words what waits in a pane's queue, such as "2 queued, paused", or is "".
func (p Pane) QueueStanding() string {
	switch {
	case p.QueuePaused != "":
		return fmt.Sprintf("%d queued, paused", p.Queued)
	case p.Queued > 0:
		return fmt.Sprintf("%d queued", p.Queued)
	default:
		return ""
	}
}
