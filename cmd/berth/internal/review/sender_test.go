package review

import (
	"context"
	"errors"
	"testing"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// A fakeAgent takes a prompt or not, whatever its call returns.
type fakeAgent struct {
	takes            bool
	callErr, lookErr error
	during           func()
	got              map[string]bool
}

func (a *fakeAgent) PromptNoted(_ context.Context, _ string, noted api.NotedPrompt) (api.Prompted, error) {
	if a.takes {
		a.got[noted.ID] = true
	}
	if a.during != nil {
		a.during()
	}
	return api.Prompted{}, a.callErr
}

func (a *fakeAgent) Delivered(_ context.Context, _ string, _ api.Origin, noted api.NotedPrompt) (bool, error) {
	return a.got[noted.ID] && a.lookErr == nil, a.lookErr
}

func withComment(t *testing.T, a *fakeAgent) harness {
	h := newHarness(t, cartPatch)
	a.got, h.sender.agent = map[string]bool{}, a
	h.keys("jjcfirst\n")
	return h
}

func TestTheAgentGetsCommentsExactlyOnce(t *testing.T) {
	lost := errors.New("lost")
	for name, c := range map[string]struct {
		fakeAgent
		kept []string
	}{
		"delivered":                {fakeAgent{takes: true}, nil},
		"refused":                  {fakeAgent{callErr: lost}, []string{"first"}},
		"the answer lost":          {fakeAgent{takes: true, callErr: lost}, nil},
		"unknown, but delivered":   {fakeAgent{takes: true, callErr: lost, lookErr: lost}, []string{"first"}},
		"unknown, and not arrived": {fakeAgent{callErr: lost, lookErr: lost}, []string{"first"}},
	} {
		t.Run(name, func(t *testing.T) {
			a := &c.fakeAgent
			h := withComment(t, a)
			if _, err := h.sender.send(t.Context(), ""); (err != nil) != (c.kept != nil) {
				t.Errorf("the send: %v", err)
			}
			h.hasStored(c.kept...)
			*a = fakeAgent{takes: true, got: a.got}
			if _, err := h.sender.send(t.Context(), ""); err != nil || len(a.got) != 1 {
				t.Errorf("after a second send, the agent has %d prompts: %v", len(a.got), err)
			}
			h.hasStored()
		})
	}
}

func TestACommentWrittenDuringASendStays(t *testing.T) {
	a := &fakeAgent{takes: true}
	h := withComment(t, a)
	a.during = func() {
		h.refreshNotes()
		h.keys("csecond\n")
		if _, err := h.sender.send(t.Context(), ""); err == nil {
			t.Error("a second send began")
		}
	}
	if sent, err := h.sender.send(t.Context(), ""); sent != 1 || err != nil {
		t.Errorf("sent %d: %v", sent, err)
	}
	h.hasStored("second")
}

func TestASendWaitsForTheAgentAndForTheTypist(t *testing.T) {
	h := withComment(t, &fakeAgent{})
	sendsIn := func(state sidecar.State) bool { return h.follow(api.Pane{ID: "p1", State: state}) != nil }
	sendsIn(sidecar.Working)
	h.keys("sy")
	if sendsIn(sidecar.Working) || sendsIn(sidecar.Blocked) {
		t.Fatal("it was sent to a busy agent")
	}
	h.keys("\x1b")
	if sendsIn(sidecar.Idle) {
		t.Fatal("it was sent after Esc")
	}
	sendsIn(sidecar.Working)
	h.keys("syjchalf")
	if sendsIn(sidecar.Idle) {
		t.Fatal("it was sent with half a comment")
	}
	h.keys("\n")
	h.shows("Sending the comments")
}
