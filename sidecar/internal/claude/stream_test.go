package claude

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/question"
)

func TestStreamIsIdleOnceGreeted(t *testing.T) {
	withStream(t, func(r *streamRig) {
		r.prints(`{"type":"system","subtype":"hook_started"}`,
			`{"type":"control_response","response":{"request_id":"other"}}`)
		r.reported()
		r.greet()
		r.reported("idle")
		if mode := r.conversation.PermissionMode; mode != "plan" {
			t.Errorf("the mode is %q, want plan", mode)
		}
	})
}

func TestStreamDeliversTextExactly(t *testing.T) {
	withStream(t, func(r *streamRig) {
		r.greet()
		for text, verbatim := range map[string]bool{"\ta <b>\x1b\r\n\n": false, "!ls": false, "exit": false,
			"/clear": true} {
			deliverable, err := r.PreparePrompt(text)
			r.must(errors.Join(err, r.Submit(r.t.Context(), deliverable.Text)))
			if f := r.sent()[0]; f.Message.Content != text || f.Verbatim != verbatim {
				t.Errorf("%q went as %+v", text, f)
			}
			r.prints(initLine, doneLine)
		}
		for _, text := range []string{"", " \n\uFEFF", "a\xff"} {
			if _, err := r.PreparePrompt(text); err == nil {
				t.Errorf("%q is taken for deliverable", text)
			}
		}
	})
}

func TestStreamOutcomes(t *testing.T) {
	refused := `{"type":"system","subtype":"informational","prevent_continuation":true,` +
		`"content":"blocked\n\nOriginal prompt: go"}`
	for output, want := range map[string]string{
		doneLine:                  "done(ok)",
		abortedLine:               "interrupted()",
		refused + "\n" + doneLine: "failed(blocked)",
		`{"type":"result","subtype":"success","is_error":true,"result":"API Error"}`:          "failed(API Error)",
		`{"type":"result","subtype":"error_max_turns","is_error":true,"errors":["too many"]}`: "failed(too many)",
	} {
		withTurn(t, func(r *streamRig) {
			r.prints(output)
			r.reported(want, "idle")
			if saved := r.conversation.Saved; saved != (output == doneLine) {
				t.Errorf("after %s, Saved is %v", want, saved)
			}
		})
	}
}

func TestStreamQuestionsAreAskedInOrder(t *testing.T) {
	withTurn(t, func(r *streamRig) {
		r.prints(askLine("1", "touch x"), askLine("2", "touch x"), askLine("3", "c"), askLine("4", "d"),
			askLine("5", "e"), askLine("6", "f"))
		r.reported("blocked approve Bash: touch x")

		r.must(r.Answer(r.t.Context(), r.Question(), question.Reply{Picks: []int{0}}))
		r.controlled("success 1 allow")
		r.reported("working", "blocked approve Bash: touch x")

		r.prints(`{"type":"control_cancel_request","request_id":"3"}`)
		r.reported()
		r.prints(`{"type":"control_cancel_request","request_id":"2"}`,
			`{"type":"control_cancel_request","request_id":"4"}`)
		r.reported("working", "blocked approve Bash: d", "working", "blocked approve Bash: e")

		r.must(r.Answer(r.t.Context(), r.Question(), question.Reply{Deny: true}))
		r.controlled("interrupt", "success 5 deny", "success 6 deny")
		r.prints(abortedLine)
		r.reported("working", "interrupted()", "idle")
		if r.Answer(r.t.Context(), r.Question(), question.Reply{Picks: []int{0}}) == nil {
			t.Error("an answer to no question succeeded")
		}
	})
}

func TestStreamQuestionFromTheBackgroundOutlivesTheTurn(t *testing.T) {
	withTurn(t, func(r *streamRig) {
		r.prints(`{"type":"control_request","request_id":"1","request":{"subtype":"can_use_tool","tool_name":"T",`+
			`"input":{"a":1},"agent_id":"s"}}`, doneLine)
		r.reported(`blocked approve T: {"a":1}`, "done(ok)")
		r.must(r.Interrupt(r.t.Context()))
		r.controlled("success 1 deny")
		r.reported("idle")
	})
}

func TestStreamRepliesToWhatItCannotAsk(t *testing.T) {
	withTurn(t, func(r *streamRig) {
		r.prints(`{"type":"control_request","request_id":"1","request":{"subtype":"later"},"message":"of `+
			`another type"}`,
			`{"type":"control_request","request_id":"2","request":{"subtype":"can_use_tool",`+
				`"tool_name":"AskUserQuestion"}}`)
		r.controlled("error 1", "success 2 deny")
		r.reported()
	})
}

func TestStreamRepeatsAnEarlyInterrupt(t *testing.T) {
	withStream(t, func(r *streamRig) {
		r.greet()
		r.must(errors.Join(r.Submit(r.t.Context(), "go"), r.Interrupt(r.t.Context())))
		r.sent()
		r.prints(initLine)
		r.controlled("interrupt")
	})
}

func TestStreamTurnsOfClaudesOwn(t *testing.T) {
	const ownDone = `{"type":"result","subtype":"success","result":"own","origin":{"kind":"task-notification"}}`
	withStream(t, func(r *streamRig) {
		r.greet()
		r.prints(initLine, ownDone)
		r.reported("idle", "working", "done(own)", "idle")

		r.must(r.Submit(r.t.Context(), "waits for it"))
		r.prints(initLine, ownDone, initLine, doneLine)
		r.reported("working", "done(ok)", "idle")

		r.must(r.Submit(r.t.Context(), "joins it"))
		r.prints(initLine, `{"type":"command_lifecycle","state":"started","command_uuid":"`+r.sent()[1].Prompt+`"}`,
			ownDone)
		r.reported("working", "done(own)", "idle")
	})
}

func TestStreamFollowsTheConversationWithoutHooks(t *testing.T) {
	withStream(t, func(r *streamRig) {
		dir := r.conversation.ConfigDir
		r.conversation = launchspec.Conversation{
			ID: newID(), Saved: true, ForkOf: newID(), Transcript: "old", ConfigDir: dir,
		}
		path := filepath.Join(dir, "projects", "p", streamID+".jsonl")
		r.must(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700),
			os.WriteFile(path, []byte(`{"type":"user"}`), 0o600)))
		r.prints(initLine, `{"type":"system","subtype":"status","status":null,"permissionMode":"acceptEdits"}`,
			abortedLine)
		want := launchspec.Conversation{
			ID: streamID, Saved: true, Transcript: path, ConfigDir: dir, Mode: launchspec.Mode{
				PermissionMode: "acceptEdits",
			},
		}
		if r.conversation != want {
			t.Errorf("got %+v, want %+v", r.conversation, want)
		}
	})
}

func TestStreamHonoursThePanesRefusal(t *testing.T) {
	withTurn(t, func(r *streamRig) {
		r.refusal = errors.New("held")
		if err := r.Submit(r.t.Context(), "without hooks"); !errors.Is(err, r.refusal) {
			t.Errorf("got %v, want the refusal", err)
		}
		_, err := r.Hook(r.t.Context(), []byte(`{"hook_event_name":"UserPromptSubmit","session_id":"`+streamID+`"}`))
		r.must(err)
		r.prints(doneLine)
		r.reported("failed(held)", "idle")
	})
}

func TestStreamExitEndsTheTurn(t *testing.T) {
	withTurn(t, func(r *streamRig) {
		r.prints(askLine("1", "x"))
		r.exit()
		r.reported("blocked approve Bash: x", "cut(the agent exited in the middle of its turn)")
		if err := r.Submit(r.t.Context(), "more"); !errors.Is(err, errStreamEnded) {
			t.Errorf("got %v, want %v", err, errStreamEnded)
		}
	})
}

func TestStreamDrivesTheView(t *testing.T) {
	withTurn(t, func(r *streamRig) {
		r.prints(
			`{"type":"stream_event","event":{"type":"message_start","message":{"id":"m1"}}}`,
			`{"type":"stream_event","event":{"type":"content_block_delta","delta":{"thinking":"hidden"}}}`,
			`{"type":"stream_event","event":{"type":"content_block_delta","delta":{"text":"Streamed."}}}`,
			`{"type":"assistant","message":{"id":"m1","content":[{"type":"text","text":"Streamed."}]}}`,
			`{"type":"assistant","message":{"id":"m2","content":[{"type":"text","text":"Whole."},{"type":"tool_use",`+
				`"name":"Agent","input":{"description":"look"}}]}}`,
			`{"type":"assistant","parent_tool_use_id":"c","message":{"id":"m3","content":[{"type":"text",`+
				`"text":"hidden"}]}}`,
			`{"type":"user","message":{"content":[{"type":"tool_result","content":"hidden"},{"type":"tool_result",`+
				`"is_error":true,"content":"Exit code 1\nno"}]}}`,
			`not a frame`,
			`{"type":"assistant","is_api_error_message":true,"message":{"id":"m4","content":[{"type":"text",`+
				`"text":"API Error"}]}}`,
			`{"type":"result","is_error":true,"result":"API Error"}`,
		)
		r.shows("> go", "", "Streamed.", "Whole.", "", "• Agent look", "! Exit code 1 no", "! not a frame",
			"! API Error", "", "mode default", ">")
	})
}
