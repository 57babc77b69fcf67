package claude

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent/form"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/failure"
	"github.com/berth/berth/sidecar/wait"
)

// A frame is a line of Claude's output. Its type tells which fields are set.
type frame struct {
	Type           string `json:"type"`
	Subtype        string `json:"subtype"`
	Conversation   string `json:"session_id"`
	PermissionMode string `json:"permissionMode"`
	// ParentCall is set when the frame is a subagent's.
	ParentCall string `json:"parent_tool_use_id"`

	// A stream_event is a piece of a message; assistant and user are whole ones.
	Event struct {
		Type    string  `json:"type"`
		Message message `json:"message"`
		Delta   struct {
			Text string `json:"text"`
		} `json:"delta"`
	} `json:"event"`
	Message  message `json:"message"`
	APIError bool    `json:"is_api_error_message"`

	RequestID string  `json:"request_id"`
	Request   request `json:"request"`
	Response  reply   `json:"response"`

	// A command_lifecycle tells how far Claude is with a prompt.
	Prompt string `json:"command_uuid"`
	State  string `json:"state"`

	// A system frame may carry a notice, or tell of a request that is tried again.
	Notice  string `json:"content"`
	Refused bool   `json:"prevent_continuation"`
	failure.ClaudeRetry
	// Compaction is "failed" in the status that follows one which has.
	Compaction string `json:"compact_result"`

	// A result ends a turn. It has an origin if Claude began that turn itself.
	Result    string   `json:"result"`
	IsError   bool     `json:"is_error"`
	Errors    []string `json:"errors"`
	ErrorType string   `json:"api_error_type"`
	Reason    string   `json:"terminal_reason"`
	// LocalCommand is set if the turn was only a command that Claude ran by itself.
	LocalCommand string `json:"local_command"`
	Origin       struct {
		Kind string `json:"kind"`
	} `json:"origin"`
}

type message struct {
	ID      string               `json:"id"`
	Content jsonl.Content[block] `json:"content"`
}

// A block is text, a tool call or a call's result.
type block struct {
	Type    string               `json:"type"`
	Text    string               `json:"text"`
	Tool    string               `json:"name"`
	Input   json.RawMessage      `json:"input"`
	IsError bool                 `json:"is_error"`
	Content jsonl.Content[block] `json:"content"`
}

// A request is the body of a control request, in either direction.
type request struct {
	Subtype         string          `json:"subtype"`
	ManagedSettings json.RawMessage `json:"managedSettings,omitempty"`
	Tool            string          `json:"tool_name,omitempty"`
	Input           json.RawMessage `json:"input,omitempty"`
	Subagent        string          `json:"agent_id,omitempty"`
	// Reason says why Claude asks, and NoRule that none of its Suggestions may be offered.
	Reason      string             `json:"decision_reason,omitempty"`
	Suggestions []permissionChange `json:"permission_suggestions,omitempty"`
	NoRule      bool               `json:"suppress_always_allow_rule,omitempty"`
	// shortened is set if the request was too large to be read whole.
	shortened bool
	// Mode, Model and Settings change a setting.
	Mode     string            `json:"mode,omitempty"`
	Model    string            `json:"model,omitempty"`
	Settings map[string]string `json:"settings,omitempty"`
	// The rest is an MCP server's question, which may have a page to open or a form.
	Server  string          `json:"mcp_server_name,omitempty"`
	Message string          `json:"message,omitempty"`
	URL     string          `json:"url,omitempty"`
	Form    json.RawMessage `json:"requested_schema,omitempty"`
}

// A permissionChange adds rules or folders, or sets the mode.
type permissionChange struct {
	Type     string `json:"type"`
	Behavior string `json:"behavior,omitempty"`
	Rules    []struct {
		Tool    string `json:"toolName"`
		Content string `json:"ruleContent,omitempty"`
	} `json:"rules,omitempty"`
	Directories []string `json:"directories,omitempty"`
	Mode        string   `json:"mode,omitempty"`
	Destination string   `json:"destination"`
}

// A decision answers a question about a tool call, or with Result an MCP server's.
type decision struct {
	form.Result
	Behavior    string             `json:"behavior,omitempty"`
	Message     string             `json:"message,omitempty"`
	Interrupt   bool               `json:"interrupt,omitempty"`
	Input       map[string]any     `json:"updatedInput,omitempty"`
	Permissions []permissionChange `json:"updatedPermissions,omitempty"`
}

type response struct {
	Subtype   string   `json:"subtype"`
	RequestID string   `json:"request_id"`
	Decision  decision `json:"response,omitzero"`
	Error     string   `json:"error,omitempty"`
}

type userMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// An outgoing is a line of Claude's input.
type outgoing struct {
	Type    string      `json:"type"`
	Prompt  string      `json:"uuid,omitempty"`
	Message userMessage `json:"message,omitzero"`
	// Verbatim keeps a prompt from being run as a command.
	Verbatim  bool     `json:"client_composed,omitempty"`
	RequestID string   `json:"request_id,omitempty"`
	Request   request  `json:"request,omitzero"`
	Response  response `json:"response,omitzero"`
}

// An outbox writes to Claude in order and never blocks, so that a full pipe
// cannot keep Claude's output from being read. Its caller must hold a lock.
type outbox struct {
	to io.Writer
	// last is closed once the last line has been written.
	last <-chan struct{}
}

// send returns the write's result. Only a prompt's is of use: a write fails
// when Claude has exited, which its output tells too.
func (o *outbox) send(f outgoing) <-chan error {
	result := make(chan error, 1)
	o.last = wait.Go(o.last, func() {
		err := json.NewEncoder(o.to).Encode(f)
		if err != nil {
			err = fmt.Errorf("the agent takes no input: %w", err)
		}
		result <- err
	})
	return result
}

// prompt marks only a text that needs it as verbatim, because Claude then also
// leaves out the reminders that it adds at the start of a turn.
func (o *outbox) prompt(id, text string, isCommand bool) <-chan error {
	verbatim := !isCommand && strings.HasPrefix(strings.TrimSpace(text), "/")
	return o.send(outgoing{Type: "user", Prompt: id, Message: userMessage{"user", text}, Verbatim: verbatim})
}

func (o *outbox) request(r request) (id string) {
	id = newID()
	o.send(outgoing{Type: "control_request", RequestID: id, Request: r})
	return id
}

func (o *outbox) decide(id string, d decision) {
	o.send(outgoing{Type: "control_response", Response: response{Subtype: "success", RequestID: id, Decision: d}})
}

func (o *outbox) refuse(id, reason string) {
	o.send(outgoing{Type: "control_response", Response: response{Subtype: "error", RequestID: id, Error: reason}})
}
