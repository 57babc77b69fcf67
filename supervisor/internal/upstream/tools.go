package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/berth/berth/supervisor/internal/rpc"
)

// maxPages stops an endless list of tools.
const maxPages = 1000

// A tool is what berth itself needs to know about one.
type tool struct {
	Name        string `json:"name"`
	Input       schema `json:"inputSchema"`
	Annotations struct {
		ReadOnly bool `json:"readOnlyHint"`
	} `json:"annotations"`
}

// Tools returns all pages of the list of tools, as the service wrote each tool. It asks even a service that
// declares none, since any answer shows that the session and the credential are good. Any error is an [*Error].
func (c *Conn) Tools(ctx context.Context) ([]json.RawMessage, error) {
	all, params := []json.RawMessage{}, rpc.Object{}
	for cursors := []string{""}; len(cursors) <= maxPages; {
		got, err := c.Call(ctx, rpc.ListTools, params, nil)
		if failure, ok := errors.AsType[*Error](err); ok && !failure.Rejected() && !failure.SessionLost {
			got, _ = failure.Answer()
		}
		switch {
		case got.Error != nil && (got.Error.Code == jsonrpc.CodeMethodNotFound ||
			err == nil && c.current().Server["tools"] == nil):
		case err != nil:
			return nil, err
		case got.Error != nil:
			return nil, &Error{Sent: true, Cause: errors.New("it does not list its tools: " + got.Error.Message)}
		}
		all = append(all, rpc.Get[[]json.RawMessage](got.Result, "tools")...)
		next := rpc.Get[string](got.Result, "nextCursor")
		if next == "" {
			c.noteTools(all)
			return all, nil
		}
		if slices.Contains(cursors, next) {
			break
		}
		cursors, params = append(cursors, next), params.With("cursor", next)
	}
	return nil, &Error{Sent: true, Cause: errors.New("its list of tools has no last page")}
}

func (c *Conn) noteTools(all []json.RawMessage) {
	tools := make(map[string]tool, len(all))
	for _, raw := range all {
		var t tool
		_ = json.Unmarshal(raw, &t) // A part of another shape is left out, and the rest is still read.
		tools[t.Name] = t
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tools = tools
}

func (c *Conn) toolNamed(name string) tool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.tools[name]
}

// SafeToRepeat reports whether a request changes nothing. For a tool, the service's last list must have said so.
func (c *Conn) SafeToRepeat(method string, params rpc.Object) bool {
	switch method {
	case rpc.CallTool:
		return c.toolNamed(rpc.Get[string](params, "name")).Annotations.ReadOnly
	case rpc.ListTools, rpc.ListPrompts, rpc.ListResources, rpc.ListTemplates, rpc.GetPrompt, rpc.ReadResource,
		rpc.Complete, rpc.Subscribe, rpc.Unsubscribe, rpc.SetLevel:
		return true
	}
	return false
}
