package prompt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/lifecycle"
	"github.com/berth/berth/sidecar/internal/status"
	"github.com/berth/berth/sidecar/internal/turn"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A fakeAgent works on each prompt until the test finishes the turn.
type fakeAgent struct {
	agent.Controls
	*Agent
	got []string
}

func (f *fakeAgent) PreparePrompt(text string) (agent.Prompt, error) {
	return agent.Prompt{Text: text}, nil
}

func (f *fakeAgent) Submit(ctx context.Context, text string) error {
	if err := f.BeginTurn(ctx, text); err != nil {
		return err
	}
	f.got = append(f.got, text)
	f.Turns.SetState(wire.Working, agent.Blocked{})
	return nil
}

func (f *fakeAgent) finish(answer string) {
	_, done := f.Turns.End(wire.Turn{Outcome: wire.Done, Answer: answer})
	done()
	f.Turns.SetState(wire.Idle, agent.Blocked{})
}

func withQueue(t *testing.T, test func(*testing.T, *Queue, *fakeAgent)) {
	synctest.Test(t, func(t *testing.T) {
		owner := status.New()
		_, _ = owner.Fire(lifecycle.Start)
		f := &fakeAgent{Agent: &Agent{
			PaneLife: t.Context(), Life: t.Context(), Console: console.New(nil, wire.Size{}), Status: owner,
			Turns:      owner.BeginLaunch(launchspec.Conversation{}, wire.LastTurn{}, ""),
			AwaitTools: func(context.Context) {}, Notice: func() agent.Notice { return agent.Notice{} },
		}}
		f.Driver = &agent.Driver{Controls: f}
		f.Turns.SetState(wire.Idle, agent.Blocked{})
		test(t, NewQueue("p1", owner, func(context.Context) (*Agent, error) { return f.Agent, nil }), f)
	})
}

func TestPromptsGoOneAtATimeAndInOrder(t *testing.T) {
	withQueue(t, func(t *testing.T, q *Queue, f *fakeAgent) {
		texts := []string{"one", "two", "three"}
		for _, text := range texts {
			go func() { _ = q.Deliver(t.Context(), text) }()
			synctest.Wait()
		}
		q.IfEmpty(func() { t.Error("the queue counts as empty while prompts wait") })
		for i := range texts {
			if !slices.Equal(f.got, texts[:i+1]) {
				t.Fatalf("in turn %d the agent has had %q", i, f.got)
			}
			f.finish("")
			synctest.Wait()
		}
	})
}

func TestARepeatedCallSendsNothingTwice(t *testing.T) {
	withQueue(t, func(t *testing.T, q *Queue, f *fakeAgent) {
		began := time.Now()
		first, _ := q.Prompt(t.Context(), wire.Prompt{ID: "a", Text: "one", Wait: true, Timeout: time.Second})
		f.finish("yes")
		again := wire.Prompt{ID: "a", Wait: true, Again: &wire.Again{Text: "one", Began: began}}
		second, err := q.Prompt(t.Context(), again)
		if !first.TimedOut || !first.Delivered || err != nil || second.Turn.Answer != "yes" || len(f.got) != 1 {
			t.Errorf("the calls gave %+v, then %+v and %v; the agent had %q", first, second, err, f.got)
		}
		again.Again.Began = began.Add(-time.Millisecond) // A call begins before it arrives.
		for i := range maxRequests {
			_, _ = q.find(wire.Prompt{ID: fmt.Sprint(i)})
		}
		if _, err := q.Prompt(t.Context(), again); !errors.Is(err, errForgotten) {
			t.Errorf("repeating a prompt that has been forgotten: %v", err)
		}
	})
}

func TestAPromptThatTimesOutInAHookNeverArrives(t *testing.T) {
	withQueue(t, func(t *testing.T, q *Queue, f *fakeAgent) {
		var events []turn.Event
		f.Hooks = turn.Hooks{{
			Admit:   func(ctx context.Context) error { <-ctx.Done(); return nil },
			Observe: func(event turn.Event) { events = append(events, event) },
		}}
		result, err := q.Prompt(t.Context(), wire.Prompt{Text: "one", Timeout: time.Second})
		cancelled := slices.Equal(events, []turn.Event{turn.Cancelled{}})
		if err != nil || !result.TimedOut || result.Delivered || len(f.got) > 0 || !cancelled {
			t.Errorf("got %+v and %v; the agent had %q, and the hook %v", result, err, f.got, events)
		}
	})
}

func TestABlockedOrSuspendedAgentGetsNoPrompt(t *testing.T) {
	withQueue(t, func(t *testing.T, q *Queue, f *fakeAgent) {
		f.Turns.SetState(wire.Blocked, agent.Blocked{Text: "may I?"})
		blocked := q.Deliver(t.Context(), "one")
		f.Status.SetSuspended(true)
		suspended := q.Deliver(t.Context(), "two")
		if blocked == nil || !errors.Is(suspended, ErrSuspended) || len(f.got) > 0 {
			t.Errorf("got %v and %v; the agent had %q", blocked, suspended, f.got)
		}
	})
}
