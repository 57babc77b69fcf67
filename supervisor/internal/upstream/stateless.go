package upstream

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/internal/rpc"
)

const (
	// maxRounds stops a call that never stops asking.
	maxRounds = 100
	// roundPause grows with each round that asks nothing, by which a service says "not yet".
	roundPause = 50 * time.Millisecond
)

// withClient adds what a request of the stateless version says in place of a handshake.
func (c *Conn) withClient(params rpc.Object) rpc.Object {
	state := c.current()
	meta := params.Meta().With(mcp.MetaKeyProtocolVersion, state.Version).With(mcp.MetaKeyClientInfo, self).
		With(mcp.MetaKeyClientCapabilities, state.Client)
	if state.LogLevel != "" {
		meta = meta.With(rpc.LogLevelKey, state.LogLevel)
	}
	return params.With("_meta", meta)
}

// callInRounds makes a call of the stateless version. For as long as the service asks for input, it gets that from
// the peer, and goes on with the call.
func (c *Conn) callInRounds(ctx context.Context, method string, params rpc.Object, peer Peer) (rpc.Answer, error) {
	params = c.withClient(params)
	for round := range maxRounds {
		got, err := c.exchange(ctx, method, params, peer)
		if failure, ok := errors.AsType[*Error](err); ok && round > 0 {
			failure.Sent = true // The earlier rounds were.
		}
		if rpc.Get[string](got.Result, "resultType") != "input_required" {
			got.Result = got.Result.Without("resultType", "ttlMs", "cacheScope").WithoutMeta(mcp.MetaKeyServerInfo)
			return got, err
		}
		questions := rpc.Get[map[string]rpc.Message](got.Result, "inputRequests")
		params = params.Without("inputResponses", "requestState")
		maps.Copy(params, got.Result.Only("requestState"))
		if len(questions) == 0 {
			err = wait.Sleep(ctx, time.Duration(round)*roundPause)
		} else {
			params["inputResponses"], err = askAll(ctx, peer, questions)
		}
		if err != nil {
			return rpc.Answer{}, &Error{Sent: true, Cause: err}
		}
	}
	return rpc.Answer{}, &Error{Sent: true, Cause: fmt.Errorf("it still asks for input after %d rounds", maxRounds)}
}

func askAll(ctx context.Context, peer Peer, questions map[string]rpc.Message) (json.RawMessage, error) {
	replies := map[string]rpc.Object{}
	for _, key := range slices.Sorted(maps.Keys(questions)) {
		question := questions[key]
		reply := peer.Ask(ctx, question.Method, question.Params)
		if reply.Error != nil && reply.Error.Code == jsonrpc.CodeMethodNotFound {
			return nil, fmt.Errorf("it has asked for input (%s) that this agent cannot give", question.Method)
		} else if reply.Error != nil {
			return nil, fmt.Errorf("its request %s got no answer: %s", question.Method, reply.Error.Message)
		}
		replies[key] = reply.Result
	}
	return rpc.Encode(replies), nil
}

// addRoutingHeaders repeats parts of a request in headers, as the stateless version demands.
func (c *Conn) addRoutingHeaders(header http.Header, request rpc.Message) {
	header.Set("Mcp-Method", request.Method)
	switch request.Method {
	case rpc.ReadResource:
		header.Set("Mcp-Name", headerValue(request.Params["uri"]))
	case rpc.GetPrompt, rpc.CallTool:
		header.Set("Mcp-Name", headerValue(request.Params["name"]))
	}
	if request.Method == rpc.CallTool {
		c.toolNamed(rpc.Get[string](request.Params, "name")).Input.addHeaders(header, request.Params["arguments"])
	}
}

// A schema is as much of a JSON schema as says which arguments go into headers.
type schema struct {
	Header     string            `json:"x-mcp-header"`
	Properties map[string]schema `json:"properties"`
}

func (s schema) addHeaders(header http.Header, value json.RawMessage) {
	if s.Header != "" && value != nil && string(value) != "null" {
		header.Set("Mcp-Param-"+s.Header, headerValue(value))
	}
	var fields rpc.Object
	if len(s.Properties) > 0 && json.Unmarshal(value, &fields) == nil {
		for name, property := range s.Properties {
			property.addHeaders(header, fields[name])
		}
	}
}

// headerValue writes a string, a number or a boolean. It encodes a string that a header could not hold as it is.
func headerValue(value json.RawMessage) string {
	const opening, closing = "=?base64?", "?="
	var text string
	if json.Unmarshal(value, &text) != nil {
		text = string(value)
	}
	if text != strings.TrimSpace(text) || strings.HasPrefix(text, opening) && strings.HasSuffix(text, closing) ||
		strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return opening + base64.StdEncoding.EncodeToString([]byte(text)) + closing
	}
	return text
}
