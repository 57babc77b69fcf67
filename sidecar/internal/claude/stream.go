package claude

import (
	"context"
	"errors"
	"os"
	"sync"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/chat"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A stream drives Claude over stream-json. All that it reports comes from
// Claude's output, so it needs no hook to fire.
type stream struct {
	*hookTracker
	view *chat.View
	menu *agent.Menu
	// drained is closed once all of Claude's output has been acted on.
	drained chan struct{}

	mu     sync.Mutex
	outbox outbox
	// replies has the control requests that are waited for, by id.
	replies  map[string]chan<- reply
	settings streamSettings
	// initialize is the id of the request whose reply makes Claude ready.
	initialize   string
	ready, ended bool
	// turn is nil between turns.
	turn *streamTurn
	// A subagent in the background may make a request between turns.
	requests agent.Requests
	// streamed is the id of the last message whose text came in pieces.
	streamed string
	// retrying is set from the news of a retry until the next message.
	retrying bool
}

// A streamTurn is a turn that has not ended.
type streamTurn struct {
	// notCompacted is set once a compaction has failed. Claude still calls /compact a success.
	notCompacted bool
	// waiting is the id of our prompt, until Claude says that it has started on it.
	waiting string
	// stopping is set once the turn has been told to end.
	stopping bool
	// refusal is why a hook refused the prompt. Claude reports such a turn as a success.
	refusal string
}

var errStreamEnded = errors.New("the agent has exited")

// driveChat is [agent.Agent.Chat]. The driver shows the conversation in
// the view, including the prompts that it submits.
func driveChat(run agent.ChatLaunch) *agent.Driver {
	s, launch := &stream{view: run.View, drained: make(chan struct{}), outbox: outbox{to: run.Stdin}}, run.Launch
	s.menu, s.replies = agent.NewMenu(run.View, run.Pane), map[string]chan<- reply{}
	s.hookTracker = newHookTracker(run.Pane, s.submitted)
	s.requests = agent.Requests{View: s.view, Changed: s.publish}
	initialize := request{Subtype: "initialize"}
	if launch.ManagedSettings != "" {
		// Claude refuses to start, and says why, if they do not come.
		content, _ := os.ReadFile(fspath.From(launch.Dir, launch.ManagedSettings))
		decode(content, &initialize.ManagedSettings)
	}
	s.initialize = s.outbox.request(initialize)
	go s.read(run.Stdout)
	runCommand := func(ctx context.Context, text string) error { return s.submit(ctx, text, true) }
	return &agent.Driver{Controls: s, Commands: s.menu.Commands(runCommand)}
}

func (s *stream) Exited() {
	<-s.drained
	s.locate()
}

func (*stream) PreparePrompt(text string) (agent.Prompt, error) {
	return agent.Prompt{Text: text}, agent.CheckText(text, agent.LongestPipedPrompt)
}

func (s *stream) Submit(ctx context.Context, text string) error { return s.submit(ctx, text, false) }

func (s *stream) submit(ctx context.Context, text string, isCommand bool) error {
	// With hooks on, it is the prompt's hook that begins the turn.
	if !s.firing() {
		if err := s.pane.BeginTurn(ctx, text); err != nil {
			return err
		}
	}
	written, err := s.post(text, isCommand)
	if err != nil {
		return err
	}
	select {
	case err := <-written:
		return err
	case <-s.drained:
		return errStreamEnded
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *stream) post(text string, isCommand bool) (written <-chan error, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		return nil, errStreamEnded
	}
	// If Claude has just begun a turn of its own, the two count as one.
	s.turn = &streamTurn{waiting: newID()}
	s.view.Prompt(text)
	s.publish()
	return s.outbox.prompt(s.turn.waiting, text, isCommand), nil
}

func (s *stream) submitted(_ string, refusal error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	// An interrupt aborts the sign-in, which is then not a failure.
	if refusal != nil && s.turn != nil && !s.turn.stopping {
		s.turn.refusal = refusal.Error()
	}
	return refusal
}

func (s *stream) Interrupt(context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stop()
	return nil
}

// stop ends the turn, and denies every question: one from the background would
// outlive the turn.
func (s *stream) stop() {
	if s.turn != nil {
		s.turn.stopping = true
		s.outbox.request(request{Subtype: "interrupt"})
	}
	s.requests.Dismiss()
}

// publish reports the state, to the view first: whoever waits for the state
// may read the screen next.
func (s *stream) publish() {
	s.view.Busy(s.turn != nil)
	switch {
	case s.ended:
	case s.requests.Any():
		s.pane.Block(s.requests.Blocked())
	case s.turn != nil:
		s.pane.SetState(wire.Working)
	case s.ready:
		s.pane.SetState(wire.Idle)
	}
}
