package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/sidecar/internal/failure"
)

// ACP has no message for a request to the model that fails. Each connector reports that in its own way. All
// of those are read here, since a profile of the generic kind may run any connector.

// claudeMessage is the notification with which claude-acp passes on a message of Claude's.
const claudeMessage = "_claude/sdkMessage"

// noteErrors reads an update for a retry, its end, or an error. The caller must hold mu.
func (d *driver) noteErrors(u sdk.SessionUpdate) {
	switch {
	case d.turn == nil:
	case u.SessionInfoUpdate != nil:
		var codex struct {
			ThreadStatus struct{ Type string }
			Error        struct {
				Message, AdditionalDetails string
				WillRetry                  bool
			}
		}
		meta, _ := u.SessionInfoUpdate.Meta.Value()
		_ = meta.Get("codex", &codex) // Other agents have none.
		if status := codex.ThreadStatus.Type; status != "" && status != "idle" {
			d.turn.broken = status == "systemError"
		}
		if codex.Error.WillRetry {
			d.retrying(cmp.Or(codex.Error.AdditionalDetails, codex.Error.Message))
		}
	case u.AgentThoughtChunk != nil && strings.HasPrefix(wordsOf(u.AgentThoughtChunk.Content), "[Retry "): // Gemini
		_, reason, _ := strings.Cut(wordsOf(u.AgentThoughtChunk.Content), "] ")
		d.retrying(reason)
	case d.turn.retrying && (u.AgentThoughtChunk != nil || u.AgentMessageChunk != nil || u.ToolCall != nil):
		d.retrying("")
	}
}

// retrying reports why the agent waits, or with "" that it has gone on. The caller must hold mu.
func (d *driver) retrying(reason string) {
	if d.turn == nil {
		return
	}
	if reason != "" && !d.turn.retrying {
		d.View.Note("The request failed; trying again")
	}
	d.turn.retrying = reason != ""
	d.Pane.Retrying(reason)
}

// noteClaudeMessage takes the one kind of message that berth has asked claude-acp for.
func (d *driver) noteClaudeMessage(params json.RawMessage) {
	var said struct{ Message failure.ClaudeRetry }
	if json.Unmarshal(params, &said) == nil && said.Message.Attempt > 0 {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.retrying(said.Message.Reason())
	}
}

// LogLine is [agent.Driver.LogLine]. OpenCode's log has an error for each request
// that fails; if it does not try again, the turn's end follows at once.
func (d *driver) LogLine(line string) bool {
	if d.signingIn.Load() { // An agent has no other way to show an address or a code.
		d.View.Note(line)
		return false
	}
	_, entry, _ := strings.Cut(line, " ")
	_, quoted, _ := strings.Cut(entry, " error.error=")
	if strings.Contains(entry, ` message="stream error" `) && strings.Contains(entry, " small=false ") {
		quoted, _ = strconv.QuotedPrefix(quoted)
		reason, _ := strconv.Unquote(quoted)
		d.mu.Lock()
		defer d.mu.Unlock()
		if d.turn != nil {
			d.turn.retrying = true
			d.Pane.Retrying(cmp.Or(strings.TrimPrefix(reason, "AI_APICallError: "), "The request failed"))
		}
	}
	return !strings.HasPrefix(entry, "level=INFO ")
}

// codeOf returns what an agent's error has beside its message.
func codeOf(err error) string {
	if refusal, ok := errors.AsType[*sdk.RequestError](err); ok {
		return fmt.Sprintf("%d %s", refusal.Code, refusal.Data)
	}
	return ""
}

// reason returns an agent's error in words. Many say "Internal error", and put
// the cause in the data.
func reason(err error) string {
	refusal, ok := errors.AsType[*sdk.RequestError](err)
	if !ok {
		return err.Error()
	}
	var data struct{ Details, Message, Error string }
	if json.Unmarshal(refusal.Data, &data) != nil {
		_ = json.Unmarshal(refusal.Data, &data.Details) // It may be a bare string, or nothing.
	}
	cause := cmp.Or(data.Details, data.Message, data.Error)
	message := strings.TrimPrefix(refusal.Message, "Internal error: ")
	switch {
	case cause == "" || strings.Contains(message, cause):
		return message
	case message == "Internal error":
		return cause
	default:
		return message + ": " + cause
	}
}

// explain adds the next step to the reason, where there is one.
func (d *driver) explain(err error) string {
	if !needsSignIn(err) {
		return reason(err)
	}
	return d.notSignedIn(err, "run its command /"+signInCommand)
}

// A refused is an agent's error, with what it has kept berth from doing.
type refused struct {
	what string
	err  error
}

func (r refused) Error() string { return r.what + ": " + reason(r.err) }
func (r refused) Unwrap() error { return r.err }
