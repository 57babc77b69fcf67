package agent

import (
	"context"
	"fmt"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/toolcall"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A Pane is what a driver reports to.
type Pane interface {
	// SetState reports any state but Blocked, which Block reports.
	SetState(state wire.State)
	Block(Blocked)
	// Retrying says why the agent is waiting to ask the model again. With "" it says that the wait is over.
	Retrying(message string)
	// LostMode says that the agent runs without the permission mode that it had. If the launch is
	// part of a move, the pane ends the agent and the move is rolled back. It reports whether it did that.
	LostMode(reason string) (ended bool)
	// Fail ends an agent that is of no use, and tells the person why.
	Fail(reason string)
	// CannotFollow says why the state of a running agent will stay Starting. Any later state takes that back.
	CannotFollow(reason string)

	// UpdateConversation changes what is known of the agent's conversation.
	UpdateConversation(change func(*launchspec.Conversation))
	// Claim makes sure that no other pane runs a conversation that the agent has
	// switched to. After an error the pane keeps the conversation that it had.
	Claim(conversation string) error
	// ResumedID returns the id of the saved conversation that berth launched the agent
	// on. It is "" for a new one, and for one that the person's arguments choose.
	ResumedID() string
	// HistoryLoaded says that the agent holds the history that it was launched with.
	HistoryLoaded()
	// SetFolder names the folder that the agent works in, which need not be that of its shell.
	SetFolder(dir string)
	// NotePaths takes paths that a tool call has named, for an agent without [Transcript.NamedPaths].
	NotePaths(paths []string)

	// AwaitTools returns once the agent has loaded its tools, if it has any.
	AwaitTools(ctx context.Context)
	// ServersRejected says that the agent has neither berth's tools nor its services.
	ServersRejected()
	// Submitting is called by Submit before the key that submits. After an error, that key must not be
	// pressed. Without hooks BeginTurn will not follow, so from then on the prompt counts as sent.
	Submitting(hooked bool) error
	// BeginTurn is called before the model sees a prompt, and may take its
	// time. An error is the reason for which the prompt must be refused.
	BeginTurn(ctx context.Context, prompt string) error
	// Notice returns what there is to say about the prompt that BeginTurn has just let pass.
	Notice() Notice
	// SetTurnID names the turn that the agent is working on. With begun unset the agent
	// has only taken the prompt, which may have to wait for the one before.
	SetTurnID(id string, begun bool)
	Tools
	// EndTurn is called before the state goes back to idle.
	EndTurn(wire.Turn)
}

// LateTurns is for a program that does not wait for berth as it begins a turn.
type LateTurns interface {
	// TakeBaseline records the working folder between two turns.
	TakeBaseline()
	// SetLateTurnID is [Pane.SetTurnID] for a turn that may have changed files already.
	SetLateTurnID(id string, late toolcall.Late)
}

// An ACPPane is also told what only shows once an ACP agent runs.
type ACPPane interface {
	Pane
	// RevokeServices ends the turn's access to the services before the turn itself ends.
	RevokeServices()
}

// Blocked says in a line what a blocked agent asks. [Controls.Question] has all of it.
type Blocked struct {
	Text string
	// Choice is set if the word "allow" does not answer it.
	Choice bool
	// Limit has the agent's words, if it asks what to do about a usage limit.
	Limit string
}

// A Terminal is the agent's terminal. Nothing else types there during Submit, Answer or Interrupt.
type Terminal interface {
	Type(ctx context.Context, p []byte) error
	// LastKey returns when a key last went to the agent.
	LastKey() time.Time
	// PressCtrlC presses that key. For the given time it drops the person's own Ctrl-C, which the
	// agent would take for a second press.
	PressCtrlC(ctx context.Context, alone time.Duration) error
	Read(look func(*screen.Screen))
	Await(ctx context.Context, holds func(*screen.Screen) bool) error
}

// Tools is told of an agent's tool calls, its subagents' too. They decide which
// changes to the working folder are the agent's.
type Tools interface {
	// BeforeTool returns once the agent may make the call.
	BeforeTool(toolcall.Call)
	// AfterTool says that the call's tool has returned.
	AfterTool(toolcall.End)
	// AfterHooks says when the call ended, including the hooks that follow it. For
	// a call that had no AfterTool, it also stands for that.
	AfterHooks(id string, at time.Time)
	// BeforeStopHooks says that the agent runs the hooks that end a turn.
	BeforeStopHooks()
	// WatchFolder is for an agent that runs tools without waiting for BeforeTool. It is called after
	// [Pane.SetTurnID], and returns once the prompt may be passed to the agent.
	WatchFolder()
}

// NotLoaded is the reason to give to [Pane.Fail] when an agent has started
// without the history that it was launched with.
func NotLoaded(conversation string) string {
	return fmt.Sprintf(`the agent started without the history of conversation %s; `+
		`"berth doctor" tells whether its version is the tested one`, conversation)
}

// ClaimRefused is the reason to give to [Pane.Fail] when the person has picked a
// conversation that [Pane.Claim] refused, and the agent cannot be switched back.
func ClaimRefused(refusal error) string {
	return fmt.Sprintf("%v; this agent was ended, because two would overwrite each other's turns", refusal)
}
