package bridge

import (
	"encoding/json"
	"errors"
	"maps"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A verbatim result is the service's own JSON. The embedded one takes what the
// SDK adds for the version of the protocol that the agent speaks.
type verbatim struct {
	*mcp.ListToolsResult
	fields map[string]json.RawMessage
}

// MarshalJSON implements [json.Marshaler].
func (v verbatim) MarshalJSON() ([]byte, error) {
	var added struct {
		ResultType json.RawMessage `json:"resultType"`
	}
	if err := json.Unmarshal(encode(v.ListToolsResult), &added); err != nil {
		return nil, err
	}
	fields := map[string]json.RawMessage{}
	if added.ResultType != nil {
		fields["resultType"] = added.ResultType
	}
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
		return nil, disguised{a.Error}
	case a.Error != nil:
		return nil, a.Error
	case json.Unmarshal(a.Result, &result.fields) != nil:
		return nil, errors.New("the service's result is no JSON object")
	}
	return result, nil
}

// A disguised error keeps its code, and the message that the SDK would replace.
type disguised struct{ original *jsonrpc.Error }

func (d disguised) Error() string { return d.original.Message }

func (d disguised) As(target any) bool { return errors.As(d.original, target) }
