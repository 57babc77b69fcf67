package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
)

// Screens calls each with a pane's screen and its colours, and again when it
// has changed, ten times a second at most. It returns nil after the last screen
// of an exited pane, and after the only one of a pane that an older build runs.
func (c *Client) Screens(ctx context.Context, pane string, each func(Captured)) error {
	response, err := c.open(ctx, http.MethodGet, paneRoute(pane)+"/screens", nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := decodeEach(response.Body, each); !errors.Is(err, io.EOF) {
		return lost(ctx, err)
	}
	return nil
}

// Follow calls all with every pane, and then each with every event, until ctx
// ends or the supervisor goes away. No change falls between the two.
func (c *Client) Follow(ctx context.Context, all func([]Pane), each func(Event)) error {
	// The supervisor is listening by the time that it answers.
	response, err := c.open(ctx, http.MethodGet, "/events", nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	panes, err := c.Panes(ctx)
	if err != nil {
		return err
	}
	all(panes)
	return lost(ctx, decodeEach(response.Body, each))
}

// AnswerSeen is [Client.Answer] for the very question that seen shows. It fails
// if the agent has gone on to another, even one in the same words.
func (c *Client) AnswerSeen(ctx context.Context, seen Pane, allow bool) (Pane, error) {
	return post[Pane](ctx, c, seen.ID, "answer", Answer{Allow: allow, Question: seen.Question, Since: seen.Since})
}

func decodeEach[Value any](from io.Reader, each func(Value)) error {
	for decoder := json.NewDecoder(from); ; {
		var value Value
		if err := decoder.Decode(&value); err != nil {
			return err
		}
		each(value)
	}
}
