package api

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/internal/protocol"
)

// CommentsFile is where "berth review" keeps unsent comments, in a pane's folder. It exists only while there are any.
const CommentsFile = "comments.json"

// Review asks for everything that a pane's checkout has changed since its base.
type Review struct {
	Origin
	// Reviewed is the whole patch of an earlier review, compressed with gzip. It also asks for what is new.
	Reviewed []byte `json:"reviewed,omitempty"`
}

// RevertHunk asks for one hunk of a review to be taken out of its working file.
type RevertHunk struct {
	Origin
	// Hunk is a patch of the file's header and that hunk.
	Hunk []byte `json:"hunk"`
}

// RestoreHunk asks for a revert to be taken back.
type RestoreHunk struct {
	Origin
	sidecar.RevertedHunk
}

// Review returns the changes in a pane's checkout.
func (c *Client) Review(ctx context.Context, pane string, review Review) (sidecar.ReviewChanges, error) {
	return protocol.Again(func() (sidecar.ReviewChanges, error) {
		return post[sidecar.ReviewChanges](ctx, c, pane, "review", review)
	})
}

// RevertHunk reverts a hunk, if its file is still as it was shown and no agent is at work there.
func (c *Client) RevertHunk(ctx context.Context, pane string, revert RevertHunk) (sidecar.RevertedHunk, error) {
	return post[sidecar.RevertedHunk](ctx, c, pane, "revert-hunk", revert)
}

// RestoreHunk takes a revert back, if its file is still as that left it and no agent is at work there.
func (c *Client) RestoreHunk(ctx context.Context, pane string, restore RestoreHunk) error {
	_, err := post[struct{}](ctx, c, pane, "restore-hunk", restore)
	return err
}

// A NotedPrompt is a prompt that its sender has stored before sending it, so that
// another process can find out what became of it.
type NotedPrompt struct {
	ID    string    `json:"id"`
	Text  string    `json:"text"`
	Began time.Time `json:"began"`
}

// PromptNoted submits a prompt once the agent is idle, as [Client.Prompt] does.
func (c *Client) PromptNoted(ctx context.Context, pane string, noted NotedPrompt) (Prompted, error) {
	return c.promptAs(ctx, pane, Prompt{ID: noted.ID, Text: noted.Text}, noted.Began)
}

// Delivered reports whether an agent got a prompt whose call has ended without saying so. An error means that this
// cannot be told for now.
func (c *Client) Delivered(ctx context.Context, pane string, from Origin, noted NotedPrompt) (bool, error) {
	// The sidecar knows the prompt by its id. With no time left, it types nothing.
	repeat := Prompt{ID: noted.ID, Again: &sidecar.Again{Text: noted.Text, Began: noted.Began}, Timeout: 1}
	_, err := protocol.Again(func() (Prompted, error) { return post[Prompted](ctx, c, pane, "prompt", repeat) })
	if err == nil || errors.Is(err, ErrLost) {
		return err == nil, err
	}
	now, paneErr := c.Pane(ctx, pane)
	switch {
	case paneErr != nil:
		return false, paneErr
	case now.Unreachable:
		return false, err
	case CodeOf(err) == TimedOut, now.Conversation == "":
		return false, nil
	}
	// The sidecar that had the prompt may be gone, but the conversation is not.
	history, err := c.History(ctx, pane, from)
	if err != nil && !errors.Is(err, ErrLost) {
		return false, nil // Nothing will ever tell, and a prompt that comes twice is better than one that is lost.
	}
	return slices.ContainsFunc(history.Turns, func(turn Turn) bool {
		return !turn.Time.Before(noted.Began.Truncate(time.Second)) && IsSamePrompt(turn.Prompt, noted.Text)
	}), err
}

// IsSamePrompt reports whether two texts are one prompt, as it was sent and as a conversation has it. An agent's
// input box changes white space, and berth adds a blank character where a text would be taken for a command.
func IsSamePrompt(a, b string) bool {
	squeezed := func(text string) string { return strings.Join(strings.Fields(strings.Trim(text, "\u2800")), "") }
	return squeezed(a) == squeezed(b)
}
