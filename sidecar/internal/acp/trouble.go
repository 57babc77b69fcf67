package acp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/sidecar/internal/claude"
)

// ACP has no word for a request to the model that fails. Each connector tells in its own way.

// claudeMessage is the notification with which claude-acp passes on a message of Claude's.
const claudeMessage = "_claude/sdkMessage"

// noteTrouble reads an update for a retry, its end, or an error. The caller holds mu.
func (d *driver) noteTrouble(u sdk.SessionUpdate) {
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

// retrying reports why the agent waits, or with "" that it has gone on. The caller holds mu.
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

// claudeSaid takes the one kind of message that berth has asked claude-acp for.
func (d *driver) claudeSaid(params json.RawMessage) {
	var said struct{ Message claude.Retry }
	if json.Unmarshal(params, &said) == nil && said.Message.Attempt > 0 {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.retrying(said.Message.Reason())
	}
}

// Logged implements [agent.LogReader], for OpenCode. Its log has an error for each request
// that fails; if it does not try again, the turn's end follows at once.
func (d *driver) Logged(line string) bool {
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
