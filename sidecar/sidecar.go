// Package sidecar runs and dials the process that holds one pane: its PTY, its
// program's process tree, its screen and its launcher's environment.
//
// A sidecar decides nothing. It is handed a spec, and goes on by itself when
// the supervisor or the terminal goes away.
package sidecar

import (
	"context"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/keys"
	"github.com/berth/berth/sidecar/internal/prepare"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/status"
	"github.com/berth/berth/sidecar/internal/wire"
)

// Spawn starts the sidecar of a pane, which then waits for [Client.Start].
// binary is berth's own.
func Spawn(h home.Home, binary, paneID string) (pid int, err error) {
	if err := status.Reset(h.PaneDir(paneID)); err != nil {
		return 0, err
	}
	return h.Spawn(binary, h.PaneSocket(paneID), "sidecar", paneID)
}

// Bury cleans up after a sidecar that is gone, and returns the last status that
// it saved, if any. mark is its last launch's.
func Bury(h home.Home, paneID, mark string) (Status, bool) {
	saved, ok := status.Read(h.PaneDir(paneID))
	if saved.Status.State != Exited {
		if !saved.HandedOver { // Otherwise its processes belong to another pane by now.
			job.Sweep(append(saved.Marks, mark)...)
		}
		saved.Status.Warning = prepare.RecoverFilesOrWarn(h, paneID)
	}
	return saved.Status, ok
}

// CheckDetachKey reports why a name cannot be [AttachOptions.DetachKey].
func CheckDetachKey(name string) error {
	_, err := keys.ParseDetachKey(name)
	return err
}

// Keystrokes returns what a terminal without a keyboard protocol sends for text
// and named keys. appCursor is its mode for the arrows.
func Keystrokes(text string, names []string, appCursor bool) []byte {
	strokes := []byte(text)
	for _, name := range names {
		strokes = append(strokes, keys.Encode(name, screen.Modes{AppCursor: appCursor})...)
	}
	return strokes
}

// Enter is the main function of an ACP agent's session server. It becomes the
// program of argv, with the variables of the launch whose sidecar listens on
// socket. So the token is in no configuration, on no disk and on no command line.
func Enter(socket string, argv []string) error {
	variables, err := wire.OpVariables.Call(context.Background(), socket, wire.None{})
	if err != nil {
		return fmt.Errorf("cannot reach the pane that %s is to serve: %w", argv[0], err)
	}
	environ := launchspec.Environ(os.Environ())
	for _, entry := range variables {
		name, value, _ := strings.Cut(entry, "=")
		environ = environ.With(name, value)
	}
	path, err := LookPath(argv[0], environ, ".")
	if err == nil {
		err = syscall.Exec(path, argv, environ)
	}
	return fmt.Errorf("cannot run %s: %w", argv[0], err)
}
