// Package sidecar runs and dials the process that holds one pane: its PTY, its
// program's process tree, its screen and its launcher's environment.
//
// A sidecar decides nothing. It is handed a spec, and goes on by itself when
// the supervisor or the terminal goes away.
package sidecar

import (
	"context"
	"os"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/attach"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/keys"
	"github.com/berth/berth/sidecar/internal/pane"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

// Run is the main function of the process that [Spawn] starts, or with the
// empty id [NewSpare].
func Run(h home.Home, paneID string) error { return pane.Run(h, paneID) }

// Lead is the main function of the process that a sidecar starts to lead its
// program's terminal session.
func Lead() error { return job.Lead() }

// Spawn starts the sidecar of a pane, which then waits for [Client.Start].
// binary is berth's own.
func Spawn(h home.Home, binary, paneID string) (pid int, err error) {
	if err := pane.ClearFor(h, paneID); err != nil {
		return 0, err
	}
	return h.Spawn(binary, h.PaneSocket(paneID), "sidecar", paneID)
}

// A Spare is a sidecar that has booted before it has a pane.
type Spare = pane.Spare

// NewSpare starts a sidecar that waits for [Spare.Assign], and otherwise exits
// with this process. A state folder has room for one at a time.
func NewSpare(h home.Home, binary string) (*Spare, error) { return pane.NewSpare(h, binary) }

// Bury cleans up after a sidecar that is gone, and returns the last status that
// it saved, if any. mark is its last launch's.
func Bury(h home.Home, paneID, mark string) (Status, bool) {
	status, ok := pane.LastStatus(h, paneID)
	if status.State != Exited {
		job.Sweep(pane.Marks(h, paneID, mark)...)
		status.Warning = pane.SalvageWarning(h, paneID)
	}
	return status, ok
}

// Render renders a spec as the sidecar of a pane would, without a token.
func Render(spec launchspec.Spec, h home.Home, binary, paneID string, environ launchspec.Environ) Rendered {
	site := pane.Site(h, paneID, binary)
	site.Environ = environ
	return pane.Render(h, spec, site)
}

// LookPath finds a command as a shell in dir with that environment would.
func LookPath(command string, environ launchspec.Environ, dir string) (string, error) {
	return job.LookPath(command, environ, dir)
}

// FindProgram finds a spec's program, or says how to get it.
func FindProgram(spec launchspec.Spec, environ launchspec.Environ) (string, error) {
	return pane.FindProgram(spec, environ)
}

// TestedVersions returns the versions of an agent that berth is tested with. They are
// zero for a plain program.
func TestedVersions(kind launchspec.Kind) agent.Versions {
	if cli := pane.AgentOf(kind); cli != nil {
		return cli.Tested()
	}
	return agent.Versions{}
}

// VersionIn returns the version in what a program prints for --version, or "".
func VersionIn(output string) string { return agent.VersionIn(output) }

// ConfigFiles returns the files from which an agent that runs in dir takes MCP
// servers of its own. They need not exist.
func ConfigFiles(kind launchspec.Kind, dir string, environ launchspec.Environ) []string {
	if configured, ok := pane.AgentOf(kind).(agent.Configured); ok {
		return configured.ConfigFiles(dir, environ)
	}
	return nil
}

// Attach shows a pane on a terminal, until the person detaches or the pane's
// program exits.
func Attach(ctx context.Context, h home.Home, paneID string, options AttachOptions) (AttachResult, error) {
	return attach.Run(ctx, h, paneID, options)
}

// CheckDetachKey reports why a name cannot be [AttachOptions.DetachKey].
func CheckDetachKey(name string) error {
	_, err := keys.ParseDetachKey(name)
	return err
}

// SizeOf returns the size of a terminal, or zero if the file is none.
func SizeOf(terminal *os.File) Size { return attach.SizeOf(terminal) }

// SeatOf returns the seat of a command with that environment and terminal. It
// is zero outside tmux.
func SeatOf(environ launchspec.Environ, terminal *os.File) Seat {
	return wire.SeatOf(environ, terminal)
}

// Keystrokes returns what a terminal without a keyboard protocol sends for text
// and named keys. appCursor is its mode for the arrows.
func Keystrokes(send Send, appCursor bool) []byte {
	strokes := []byte(send.Text)
	for _, name := range send.Keys {
		strokes = append(strokes, keys.Encode(name, screen.Modes{AppCursor: appCursor})...)
	}
	return strokes
}

// ErrGone occurs when no sidecar listens, or it ends in the middle of a call.
var ErrGone = wire.ErrGone

// MarkProgram adds to an agent's environment what [BehindWrapper] goes by.
func MarkProgram(kind launchspec.Kind, path string, environ launchspec.Environ) launchspec.Environ {
	return pane.MarkProgram(kind, path, environ)
}

// BehindWrapper returns the agent's program and its environment if this command was called by a
// wrapper that berth has started in the agent's place. Otherwise the path is empty.
func BehindWrapper(name string, environ launchspec.Environ) (string, launchspec.Environ, error) {
	return job.BehindWrapper(name, environ, ".")
}
