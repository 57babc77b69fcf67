package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/wire"
)

// read handles Claude's output until it ends.
func (s *stream) read(stdout io.Reader) {
	defer close(s.drained)
	for line := range jsonl.Messages(stdout) {
		var f frame
		// A field of another type than expected is skipped, and the rest is read.
		_ = json.Unmarshal(line.Raw, &f)
		f.Request.shortened = line.Shortened
		if f.Type != "" {
			s.take(f)
		} else if bytes.HasSuffix(line.Raw, []byte("\n")) {
			s.view.Note(line.Excerpt()) // A wrapper script may print, too.
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	s.requests.Withdraw(func(*agent.OpenRequest) bool { return true })
	if s.turn != nil {
		s.endTurn(wire.ExitedInTurn)
	}
}

func (s *stream) take(f frame) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch f.Type {
	case "control_response":
		if id := f.Response.RequestID; id == s.initialize {
			s.initialized(f.Response)
		} else if replied := s.replies[id]; replied != nil {
			replied <- f.Response
			delete(s.replies, id)
		}
	case "control_request":
		s.asked(f.RequestID, f.Request)
	case "control_cancel_request":
		s.requests.Withdraw(func(r *agent.OpenRequest) bool { return r.ID == f.RequestID })
	case "command_lifecycle":
		if s.turn != nil && f.Prompt == s.turn.waiting && f.State != "queued" {
			s.turn.waiting = ""
		}
	case "system":
		if f.ParentCall == "" {
			s.system(f)
		}
	case "result":
		s.result(f)
	case "stream_event", "assistant", "user":
		if s.retrying {
			s.retrying = false
			s.pane.Retrying("")
		}
		s.show(f)
	}
}

func (s *stream) system(f frame) {
	switch f.Subtype {
	case "init": // It opens every turn.
		s.noteConversation(f.Conversation, f.PermissionMode)
		if s.turn == nil {
			s.turn = &streamTurn{}
			s.publish()
		} else if s.turn.stopping {
			// Claude drops an interrupt that comes before it has begun the turn.
			s.outbox.request(request{Subtype: "interrupt"})
		}
	case "status":
		s.noteConversation("", f.PermissionMode)
		if s.turn != nil && f.Compaction == "failed" {
			s.turn.notCompacted = true
		}
	case "informational":
		if f.Refused && s.turn != nil {
			reason, _, _ := strings.Cut(f.Notice, "\n\nOriginal prompt:")
			s.turn.refusal = cmp.Or(s.turn.refusal, reason)
		} else {
			s.view.Note(f.Notice)
		}
	case "api_retry":
		s.view.Note(fmt.Sprintf("The request failed; trying again (%d)", f.Attempt))
		s.retrying = true
		s.pane.Retrying(f.ClaudeRetry.Reason())
	case "compact_boundary":
		s.view.Note("The conversation was compacted")
	}
}

func (s *stream) result(f frame) {
	failure := cmp.Or(f.Result, strings.Join(f.Errors, "\n"), f.Subtype)
	commandFailed := s.turn != nil && s.turn.notCompacted && f.LocalCommand != ""
	switch t := s.turn; {
	case t == nil:
		if f.IsError { // This is how Claude refuses to start.
			s.view.Note(failure)
		}
	case t.waiting != "" && f.Origin.Kind != "":
		// A turn of Claude's own was first, and our prompt is still to come.
	case t.refusal != "":
		s.endTurn(wire.Turn{Outcome: wire.Failed, Answer: t.refusal})
	case strings.HasPrefix(f.Reason, "aborted"),
		t.stopping && (f.Subtype == "error_during_execution" || commandFailed):
		s.endTurn(wire.Turn{Outcome: wire.Interrupted})
	case f.IsError, commandFailed:
		s.endTurn(wire.Turn{Outcome: wire.Failed, Answer: failure, Code: f.ErrorType})
	default:
		if f.LocalCommand == "" {
			s.noteSaved()
		}
		s.endTurn(wire.Turn{Outcome: wire.Done, Answer: f.Result})
	}
}

func (s *stream) endTurn(turn wire.Turn) {
	s.requests.Withdraw(func(r *agent.OpenRequest) bool { return !r.Background })
	switch turn.Outcome {
	case wire.Interrupted:
		s.view.Note("Interrupted")
	case wire.Failed, wire.Unfinished:
		s.view.Note(turn.Answer)
	}
	s.locate()
	s.pane.EndTurn(turn)
	s.turn = nil
	s.publish()
}

// noteConversation notes the conversation's id and permission mode, where given.
func (s *stream) noteConversation(id, mode string) {
	s.settings.mode = cmp.Or(mode, s.settings.mode)
	s.showSettings()
	s.pane.UpdateConversation(func(c *launchspec.Conversation) {
		if agent.IsUUID(id) && id != c.ID {
			if c.ID != "" {
				c.Saved, c.ForkOf, c.Transcript = false, "", ""
			}
			c.ID = id
		}
		c.PermissionMode = cmp.Or(mode, c.PermissionMode)
	})
}

// locate finds the transcript, which otherwise only a hook names.
func (s *stream) locate() {
	s.pane.UpdateConversation(func(c *launchspec.Conversation) {
		if path := store(c.ConfigDir).find(c.ID, c.Transcript); path != "" {
			c.Saved, c.Transcript = true, path
		}
	})
}
