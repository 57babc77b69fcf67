package agent

import (
	"context"
	"io"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/chat"
)

// An [Agent] has one of these for each lane of its kind. Each returns the driver
// for one launch.
type (
	// TerminalLane is an agent with an interface of its own.
	TerminalLane interface {
		// Drive is called before the program starts, and an error refuses the
		// launch. A driver is told Exited even if the program then fails to start.
		Drive(Run) (Driver, error)
	}
	// ChatLane is an agent with a protocol of its own on standard input and output.
	ChatLane interface {
		Chat(launch launchspec.Launch, pane Pane, view *chat.View, stdin io.Writer, stdout io.Reader) Driver
	}
	// ACPLane is an agent that speaks the Agent Client Protocol there.
	ACPLane interface {
		Converse(Link) Driver
	}
)

// A Run is a launch in the terminal lane that is about to start. Its files are written.
type Run struct {
	launchspec.Plan
	// Life ends once the program has exited, before the driver is told.
	Life context.Context
	// Path is the program's file.
	Path string
	Site launchspec.Site
	// Launch may still have its Argv, Env and Prompt changed, by what takes more
	// than a rendering: a free port, an overlay, an answer of the program's.
	Launch   *launchspec.Launch
	Pane     TerminalPane
	Terminal Terminal
	// Ledgers is a folder for lists of turns, for an agent whose transcripts are
	// closed to berth. One that is a conversation's Transcript goes with its last pane.
	Ledgers string
}

// A TerminalPane is what a driver in the terminal lane reports to.
type TerminalPane interface {
	Pane
	// Touch notes paths that a tool call has named, for a transcript that is no [Namer].
	Touch(paths []string)
}

// A Link is a running agent that has yet to be told what its launch is for.
type Link struct {
	launchspec.Plan
	Session launchspec.Session
	// Environ is the launcher's.
	Environ launchspec.Environ
	// Cautious is set where the agent's own first mode may be too wide: after a move from a
	// lane that did not tell its mode, and where an untrusted project may have chosen it.
	Cautious bool
	Pane     LinkedPane
	View     *chat.View
	Stdin    io.Writer
	Stdout   io.Reader
	// Ledgers is a folder for lists of turns.
	Ledgers string
}

// A LinkedPane is also told what only shows once the agent runs.
type LinkedPane interface {
	Pane
	// WithoutServers says that the agent has neither berth's tools nor services.
	WithoutServers()
	// Revoke takes back what the turn was lent, ahead of its end.
	Revoke()
	// Touch notes paths that a tool call has named.
	Touch(paths []string)
}

// An Admitter is a [Driver] that calls [Pane.BeginTurn] only once Submit has
// returned. The person's keys wait for Submit, and Esc must not wait for a sign-in.
type Admitter interface {
	// Admitted waits for the last prompt to pass, and returns its refusal if it did not.
	Admitted() error
}

// A Chooser is a [Driver] that puts questions with numbered options in the chat view.
type Chooser interface {
	// Choose answers the open question with the option of that index.
	Choose(option int)
}

// A LogReader is a [Driver] that learns from its agent's standard error.
type LogReader interface {
	// Logged takes a line, and reports whether it could explain a crash.
	Logged(line string) (telling bool)
}
