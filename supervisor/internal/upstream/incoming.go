package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/internal/rpc"
)

// receive handles what the service has sent. on is the call on whose stream it came, or nil.
func (c *Conn) receive(text []byte, on *call) error {
	messages, err := rpc.Decode(text)
	if err != nil {
		return errUnreadable
	}
	for _, message := range messages {
		switch {
		case message.Method == "":
			c.receiveAnswer(message, on)
		case message.IsRequest():
			c.receiveQuestion(message, on)
		default:
			c.receiveNotification(message, on)
		}
	}
	return nil
}

func (c *Conn) receiveAnswer(response rpc.Message, on *call) {
	x := c.callWith(response.ID)
	if x == nil && response.Error != nil { // A service that cannot read a request answers without its id.
		x = on
	}
	if x != nil && response.Valid() {
		wait.Offer(x.answer, response.Answer)
	}
}

func (c *Conn) callWith(id json.RawMessage) *call {
	id = bytes.Trim(id, `"`) // Some services turn a progress token into a string.
	return c.latestCall(func(x *call) bool { return bytes.Equal(x.request.ID, id) })
}

func (c *Conn) latestCall(matches func(*call) bool) *call {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, x := range slices.Backward(c.calls) {
		if matches(x) {
			return x
		}
	}
	return nil
}

func (c *Conn) peerOf(x *call) Peer {
	if x == nil {
		return c.options.Peer
	}
	return x.peer
}

func (c *Conn) receiveNotification(message rpc.Message, on *call) {
	switch message.Method {
	case rpc.Acknowledged:
	case rpc.Cancelled:
		c.forgetQuestion(message.Params["requestId"])
	case rpc.Progress:
		if x := c.callWith(message.Params["progressToken"]); x != nil && x.token != nil {
			message.Params = message.Params.With("progressToken", x.token)
			x.peer.Notify(message)
		}
	default:
		message.Params = message.Params.WithoutMeta(mcp.MetaKeySubscriptionID)
		c.peerOf(on).Notify(message)
	}
}

func (c *Conn) receiveQuestion(question rpc.Message, on *call) {
	if on == nil {
		// Many services ask on the session's own stream, and the older transport has no other.
		on = c.latestCall(func(x *call) bool { return MayAsk(x.request.Method) })
	}
	ctx, cancel := context.WithCancel(c.life)
	c.mu.Lock()
	c.questions[string(question.ID)] = cancel
	c.mu.Unlock()
	go func() {
		defer c.forgetQuestion(question.ID)
		answer := rpc.Done()
		if question.Method != rpc.Ping {
			answer = c.peerOf(on).Ask(ctx, question.Method, question.Params)
		}
		if ctx.Err() == nil {
			c.tell(rpc.Message{ID: question.ID, Answer: answer})
		}
	}()
}

func (c *Conn) forgetQuestion(id json.RawMessage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.questions[string(id)]; cancel != nil {
		cancel()
		delete(c.questions, string(id))
	}
}

// MayAsk reports whether a service may put questions to the client before it answers that method.
func MayAsk(method string) bool {
	return method == rpc.CallTool || method == rpc.GetPrompt || method == rpc.ReadResource
}
