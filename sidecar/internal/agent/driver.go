package agent

import (
	"context"
	"io"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/chat"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
)

// A Driver follows one running agent, and acts on it. Only Controls is required.
type Driver struct {
	Controls

	// Commands is zero for an agent that has none.
	Commands Commands
	// StatusReport takes the payload of a status report (OSC 7501) in the agent's output.
	StatusReport func(payload string)
	// BoxIsEmpty is for an agent that takes no prompt while its input box has a draft, or is hidden.
	BoxIsEmpty func() bool
	// Erase takes the text of a failed prompt out of the input box. It runs straight after Submit.
	Erase func(context.Context, FailedPrompt)
	// BeforeKey is for an agent that misreads a key which comes too soon after text.
	// It returns once the named key would be taken as that key.
	BeforeKey func(ctx context.Context, name string)
	// BeforeInput is called before keys of the person's, or of "berth send", go to the agent. It may block.
	BeforeInput func(keys []byte)
	// ReadDraft returns the person's draft. It may spoil the input box, since the agent is ended next.
	ReadDraft func(context.Context, *console.Console) (wire.Draft, error)
	// WriteDraft returns once the agent takes keys, and has the draft if there is one.
	WriteDraft func(context.Context, *console.Console, wire.Draft) error

	// AwaitAccepted is for a driver that calls [Pane.BeginTurn] only after Submit has returned, so that
	// the person's Esc need not wait for a sign-in. It waits for that call, and returns its refusal.
	AwaitAccepted func() error
	// LogLine takes a line of the agent's standard error, and reports whether it could explain a crash.
	LogLine func(line string) (worthKeeping bool)
}

// Controls is what every driver can do.
type Controls interface {
	// Hook takes what the agent gave to one of berth's hooks, and returns the hook's output.
	Hook(ctx context.Context, payload []byte) ([]byte, error)
	// Exited is called once the agent's processes are gone.
	Exited()

	// PreparePrompt returns the text as Submit would deliver it, or the reason why it cannot.
	PreparePrompt(text string) (Prompt, error)
	// Submit gives an idle agent a prompt, and returns once the agent has taken it. It gives up
	// soon after ctx ends, and [Pane.BeginTurn] then refuses the prompt if it still arrives.
	Submit(ctx context.Context, text string) error
	// Question returns what a blocked agent asks right now, without waiting. It has no options while the
	// question is still being drawn. Moving the pointer or resizing the terminal does not change it.
	Question() question.Question
	// Answer gives the agent a reply that has been checked against asked. If the agent
	// asks something else by now, it returns [question.ErrChanged] and presses no key.
	Answer(ctx context.Context, asked question.Question, reply question.Reply) error
	// Interrupt tells a working or blocked agent to end its turn.
	Interrupt(ctx context.Context) error
}

// A FailedPrompt is a prompt whose text may still be in the input box.
type FailedPrompt struct {
	Text string
	// Submitted is set if the agent has been sent the key that submits it.
	Submitted bool
	// CtrlC is set if the person has pressed that key meanwhile.
	CtrlC bool
}

// A TerminalLaunch is a launch in the terminal lane that is about to start. Its files have been written.
type TerminalLaunch struct {
	launchspec.Plan
	// Life ends once the program has exited, before the driver's Exited is called.
	Life    context.Context
	Runtime launchspec.Runtime
	// Launch is the rendered spec. The driver may still change its Argv, Env and Prompt.
	Launch   *launchspec.Launch
	Pane     Pane
	Late     LateTurns
	Terminal Terminal
	// TurnLists is the folder in which berth keeps lists of turns, for agents whose transcripts it cannot
	// read. A list that is a conversation's Transcript is removed with the conversation's last pane.
	TurnLists string
}

// A ChatLaunch is an agent that has started in the chat lane.
type ChatLaunch struct {
	Launch launchspec.Launch
	Pane   Pane
	Pipes
}

// An ACPLaunch is an agent that has started in the ACP lane, and has no session yet.
type ACPLaunch struct {
	launchspec.Plan
	Session launchspec.Session
	// Environ is the launcher's environment.
	Environ launchspec.Environ
	// Cautious is set if the agent's own first permission mode may be too wide: after a move from
	// a lane that did not report its mode, and where an untrusted project may have chosen it.
	Cautious bool
	// Move is set if the launch is part of an undo, a redo, a fork or a handoff.
	Move bool
	Pane ACPPane
	Pipes
	// TurnLists is as in [TerminalLaunch].
	TurnLists string
}

// Pipes is an agent's standard input and output, and the view that shows its conversation.
type Pipes struct {
	View   *chat.View
	Stdin  io.Writer
	Stdout io.Reader
}
