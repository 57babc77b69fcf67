package bridge

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	rpcVersion      = "2.0"
	methodCall      = "tools/call"
	methodList      = "tools/list"
	methodCancelled = "notifications/cancelled"
)

// What the service and the agent say stays raw JSON all the way. The SDK's types
// would round large numbers, and drop the fields that they do not know.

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

// refusal is a fault of berth's, or of the way to the service, as a result that
// the model reads.
func refusal(service string, err error) answer {
	var result mcp.CallToolResult
	result.SetError(fmt.Errorf("berth: service %s: %w", service, err))
	return answer{Result: encode(&result)}
}

func notMade(cause error) error { return fmt.Errorf("the call was not made: %w", cause) }

func unknownOutcome(cause error) error {
	return fmt.Errorf("the call's outcome is unknown, and it was not retried; look before you make it again: %w", cause)
}

// encode takes only raw JSON that has been through a decoder, and so cannot fail.
func encode(value any) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes())
}
