package api

import (
	"context"
	"net/http"
	"slices"

	"github.com/berth/berth/sidecar/question"
)

// Asked is what the agent of a pane asks.
type Asked struct {
	Pane string `json:"pane"`
	question.Question
}

// Answer replies to an agent's question.
type Answer = question.Answer

// Question returns what a blocked agent asks.
func (c *Client) Question(ctx context.Context, pane string) (Asked, error) {
	return call[Asked](ctx, c, http.MethodGet, paneRoute(pane)+"/question", nil)
}

// Answer replies to an agent's question. Only the person may.
func (c *Client) Answer(ctx context.Context, pane string, answer Answer) (Pane, error) {
	answer.Allow = answer.Allow || slices.Equal(answer.Picks, []string{question.WordAllow})
	return post[Pane](ctx, c, pane, "answer", answer)
}
