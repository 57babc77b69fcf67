package wire

import (
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/trust"
	"github.com/berth/berth/sidecar/question"
)

// None is the request or result of a call that has none.
type None struct{}

// The calls. One that returns a Status returns the pane's status afterwards.
const (
	OpStart     Op[Start, Started]     = "start"
	OpStatus    Op[None, Status]       = "status"
	OpWatch     Op[Watch, Status]      = "watch"
	OpHalt      Op[None, Status]       = "halt"
	OpSettle    Op[None, Status]       = "settle"
	OpStop      Op[None, Stopped]      = "stop"
	OpEnviron   Op[None, Environment]  = "environ"
	OpAttach    Op[Attach, None]       = "attach"
	OpSwitch    Op[Switch, None]       = "switch"
	OpResize    Op[Size, None]         = "resize"
	OpCapture   Op[Capture, string]    = "capture"
	OpWait      Op[WaitScreen, string] = "wait"
	OpSend      Op[Send, None]         = "send"
	OpPrompt    Op[Prompt, Prompted]   = "prompt"
	OpInterrupt Op[None, Status]       = "interrupt"

	// OpCommand is OpPrompt for a [Prompt.Command]. It has its own name so that an older sidecar
	// refuses it, and does not send the command to the model as text.
	OpCommand Op[Prompt, Prompted] = "command"

	OpQuestion Op[None, question.Question] = "question"
	OpAnswer   Op[question.Answer, Status] = "answer"
	// OpChoose is OpAnswer for an answer that is not [question.Answer.Plain]. It has its own name so that
	// an older sidecar refuses it, and does not take it for a denial.
	OpChoose Op[question.Answer, Status] = "choose"

	// OpCheckPrompt refuses a prompt that the agent could never take, or returns its [Prompted.Changes].
	OpCheckPrompt Op[Prompt, []string] = "check-prompt"
	// OpAwaitFree returns once the agent is idle, and neither the person nor another prompt has a use for it.
	OpAwaitFree Op[None, Status] = "await-free"
	// OpExpect sets [Status.ExpectsPrompt].
	OpExpect Op[bool, Status] = "expect"
	// OpTell adds to [Start.Notes].
	OpTell Op[string, None] = "tell"
	// OpGiveUp ends a turn that is stuck at a usage limit, as failed. It leaves any other turn alone.
	OpGiveUp   Op[None, Status]       = "give_up"
	OpAnnounce Op[Announcement, None] = "announce"
	// OpAlert reports whether the pane has a terminal that could show the alert.
	OpAlert Op[Alert, bool] = "alert"
	// OpScreens sends the screen with its colours, and again whenever it has changed.
	OpScreens Op[None, string] = "screens"
	// OpSetUp sends the output of a set-up as plain lines, until that is over.
	OpSetUp Op[None, []string] = "set-up"

	// The rest come from inside the pane.
	OpHook            Op[[]byte, []byte]      = "hook"
	OpReport          Op[Report, None]        = "report"
	OpToolsListed     Op[None, None]          = "tools-listed"
	OpServiceListed   Op[ServiceListed, None] = "service-listed"
	OpStartSupervisor Op[None, None]          = "start-supervisor"

	// OpPromptComing reports whether the agent may be putting a prompt together.
	OpPromptComing Op[None, bool] = "prompt-coming"
	// OpVariables returns berth's own variables, as the agent has them.
	OpVariables Op[None, launchspec.Environ] = "variables"
)

// A Part is those turns of a conversation that began before Until, and not before the previous part's.
type Part struct {
	Profile      string                  `json:"profile"`
	Kind         string                  `json:"kind"`
	Conversation launchspec.Conversation `json:"conversation"`
	Until        time.Time               `json:"until"`
}

// Start hands a sidecar its spec.
type Start struct {
	Spec launchspec.Envelope `json:"spec"`
	// Environ is the launcher's, with the profile's variables. Replaced has the launcher's own values of those.
	Environ  launchspec.Environ `json:"environ"`
	Replaced launchspec.Environ `json:"replaced,omitempty"`
	// Umask is the launcher's.
	Umask int              `json:"umask"`
	Token launchspec.Token `json:"token"`
	Mark  string           `json:"mark"`
	Size  Size             `json:"size"`
	// Relaunch is set when the pane has run before.
	Relaunch bool `json:"relaunch,omitempty"`
	// ClientComing holds the program's output back until a terminal attaches,
	// so that the terminal sees all of it and answers its queries.
	ClientComing bool `json:"client_coming,omitempty"`
	// AwaitReady makes the call wait until the agent is ready, and fail if it exits
	// first. A pane that was halted then stays halted, and does not exit.
	AwaitReady bool `json:"prove,omitempty"`
	// From names the halted pane that ran the conversation. Once the program has
	// started, it is asked for its draft, its kept keys and its processes.
	From string `json:"from,omitempty"`
	// Notice is a line for the pane's screen, ahead of the program's output.
	Notice string `json:"notice,omitempty"`
	// Move is set for an undo, a redo, a fork or a handoff.
	Move bool `json:"move,omitempty"`
	// Rewind is set for an undo or a redo.
	Rewind bool `json:"rewind,omitempty"`
	// LastTurn is how the conversation's last turn ended, if the pane keeps its conversation.
	LastTurn LastTurn `json:"last_turn,omitzero"`
	// SetUp asks for the worktree that the program runs in to be set up first, unless that has been done.
	// The call then returns as soon as the set-up has begun.
	SetUp bool `json:"set_up,omitempty"`
	// Task is a prompt for the agent, once it is first idle.
	Task string `json:"task,omitempty"`
	// Notes has what the model is told beside its next prompt. They start no turn.
	Notes []string `json:"notes,omitempty"`
	// Earlier has the turns that other agents had before a handoff, for the chat view to draw.
	Earlier []Part `json:"earlier,omitempty"`
	// Checkpoints asks for a checkpoint of the working folder around each turn.
	Checkpoints bool `json:"checkpoints,omitempty"`
	// StopIdleAfter ends an agent that is idle and detached for so long.
	StopIdleAfter time.Duration `json:"stop_idle_after,omitempty"`
}

// Started says that the program's process exists.
type Started struct {
	Status   Status   `json:"status"`
	Withheld []string `json:"withheld,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Untrusted has the project's requests for variables that did not pass.
	Untrusted []trust.Refusal `json:"untrusted,omitempty"`
	// ProxyPasswords names the proxies that passed with a password.
	ProxyPasswords []string `json:"proxy_passwords,omitempty"`
	// Notes counts those that the sidecar has taken.
	Notes int `json:"notes,omitempty"`
}

// Watch asks for every status after the one numbered After, as they come.
type Watch struct {
	After uint64 `json:"after"`
}

// Environment is what a pane was launched from.
type Environment struct {
	Environ launchspec.Environ `json:"environ"`
	Umask   int                `json:"umask"`
	// Set has the variables that the pane's profile has put on top of Environ.
	Set launchspec.Environ `json:"set,omitempty"`
	// Removed names the variables of Environ that the pane's program did not get.
	Removed []string `json:"removed,omitempty"`
	// Denied names those of them that it must not get at a relaunch either.
	Denied []string `json:"denied,omitempty"`
}

// Attach connects a terminal.
type Attach struct {
	Size Size `json:"size"`
	// Inside names the pane that the client itself runs in, if any.
	Inside string `json:"inside,omitempty"`
	// SSHAgent is the client's SSH_AUTH_SOCK.
	SSHAgent string     `json:"ssh_agent,omitempty"`
	Offer    Offer      `json:"offer,omitzero"`
	Seat     Seat       `json:"seat,omitzero"`
	Alerts   AlertStyle `json:"alerts,omitempty"`
}

// An Offer names the client's descriptor for its terminal. The sidecar may write
// there in place of sending output.
type Offer struct {
	PID int `json:"pid"`
	FD  int `json:"fd"`
}

// A Report is what "berth status" says, in the terms of the Program Status Protocol.
type Report struct {
	State   string `json:"state"`
	Message string `json:"message,omitempty"`
	Kind    string `json:"kind,omitempty"`
	ID      string `json:"id,omitempty"`
	// Token is that of the pane's launch. PID and Group are the command's process and its process group.
	Token launchspec.Token `json:"token"`
	PID   int              `json:"pid"`
	Group int              `json:"group"`
}

// Switch sends the terminal last typed in, or all of them, to another pane.
type Switch struct {
	All  bool   `json:"all,omitempty"`
	Pane string `json:"pane"`
}

// Capture asks for the screen, after that many lines of history.
type Capture struct {
	Scrollback int  `json:"scrollback,omitempty"`
	ANSI       bool `json:"ansi,omitempty"`
}

// WaitScreen waits until the screen matches a regular expression, and returns
// the match; or, with no expression, until output pauses for Quiet.
type WaitScreen struct {
	Match string        `json:"match,omitempty"`
	Quiet time.Duration `json:"quiet,omitempty"`
}

// Send types into the pane: Text as it is, and then Keys by name.
type Send struct {
	Text string   `json:"text,omitempty"`
	Keys []string `json:"keys,omitempty"`
	// UnlessBlocked is set for a pane's keys. They are refused while the agent asks a question, and run no
	// command in the chat view.
	UnlessBlocked bool `json:"unless_blocked,omitempty"`
}

// Prompt submits text to an agent once it is idle.
type Prompt struct {
	Text string `json:"text"`
	// Command runs the text as one of the agent's own commands, such as "/compact". Only the person may set it.
	Command bool `json:"command,omitempty"`
	// Wait asks for the end of the turn. UntilBlocked also ends the wait when
	// the agent asks a question.
	Wait         bool `json:"wait,omitempty"`
	UntilBlocked bool `json:"until_blocked,omitempty"`
	// Timeout bounds the wait for an idle agent and for the turn, and the typing
	// between them. A prompt that times out leaves no text behind.
	Timeout time.Duration `json:"timeout,omitempty"`
	// IdleSince, if set, refuses the prompt unless the agent has been idle ever since that [Status.Since].
	IdleSince time.Time `json:"idle_since,omitzero"`
	// ID lets the call be repeated without sending the text twice. A repeated call has Again in place of Text.
	ID    string `json:"id,omitempty"`
	Again *Again `json:"again,omitempty"`
}

// GoOnPrompt is berth's own prompt after a usage limit.
const GoOnPrompt = "A usage limit cut the last turn short. Go on with that work."

// An Announcement is what berth has to say of a usage limit. Only the chat view has a place for it.
type Announcement struct {
	Lines []string `json:"lines,omitempty"`
	// KeepUntil is when berth will go on. The agent is not stopped for being idle before that.
	KeepUntil time.Time `json:"keep_until,omitzero"`
}

// Again is the text of a prompt whose call was disconnected, and when that call began.
type Again struct {
	Text  string    `json:"text"`
	Began time.Time `json:"began"`
}

// Prompted is the result of a Prompt.
type Prompted struct {
	Status    Status `json:"status"`
	Delivered bool   `json:"delivered"`
	TimedOut  bool   `json:"timed_out,omitempty"`
	// Changes says how the text that the agent got differs from the one given, and what its turn lacks.
	Changes []string `json:"changes,omitempty"`
	// Turn is set when the turn was waited for, and ended.
	Turn *Turn `json:"turn,omitempty"`
}

// ServiceListed says that a service's shim has sent the agent its tools. Tools is as in [Terms].
type ServiceListed struct {
	Service string `json:"service"`
	Tools   string `json:"tools"`
}

// A Process names one process. It never has the arguments, which may hold a secret.
type Process struct {
	Name string `json:"name"`
	PID  int    `json:"pid"`
	// Reason says why a process was spared.
	Reason string `json:"reason,omitempty"`
}

// Swept says what became of a pane's processes at its end.
type Swept struct {
	Ended []Process `json:"ended,omitempty"`
	// Spared has the daemons that processes outside the pane use. What they run is spared too.
	Spared []Process `json:"spared,omitempty"`
}

// Stopped is the result of a stop.
type Stopped struct {
	Status
	Swept
}

// A Span is a stretch of time. Without an end it lasts until now.
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to,omitzero"`
}

// Contains reports whether the moment is in the span.
func (s Span) Contains(moment time.Time) bool {
	return moment.After(s.From) && (s.To.IsZero() || moment.Before(s.To))
}
