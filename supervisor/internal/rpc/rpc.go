// Package rpc has MCP's messages as raw JSON, for code that passes them on. The SDK's types would round large
// numbers, and drop the fields that they do not know.
package rpc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// The methods that berth looks into. It passes on the others as they are.
const (
	Initialize    = "initialize"
	Discover      = "server/discover"
	Ping          = "ping"
	ListTools     = "tools/list"
	CallTool      = "tools/call"
	ListPrompts   = "prompts/list"
	GetPrompt     = "prompts/get"
	ListResources = "resources/list"
	ListTemplates = "resources/templates/list"
	ReadResource  = "resources/read"
	Subscribe     = "resources/subscribe"
	Unsubscribe   = "resources/unsubscribe"
	Listen        = "subscriptions/listen"
	Complete      = "completion/complete"
	SetLevel      = "logging/setLevel"
	ListRoots     = "roots/list"

	Initialized      = "notifications/initialized"
	Cancelled        = "notifications/cancelled"
	Progress         = "notifications/progress"
	Log              = "notifications/message"
	ToolsChanged     = "notifications/tools/list_changed"
	PromptsChanged   = "notifications/prompts/list_changed"
	ResourcesChanged = "notifications/resources/list_changed"
	ResourceUpdated  = "notifications/resources/updated"
	RootsChanged     = "notifications/roots/list_changed"
	Acknowledged     = "notifications/subscriptions/acknowledged"
)

// Stateless is the first protocol version without a handshake or a session. In it a server sends no requests. It
// answers "input_required" instead, and the client calls again.
const Stateless = "2026-07-28"

// LogLevelKey is where a request of that version asks for logs, in its "_meta".
const LogLevelKey = "io.modelcontextprotocol/logLevel"

// SessionVersions lists the earlier versions, newest first.
var SessionVersions = []string{"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"}

// ListChanges has the notification for each list that may change.
var ListChanges = []string{ToolsChanged, PromptsChanged, ResourcesChanged}

// MaxMessage bounds one message, in bytes.
const MaxMessage = 16 << 20

// A Message is a request, a notification or a response.
type Message struct {
	Version version         `json:"jsonrpc"`
	ID      json.RawMessage `json:"id,omitempty"`
	Method  string          `json:"method,omitempty"`
	Params  Object          `json:"params,omitzero"`
	Answer
}

type version struct{}

func (version) MarshalJSON() ([]byte, error) { return []byte(`"2.0"`), nil }
func (*version) UnmarshalJSON([]byte) error  { return nil }

// IsRequest reports whether the message wants a response.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// An Answer is a result or an error.
type Answer struct {
	Result Object `json:"result,omitzero"`
	Error  *Error `json:"error,omitempty"`
}

// Valid reports whether the answer has a result or an error.
func (a Answer) Valid() bool { return a.Result != nil || a.Error != nil }

// An Error is JSON-RPC's.
type Error struct {
	Code    int64           `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// Failure returns an answer that is an error.
func Failure(code int64, format string, args ...any) Answer {
	return Answer{Error: &Error{Code: code, Message: fmt.Sprintf(format, args...)}}
}

// Unsupported returns the answer to a method that is not known.
func Unsupported() Answer { return Failure(jsonrpc.CodeMethodNotFound, "Method not found") }

// Done returns an answer with an empty result.
func Done() Answer { return Answer{Result: Object{}} }

// Cancellation returns the notification that cancels a request.
func Cancellation(id json.RawMessage) Message {
	return Message{Method: Cancelled, Params: Object{"requestId": id}}
}

// An Object is a JSON object whose values are left as they were written. Its methods do not change it.
type Object map[string]json.RawMessage

// Get decodes a value. One that is missing, or of another type, gives the zero value.
func Get[T any](o Object, key string) (value T) {
	_ = json.Unmarshal(o[key], &value)
	return value
}

// Meta returns the object's "_meta".
func (o Object) Meta() Object { return Get[Object](o, "_meta") }

// With returns a copy that has the value.
func (o Object) With(key string, value any) Object {
	changed := Object{}
	maps.Copy(changed, o)
	changed[key] = Encode(value)
	return changed
}

// WithMeta returns a copy that has the value in its "_meta".
func (o Object) WithMeta(key string, value any) Object {
	return o.With("_meta", o.Meta().With(key, value))
}

// Without returns a copy that lacks the keys.
func (o Object) Without(keys ...string) Object {
	changed := maps.Clone(o)
	for _, key := range keys {
		delete(changed, key)
	}
	return changed
}

// WithoutMeta returns the object without those keys of its "_meta".
func (o Object) WithoutMeta(keys ...string) Object {
	if meta := o.Meta().Without(keys...); len(meta) > 0 {
		return o.With("_meta", meta)
	}
	return o.Without("_meta")
}

// Only returns a copy that has no other keys. It is never nil.
func (o Object) Only(keys ...string) Object {
	kept := Object{}
	for _, key := range keys {
		if value, ok := o[key]; ok {
			kept[key] = value
		}
	}
	return kept
}

// Encode takes only plain values and JSON that has been through a decoder, and so cannot fail.
func Encode(value any) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(text.Bytes())
}

// Decode reads a message, or a batch of them.
func Decode(text []byte) (messages []Message, err error) {
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("[")) {
		err = json.Unmarshal(text, &messages)
		return messages, err
	}
	messages = make([]Message, 1)
	return messages, json.Unmarshal(text, &messages[0])
}
