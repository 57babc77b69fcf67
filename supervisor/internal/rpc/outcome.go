package rpc

import (
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Explain turns an error of berth's, or of the connection, into the answer to a request. For a call of a tool that is
// a result, which the model reads.
func Explain(service, method string, err error) Answer {
	text := fmt.Sprintf("berth: service %s: %v", service, err)
	if method != CallTool {
		return Failure(jsonrpc.CodeInternalError, "%s", text)
	}
	return Answer{Result: Object{}.With("content", []mcp.Content{&mcp.TextContent{Text: text}}).With("isError", true)}
}

// NotMade is the error of a call that has certainly had no effect.
func NotMade(cause error) error { return fmt.Errorf("the call was not made: %w", cause) }

// UnknownOutcome is the error of a call that may have had its effect.
func UnknownOutcome(cause error) error {
	return fmt.Errorf("the call's outcome is unknown, and it was not retried; "+
		"check its effect before you make it again: %w", cause)
}
