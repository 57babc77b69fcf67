package bridge

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	rpcVersion      = "2.0"
	methodCall      = "tools/call"
	methodList      = "tools/list"
	methodCancelled = "notifications/cancelled"
)

// Messages between the service and the agent stay raw JSON. The SDK's types would round large numbers, and drop
// the fields that they do not know.

type callParams struct {
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// An answer is a result or an error.
type answer struct {
	Result json.RawMessage `json:"result,omitempty"`
	Error  *jsonrpc.Error  `json:"error,omitempty"`
}

type rpcRequest struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  callParams      `json:"params"`
}

type rpcResponse struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	answer
}

// errorResult turns an error of berth's, or of the connection, into a tool result that the model reads.
func errorResult(service string, err error) answer {
	var result mcp.CallToolResult
	result.SetError(fmt.Errorf("berth: service %s: %w", service, err))
	return answer{Result: encode(&result)}
}

func notMade(cause error) error { return fmt.Errorf("the call was not made: %w", cause) }

func unknownOutcome(cause error) error {
	return fmt.Errorf("the call's outcome is unknown, and it was not retried; "+
		"check its effect before you make it again: %w", cause)
}

// encode takes only raw JSON that has been through a decoder, and so cannot fail.
func encode(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes())
}

// A verbatim result is the service's own JSON. The embedded result receives the fields that the SDK adds for
// the agent's protocol version.
type verbatim struct {
	*mcp.ListToolsResult
	fields map[string]json.RawMessage
}

func (v verbatim) MarshalJSON() ([]byte, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(encode(v.ListToolsResult), &fields); err != nil {
		return nil, err
	}
	maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return name != "resultType" })
	maps.Copy(fields, v.fields)
	return encode(fields), nil
}

// listOf puts all of a service's pages on one, since not every agent asks for
// a second.
func listOf(tools []json.RawMessage) mcp.Result {
	return verbatim{&mcp.ListToolsResult{}, map[string]json.RawMessage{
		"tools": encode(tools), "ttlMs": encode(0), "cacheScope": encode("private"),
	}}
}

func (a answer) forAgent() (mcp.Result, error) {
	result := verbatim{ListToolsResult: &mcp.ListToolsResult{}}
	switch {
	case a.Error != nil && a.Error.Code == jsonrpc.CodeMethodNotFound:
		return nil, opaqueError{a.Error}
	case a.Error != nil:
		return nil, a.Error
	case json.Unmarshal(a.Result, &result.fields) != nil:
		return nil, errors.New("the service's result is no JSON object")
	}
	return result, nil
}

// An opaqueError keeps an error's code and message. The SDK would replace the message of a bare "method not found".
type opaqueError struct{ original *jsonrpc.Error }

func (e opaqueError) Error() string      { return e.original.Message }
func (e opaqueError) As(target any) bool { return errors.As(e.original, target) }
