package sidecar

import (
	"context"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
)

// A Client calls the sidecar that listens on Socket. Each call is a connection
// of its own, which ends with its context.
type Client struct{ Socket string }

// Start hands the sidecar its spec, and returns once the program's process exists.
func (c Client) Start(ctx context.Context, start Start) (Started, error) {
	return wire.OpStart.Call(ctx, c.Socket, start)
}

// Status returns the pane's status now.
func (c Client) Status(ctx context.Context) (Status, error) {
	return wire.OpStatus.Call(ctx, c.Socket, wire.None{})
}

// Watch calls each with every status after the numbered one, until the program
// has exited.
func (c Client) Watch(ctx context.Context, after uint64, each func(Status)) error {
	return wire.OpWatch.Stream(ctx, c.Socket, wire.Watch{After: after}, func(status Status) bool {
		each(status)
		return status.State != Exited
	})
}

// Halt ends an idle agent or an idle shell, and keeps the pane, with its
// terminals attached, for the next [Client.Start]. The agent's draft is kept for
// that, and so are the processes that it started, its tool servers excepted.
func (c Client) Halt(ctx context.Context) (Status, error) {
	return wire.OpHalt.Call(ctx, c.Socket, wire.None{})
}

// Settle returns the pane's status once no start or halt is under way. One that
// a caller asked for before it died has then been made, or never will be.
func (c Client) Settle(ctx context.Context) (Status, error) {
	return wire.OpSettle.Call(ctx, c.Socket, wire.None{})
}

// Stop ends the program and the processes that the pane's programs started, but for
// the daemons that processes outside the pane use.
func (c Client) Stop(ctx context.Context) (Stopped, error) {
	return wire.OpStop.Call(ctx, c.Socket, wire.None{})
}

// Environment returns what the pane was launched from.
func (c Client) Environment(ctx context.Context) (Environment, error) {
	return wire.OpEnviron.Call(ctx, c.Socket, wire.None{})
}

// Switch sends the terminal last typed in, or all of them, to another pane.
func (c Client) Switch(ctx context.Context, paneID string, all bool) error {
	return errorOf(wire.OpSwitch.Call(ctx, c.Socket, wire.Switch{Pane: paneID, All: all}))
}

// Resize sets the size of a pane that no terminal shows.
func (c Client) Resize(ctx context.Context, size Size) error {
	return errorOf(wire.OpResize.Call(ctx, c.Socket, size))
}

// Capture returns the screen as text, after that many lines of history.
func (c Client) Capture(ctx context.Context, capture Capture) (string, error) {
	return wire.OpCapture.Call(ctx, c.Socket, capture)
}

// Screens calls each with the screen and its colours, and again when it has changed,
// ten times a second at most, until each returns false.
func (c Client) Screens(ctx context.Context, each func(string) bool) error {
	return wire.OpScreens.Stream(ctx, c.Socket, wire.None{}, each)
}

// FollowSetUp calls each with the lines that a pane's set-up prints, from the first, until that is over.
func (c Client) FollowSetUp(ctx context.Context, each func(lines []string) bool) error {
	return wire.OpSetUp.Stream(ctx, c.Socket, wire.None{}, each)
}

// Wait waits until the screen matches a regular expression, and returns the match. Without
// one, it waits until the program has written nothing for the time given.
func (c Client) Wait(ctx context.Context, until WaitScreen) (string, error) {
	return wire.OpWait.Call(ctx, c.Socket, until)
}

// Send types into the pane.
func (c Client) Send(ctx context.Context, send Send) error {
	return errorOf(wire.OpSend.Call(ctx, c.Socket, send))
}

// Prompt submits text to the agent once it is idle.
func (c Client) Prompt(ctx context.Context, prompt Prompt) (Prompted, error) {
	if prompt.Command {
		return wire.OpCommand.Call(ctx, c.Socket, prompt)
	}
	return wire.OpPrompt.Call(ctx, c.Socket, prompt)
}

// CheckPrompt refuses a prompt that the agent could never take, or says how it would be changed.
func (c Client) CheckPrompt(ctx context.Context, prompt Prompt) (changes []string, _ error) {
	return wire.OpCheckPrompt.Call(ctx, c.Socket, prompt)
}

// AwaitFree returns once the agent is idle, and neither the person nor another prompt has a use for it.
func (c Client) AwaitFree(ctx context.Context) (Status, error) {
	return wire.OpAwaitFree.Call(ctx, c.Socket, wire.None{})
}

// Expect says whether a queued prompt is to come.
func (c Client) Expect(ctx context.Context, expects bool) (Status, error) {
	return wire.OpExpect.Call(ctx, c.Socket, expects)
}

// Tell gives the model a note beside its next prompt.
func (c Client) Tell(ctx context.Context, note string) error {
	return errorOf(wire.OpTell.Call(ctx, c.Socket, note))
}

// AlertStyleOf returns how the terminal of a command with that environment shows a desktop notification.
func AlertStyleOf(environ launchspec.Environ) wire.AlertStyle { return wire.AlertStyleOf(environ) }

// Alert has an attached terminal show a desktop notification. It reports false if the pane has no terminal for that.
func (c Client) Alert(ctx context.Context, alert Alert) (bool, error) {
	return wire.OpAlert.Call(ctx, c.Socket, alert)
}

// Question returns what the agent asks.
func (c Client) Question(ctx context.Context) (question.Question, error) {
	return wire.OpQuestion.Call(ctx, c.Socket, wire.None{})
}

// Answer replies to the agent's question.
func (c Client) Answer(ctx context.Context, answer question.Answer) (Status, error) {
	if !answer.Plain() {
		return wire.OpChoose.Call(ctx, c.Socket, answer)
	}
	return wire.OpAnswer.Call(ctx, c.Socket, answer)
}

// Interrupt ends the agent's turn.
func (c Client) Interrupt(ctx context.Context) (Status, error) {
	return wire.OpInterrupt.Call(ctx, c.Socket, wire.None{})
}

// GiveUp ends a turn that is stuck at a usage limit, as failed.
func (c Client) GiveUp(ctx context.Context) (Status, error) {
	return wire.OpGiveUp.Call(ctx, c.Socket, wire.None{})
}

// Announce says what berth does about a usage limit.
func (c Client) Announce(ctx context.Context, announcement Announcement) error {
	return errorOf(wire.OpAnnounce.Call(ctx, c.Socket, announcement))
}

// Hook passes on what the agent gave a hook, and returns the hook's output.
func (c Client) Hook(ctx context.Context, payload []byte) ([]byte, error) {
	return wire.OpHook.Call(ctx, c.Socket, payload)
}

// Report returns once the pane has a state that a command inside it reports.
func (c Client) Report(ctx context.Context, report Report) error {
	return errorOf(wire.OpReport.Call(ctx, c.Socket, report))
}

// ToolsListed says that the agent has been sent berth's tools.
func (c Client) ToolsListed(ctx context.Context) error {
	return errorOf(wire.OpToolsListed.Call(ctx, c.Socket, wire.None{}))
}

// ServiceListed says that the agent has been sent those tools of a service.
func (c Client) ServiceListed(ctx context.Context, service, tools string) error {
	return errorOf(wire.OpServiceListed.Call(ctx, c.Socket, wire.ServiceListed{Service: service, Tools: tools}))
}

// PromptComing reports whether the agent has just been given input, from which it may be putting a prompt together.
func (c Client) PromptComing(ctx context.Context) (bool, error) {
	return wire.OpPromptComing.Call(ctx, c.Socket, wire.None{})
}

// StartSupervisor has the sidecar start the supervisor, unless one runs.
func (c Client) StartSupervisor(ctx context.Context) error {
	return errorOf(wire.OpStartSupervisor.Call(ctx, c.Socket, wire.None{}))
}

// Token returns the token of the pane's agent, for [launchspec.TokenWithSidecar].
func (c Client) Token(ctx context.Context) (launchspec.Token, error) {
	variables, err := wire.OpVariables.Call(ctx, c.Socket, wire.None{})
	return launchspec.Token(variables.Get(launchspec.EnvToken)), err
}

func errorOf[T any](_ T, err error) error { return err }
