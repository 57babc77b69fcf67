package asking

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/lifecycle"
	"github.com/berth/berth/sidecar/internal/status"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
)

// A fake is an agent in a turn, which asks its questions in order without leaving the state Blocked.
type fake struct {
	agent.Controls
	turns *status.Turns
	// afterwards is its state once it has no question left.
	afterwards wire.State

	mu   sync.Mutex
	open []question.Question
	did  []string
}

func (f *fake) Question() question.Question {
	f.mu.Lock()
	defer f.mu.Unlock()
	return append(slices.Clip(f.open), question.Question{})[0]
}

func (f *fake) Answer(_ context.Context, asked question.Question, reply question.Reply) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.open = f.open[1:]
	f.did = append(f.did, fmt.Sprintf("%s{%v %v %s}", asked.Key, reply.Picks, reply.Deny, reply.Text))
	if len(f.open) == 0 {
		f.turns.SetState(f.afterwards, agent.Blocked{})
	}
	return nil
}

func (f *fake) Interrupt(context.Context) error {
	time.Sleep(time.Millisecond)
	f.did = append(f.did, "interrupt")
	f.turns.SetState(wire.Idle, agent.Blocked{})
	return nil
}

func mayI(key string) question.Question {
	return question.Question{
		Key: key, Type: question.Permission, Text: "May I?",
		Options: []question.Option{{Label: "Yes", Kind: question.Once}},
	}
}

func blockedOn(t *testing.T, open ...question.Question) (*Agent, *fake) {
	owner := status.New()
	for _, event := range []lifecycle.Event{lifecycle.Start, lifecycle.Spawned} {
		if _, err := owner.Fire(event); err != nil {
			t.Fatal(err)
		}
	}
	turns := owner.BeginLaunch(launchspec.Conversation{}, wire.LastTurn{}, "")
	f := &fake{turns: turns, open: open, afterwards: wire.Idle}
	f.turns.SetState(wire.Working, agent.Blocked{})
	f.turns.SetState(wire.Blocked, agent.Blocked{Text: "May I?"})
	return &Agent{
		Life: t.Context(), Status: owner, Controls: f, Typing: func(press func() error) error { return press() },
		PromptAfter: func(_ context.Context, first func() error, text string) error {
			err := first()
			f.did = append(f.did, "prompt "+text)
			return err
		},
	}, f
}

func (f *fake) wantDone(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(f.did, want) {
		t.Errorf("the agent got %q, want %q", f.did, want)
	}
}

func TestAnIDIsGoodForOneAnswerToItsOwnQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, f := blockedOn(t, mayI("a"), mayI("b"), mayI("a"))
		first, _ := a.Question(t.Context())
		answer := question.Answer{ID: first.ID, Allow: true}
		if err := a.Answer(t.Context(), answer); err != nil || a.Status.Current().Asked != 2 {
			t.Fatalf("the first answer: %v, at question %d", err, a.Status.Current().Asked)
		}
		for range 2 {
			if err := a.Answer(t.Context(), answer); !errors.Is(err, question.ErrChanged) {
				t.Errorf("the same answer again: %v", err)
			}
			_ = a.Answer(t.Context(), question.Answer{})
		}
		f.wantDone(t, "a{[0] false }", "b{[] true }", "a{[] true }")
	})
}

func TestOfTwoAnswersAtOnceOnlyOneIsGiven(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, f := blockedOn(t, mayI("a"), mayI("b"))
		results := make(chan error)
		for range 2 {
			go func() { results <- a.Answer(t.Context(), question.Answer{Allow: true}) }()
		}
		if err := errors.Join(<-results, <-results); !errors.Is(err, question.ErrChanged) {
			t.Errorf("the answers: %v", err)
		}
		f.wantDone(t, "a{[0] false }")
	})
}

func TestAQuestionIsReadOnceItIsDrawn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, f := blockedOn(t)
		time.AfterFunc(time.Second, func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			f.open = append(f.open, mayI("a"))
		})
		if asked, err := a.Question(t.Context()); err != nil || !asked.CanAllow() {
			t.Errorf("got %+v, %v", asked, err)
		}
	})
}

func TestAQuestionThatCannotBeReadCanStillBeDenied(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, f := blockedOn(t, question.Question{})
		if asked, _ := a.Question(t.Context()); asked.Text != "May I?" || asked.Options == nil {
			t.Errorf("got %+v", asked)
		}
		if err := a.Answer(t.Context(), question.Answer{Allow: true}); !strings.Contains(fmt.Sprint(err), "attach") {
			t.Errorf("allow: %v", err)
		}
		_ = a.Answer(t.Context(), question.Answer{})
		f.wantDone(t, "{[] true }")
	})
}

func TestAReasonReachesTheAgentInTheTurnOrAsTheNextPrompt(t *testing.T) {
	taker := mayI("a")
	taker.TakesReason = true
	for name, test := range map[string]struct {
		asked      question.Question
		afterwards wire.State
		want       []string
	}{
		"in the turn":            {taker, wire.Working, []string{"a{[] true why}"}},
		"after the turn":         {mayI("a"), wire.Idle, []string{"a{[] true }", "prompt why"}},
		"of a turn that goes on": {mayI("a"), wire.Working, []string{"a{[] true }", "interrupt", "prompt why"}},
	} {
		synctest.Test(t, func(t *testing.T) {
			a, f := blockedOn(t, test.asked)
			f.afterwards = test.afterwards
			err := a.Answer(t.Context(), question.Answer{Picks: []string{"deny"}, Message: "why"})
			if err != nil || a.Status.Current().ReasonPending {
				t.Errorf("%s: %v, and the status is %+v", name, err, a.Status.Current())
			}
			f.wantDone(t, test.want...)
		})
	}
}
