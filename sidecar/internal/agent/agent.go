// Package agent is the interface between a sidecar and what is particular to
// one agent CLI.
package agent

import (
	"context"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/trust"
	"github.com/berth/berth/sidecar/internal/wire"
)

// An Agent knows one CLI's files and habits.
type Agent interface {
	trust.Agent
	// Prepare holds a spec against the agent's files, or refuses the launch. A
	// new conversation comes with a made-up id, which an agent that names its own
	// clears. One that comes from the ACP lane has an id and no transcript's path.
	Prepare(start wire.Start) (Prepared, error)
	// Read reads a conversation, which the agent may be running.
	Read(launchspec.Conversation) (Transcript, error)
	// Discard removes a conversation that [Transcript.Cut] made, and nobody ran.
	Discard(launchspec.Conversation)
	// OwnHooks says where the agent's configuration has hooks of the person's.
	OwnHooks(launchspec.Plan, launchspec.Environ) OwnHooks
	// Tested has the versions of the CLI that berth is tested with.
	Tested() Versions
}

// A Keyed agent reads its provider's key from a variable of the person's choice.
type Keyed interface {
	// Keys has globs for those variables. They pass even if the pane that opens the agent
	// lacks them, so a project's files and a launch's arguments, which agents write, have
	// no say here. The arguments of berth's profile are the person's.
	Keys(environ launchspec.Environ, profileArgs []string) []string
}

// A Configured agent takes MCP servers from files of its own.
type Configured interface {
	// ConfigFiles returns where it looks for them when it runs in dir.
	ConfigFiles(dir string, environ launchspec.Environ) []string
}

// A Salvager is an agent that saves things among its launch's files, for
// [Driver.Exited] to carry home.
type Salvager interface {
	// Salvage does what that has left undone, and says what it cannot. The folder may be any agent's.
	Salvage(filesDir string) error
}

// An Unasking agent asks whether to trust a folder only in its own interface. In the other
// lanes it would run any project's hooks and servers, with its key in their environment.
type Unasking interface {
	// Vetted reports whether the person has told the agent to trust the folder, or it has nothing to load.
	Vetted(launchspec.Spec, launchspec.Environ) bool
}

// A Guarded agent may lose the transcript of a conversation that has no turn yet.
type Guarded interface {
	// Guard is called as the agent's connector opens a conversation, and returns what to call before each prompt.
	Guard(id, dir string, environ launchspec.Environ) func()
}

// A Prover alone can tell whether it still has a conversation, and exits if not. A
// resume waits until it is ready, so that the refusal reaches whoever asked.
type Prover interface{ Proves() }

// Prepared is a launch that is ready to render.
type Prepared struct {
	Spec launchspec.Spec
	// Conversation is the one that the agent will run, as far as is known.
	Conversation launchspec.Conversation
	Warnings     []string
}

// A Transcript is a conversation as it was when it was read.
type Transcript interface {
	Turns() []Turn
	// Answered reports whether the reply to the last prompt has been written.
	Answered() bool
	// Cut makes a new conversation of the first keep turns, and leaves this
	// one as it is.
	Cut(keep int) (launchspec.Conversation, error)
}

// A Limited transcript is one that its agent cannot cut everywhere.
type Limited interface {
	// CanCut reports why there can be no copy with exactly keep turns.
	CanCut(keep int) error
}

// A Turn is a prompt, with all that follows it up to the next.
type Turn struct {
	// IDs is what the driver gave to [Pane.WorkOn] in this turn. The first is
	// the prompt's own, and stays the same in a cut.
	IDs    []string
	Prompt string
	At     time.Time
	// Void is set for a last prompt that got no reply at all, as after Esc.
	Void bool
	// ReturnTo is the folder in which the turn began, if the agent has since gone from
	// there into a worktree. An undo back to this turn takes it out again.
	ReturnTo string
}

// A Driver follows one running agent, and acts on it.
type Driver interface {
	// Reported takes the payload of a status report in the agent's output.
	Reported(payload string)
	// Hook takes what the agent gave one of our hooks, and returns its output.
	Hook(ctx context.Context, payload []byte) ([]byte, error)
	// Exited is called once the agent's processes are gone.
	Exited()

	// Deliverable returns the text as Submit would deliver it, or why it cannot.
	Deliverable(text string) (Prompt, error)
	// Submit gives an idle agent a prompt, and returns once it has taken it. It gives up
	// soon after ctx ends, and [Pane.BeginTurn] then refuses the prompt if it still comes.
	Submit(ctx context.Context, text string) error
	// Answer replies to the permission question of a blocked agent.
	Answer(ctx context.Context, allow bool) error
	// Interrupt tells a working or blocked agent to end its turn.
	Interrupt(ctx context.Context) error
}

// An Eraser is a [Driver] whose Submit may leave its text in an input box when it fails.
type Eraser interface {
	// Erase takes that text out. It runs straight after Submit.
	Erase(context.Context, Leftover)
}

// A Leftover is the text of a prompt that has failed.
type Leftover struct {
	Text string
	// Submitted is set if the agent has been sent a key that submits it, and CtrlC if the person has pressed that.
	Submitted, CtrlC bool
}

// A Pacer is a [Driver] whose agent mistakes a key that comes too soon after text.
type Pacer interface {
	// BeforeKey returns once a named key would be taken as that key.
	BeforeKey(ctx context.Context, name string)
}

// A Question is what a blocked agent asks.
type Question struct {
	Text string
	// Choice is set if [Driver.Answer] cannot allow it.
	Choice bool
}

// A Pane is what a driver reports to.
type Pane interface {
	// SetState reports any state but Blocked, which Block reports.
	SetState(state wire.State)
	Block(Question)
	// Retrying says why the agent waits to ask the model again, or with "" that the wait is over.
	Retrying(message string)
	// LostMode says that the agent runs without the permission mode that it had. It
	// ends the agent of a move, which then goes back, and reports whether it did.
	LostMode(reason string) (ended bool)
	// Converse changes what is known of the agent's conversation.
	Converse(change func(*launchspec.Conversation))
	// Claim makes sure that no other pane runs a conversation that the agent has
	// turned to. After an error the pane keeps the conversation that it had.
	Claim(conversation string) error
	// Resumed returns the id of the saved conversation that berth launched the agent
	// on. It is "" for a new one, and for one that the person's arguments choose.
	Resumed() string
	// Loaded says that the agent holds the history that it was launched with.
	Loaded()
	// Fail ends an agent that is of no use, and tells the person why.
	Fail(reason string)
	// WorkIn names the folder that the agent works in. A shell's own folder is not that.
	WorkIn(dir string)
	// AwaitTools returns once the agent has taken in its tools, if it has any.
	AwaitTools(ctx context.Context)
	// Submitting is called by Submit before the key that submits, which an error forbids.
	// Without hooks BeginTurn will not follow, so from then on the prompt counts as sent.
	Submitting(hooked bool) error
	// BeginTurn is called before the model sees a prompt, and may take its
	// time. An error is the reason for which the prompt must be turned down.
	BeginTurn(ctx context.Context, prompt string) error
	// WorkOn names the prompt that the agent is working on. With begun unset it
	// has only taken the prompt, which may have to wait for the one before.
	WorkOn(id string, begun bool)
	Tools
	// EndTurn is called before the state goes back to idle.
	EndTurn(wire.Turn)
}

// A Terminal is the agent's terminal. Submit, Answer and Interrupt have it to
// themselves.
type Terminal interface {
	Type(ctx context.Context, p []byte) error
	// LastKey returns when a key last went to the agent.
	LastKey() time.Time
	// PressCtrlC presses that key, and for so long drops the person's own, which would be a second.
	PressCtrlC(ctx context.Context, alone time.Duration) error
	Read(look func(*screen.Screen))
	Await(ctx context.Context, holds func(*screen.Screen) bool) error
}
