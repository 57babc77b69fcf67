package claude

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/question"
)

// asks prints a control request with those members.
func (r *streamRig) asks(id, members string) {
	r.prints(`{"type":"control_request","request_id":"` + id + `","request":{` + members + `}}`)
}

// answers gives the open question a person's answer.
func (r *streamRig) answers(message string, picks ...string) error {
	reply, err := r.Question().Resolve(question.Answer{Picks: picks, Message: message})
	r.must(err)
	return r.Answer(r.t.Context(), r.Question(), reply)
}

// decided checks the one frame since the last call of sent.
func (r *streamRig) decided(want string) {
	r.t.Helper()
	var got []string
	for _, f := range r.sent() {
		decision, _ := json.Marshal(f.Response.Decision)
		got = append(got, string(decision))
	}
	if !slices.Equal(got, []string{want}) {
		r.t.Fatalf("the CLI got %s, want %s", got, want)
	}
}

func TestStreamSavesOnlyWhatTheLabelSays(t *testing.T) {
	const (
		rule = `{"type":"addRules","behavior":"allow","rules":[{"toolName":"Bash","ruleContent":"ls *"}],` +
			`"destination":"localSettings"}`
		folder = `{"type":"addDirectories","directories":["/x"],"destination":"session"}`
		edits  = `{"type":"setMode","mode":"acceptEdits","destination":"session"}`
		bypass = `{"type":"setMode","mode":"bypassPermissions","destination":"session"}`
		odd    = `{"type":"removeRules","behavior":"deny","destination":"userSettings"}`
		asks   = `"subtype":"can_use_tool","tool_name":"Bash","input":{},"permission_suggestions":[%s]`
	)
	for _, c := range []struct{ suggested, saved, label string }{
		{rule + "," + edits + "," + odd, rule,
			"allow Bash(ls *) from now on (saved in the project's .claude/settings.local.json)"},
		{edits + "," + folder, edits + "," + folder,
			"accept all edits for this session, and allow access to /x for this session"},
	} {
		withTurn(t, func(r *streamRig) {
			r.asks("1", fmt.Sprintf(asks, c.suggested))
			want := []string{"Yes", "Yes, and " + c.label, "No"}
			if got := r.Question().Labels(); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
			r.must(r.answers("", "always"))
			r.decided(`{"behavior":"allow","updatedPermissions":[` + c.saved + `]}`)
			r.asks("2", fmt.Sprintf(asks, c.suggested))
			r.must(r.answers("", "allow"))
			r.decided(`{"behavior":"allow"}`)
		})
	}
	for _, members := range []string{
		fmt.Sprintf(asks, bypass), fmt.Sprintf(asks, rule) + `,"suppress_always_allow_rule":true`,
	} {
		withTurn(t, func(r *streamRig) {
			r.asks("1", members)
			if got := r.Question().Labels(); !slices.Equal(got, []string{"Yes", "No"}) {
				t.Errorf("%s has the options %q", members, got)
			}
		})
	}
}

func TestStreamKeepsOtherQuestionsOpenAfterAReason(t *testing.T) {
	withTurn(t, func(r *streamRig) {
		r.prints(askLine("1", "touch x"), askLine("2", "touch x"))
		first := r.Question()
		r.must(r.answers("later", "deny"))
		r.controlled("success 1 deny")
		if err := r.Answer(t.Context(), first, question.Reply{Picks: []int{0}}); !errors.Is(err, question.ErrChanged) {
			t.Errorf("an answer to the first of two equal questions got %v", err)
		}
		r.must(r.answers("", "No"))
		r.controlled("interrupt", "success 2 deny")
	})
}

func TestStreamAsksAServersQuestions(t *testing.T) {
	const asks = `"subtype":"elicitation","mcp_server_name":"notes","message":"Sure?","requested_schema":`
	withTurn(t, func(r *streamRig) {
		r.asks("1", asks+`{"properties":{}}`)
		r.must(r.answers("", "allow"))
		r.decided(`{"action":"accept","content":{}}`)

		r.asks("2", asks+`{"properties":{"n":{"type":"integer"}}}`)
		if r.answers("many") == nil {
			t.Error("a word was taken for a number")
		}
		r.must(r.answers("3"))
		r.decided(`{"action":"accept","content":{"n":3}}`)

		r.asks("3", asks+`{"properties":{"n":{"type":"object"}},"required":["n"]}`)
		r.decided(`{"action":"cancel"}`)

		r.asks("4", asks+`{}`)
		r.must(r.answers("", "deny"))
		r.controlled("interrupt", "success 4 decline")
	})
}

func TestAnEditIsShownInItsFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	if err := os.WriteFile(path, []byte("x\r\nkept\r\nx\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for edit, want := range map[string]string{
		`"old_string":"x","new_string":"y"`:                    "-x\n+y\n kept\n x\n",
		`"old_string":"x","new_string":"y","replace_all":true`: "-x\n+y\n kept\n-x\n+y\n",
		`"old_string":"“x”\n","new_string":"y\n"`:              "-“x”\n+y\n",
	} {
		diff := questionOfCall("Edit", fmt.Appendf(nil, `{"file_path":%q,%s}`, path, edit)).Diff
		if !strings.HasSuffix(diff, "@@\n"+want) {
			t.Errorf("%s gives\n%s", edit, diff)
		}
	}
}
