package opencode

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/berth/berth/sidecar/internal/agent"
)

// longestPrompt bounds what the input box has to lay out.
const longestPrompt = 64 << 10

var errExited = errors.New("the agent has exited")

// An order is a call of one of the plugin's methods.
type order struct {
	Verb     string `json:"verb"`
	Text     string `json:"text,omitempty"`
	Question string `json:"question,omitempty"`
	Allow    bool   `json:"allow,omitempty"`
	Shell    bool   `json:"shell,omitempty"`
}

// Deliverable implements [agent.Driver]. No text is taken for a command.
func (*driver) Deliverable(text string) (agent.Prompt, error) {
	_, err := agent.InputBox{Longest: longestPrompt}.Prompt(text)
	return agent.Prompt{Text: text}, err
}

// Submit implements [agent.Driver].
func (d *driver) Submit(ctx context.Context, text string) error {
	return d.give(ctx, order{Verb: "submit", Text: text})
}

// Answer implements [agent.Driver]. It allows only this once.
func (d *driver) Answer(ctx context.Context, allow bool) error {
	d.mu.Lock()
	asked := d.asked
	d.mu.Unlock()
	if allow && !asked.Permission {
		return agent.NoPermission(nil)
	}
	return d.give(ctx, order{Verb: "answer", Question: asked.ID, Allow: allow})
}

// Interrupt implements [agent.Driver].
func (d *driver) Interrupt(ctx context.Context) error { return d.give(ctx, order{Verb: "interrupt"}) }

// give returns once the plugin has carried an order out, however long that takes:
// one that was given cannot be called off.
func (d *driver) give(ctx context.Context, o order) error {
	select {
	case d.orders <- o:
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-d.run.Life.Done():
		return errExited
	}
	select {
	case refusal := <-d.done:
		if refusal != "" {
			return errors.New(refusal)
		}
		return nil
	case <-d.run.Life.Done():
		return errExited
	}
}

// nextOrder holds the plugin's call until there is one.
func (d *driver) nextOrder(ctx context.Context) ([]byte, error) {
	select {
	case o := <-d.orders:
		return json.Marshal(o)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-d.run.Life.Done():
		return nil, errExited
	}
}

func (d *driver) orderDone(refusal string) {
	select {
	case d.done <- refusal:
	default:
	}
}
