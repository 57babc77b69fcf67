// Package tmux drives a tmux server through the tmux program. Commands reach it
// on standard input, so nothing that they hold shows in a process list, and the
// program gets no environment to pass on.
package tmux

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
)

// Timeout is how long a frozen server may hold up a call.
const Timeout = 5 * time.Second

// ErrFrozen occurs when a server takes a connection, and then says nothing.
var ErrFrozen = fmt.Errorf("tmux did not answer within %v", Timeout)

// A Server is a socket, and the program that speaks to it.
type Server struct{ Socket, Program string }

// Find returns the server at a seat. Where the system tells, its program is the
// server's own, since two versions of tmux may not understand each other.
func Find(seat sidecar.Seat, environ launchspec.Environ) (Server, error) {
	program, err := filepath.EvalSymlinks(fmt.Sprintf("/proc/%d/exe", seat.Server))
	if err != nil || filepath.Base(program) != "tmux" {
		program, err = sidecar.LookPath("tmux", environ, "/")
	}
	return Server{seat.Socket, program}, err
}

// A Command is a tmux command and its arguments, each of which is one word
// whatever it holds. An argument that tmux expands as a format takes [Text].
type Command []string

// String returns the command as a line of a tmux configuration.
func (c Command) String() string {
	var line strings.Builder
	for _, word := range c {
		line.WriteString(` "`)
		for _, b := range []byte(word) {
			if b < ' ' || b > '~' || strings.IndexByte(`"\$~`, b) >= 0 {
				fmt.Fprintf(&line, `\%03o`, b)
			} else {
				line.WriteByte(b)
			}
		}
		line.WriteByte('"')
	}
	return strings.TrimPrefix(line.String(), " ")
}

// Text returns the format that tmux draws as that text.
func Text(text string) string { return strings.ReplaceAll(text, "#", "##") }

var hashes = regexp.MustCompile(`#+\[?`)

// Verbatim returns the format that expands to that text, such as a name that
// tmux has listed. Expanding leaves the opening of a style alone, for drawing.
func Verbatim(text string) string {
	return hashes.ReplaceAllStringFunc(text, func(run string) string {
		if strings.HasSuffix(run, "[") {
			return run
		}
		return Text(run)
	})
}

// Run runs the commands up to the first that fails, and returns their output.
func (s Server) Run(ctx context.Context, commands ...Command) (string, error) {
	var script []string
	for _, command := range commands {
		script = append(script, command.String())
	}
	return s.run(ctx, nil, []byte(strings.Join(script, " ; ")+"\n"), "source-file", "-")
}

// Do is [Server.Run] for commands that print nothing.
func (s Server) Do(ctx context.Context, commands ...Command) error {
	_, err := s.Run(ctx, commands...)
	return err
}

// Start starts the server with that environment, and a session to keep it alive.
func (s Server) Start(ctx context.Context, environ launchspec.Environ) (session string, err error) {
	if err := os.MkdirAll(filepath.Dir(s.Socket), 0o700); err != nil {
		return "", err
	}
	name := "berth-restore-" + rand.Text()[:8] // No session that is to be restored may have it.
	output, err := s.run(ctx, environ, nil, "new-session", "-d", "-s", name, "-P", "-F", "#{session_id}", "cat")
	return strings.TrimSpace(output), err
}

// Copy puts text in a paste buffer, and on the clipboard of an attached terminal.
func (s Server) Copy(ctx context.Context, text []byte) error {
	_, err := s.run(ctx, nil, text, "load-buffer", "-w", "-")
	return err
}

func (s Server) run(ctx context.Context, environ launchspec.Environ, input []byte, args ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, Timeout, ErrFrozen)
	defer cancel()
	var output, stderr bytes.Buffer
	args = append([]string{"-u", "-S", s.Socket}, args...)
	command := home.Command(ctx, environ, cmp.Or(environ.Get("HOME"), "/"), s.Program, args...)
	command.Stdin, command.Stdout, command.Stderr = bytes.NewReader(input), &output, &stderr
	// The server is handed the program's descriptors, and a frozen one keeps them, hence ErrWaitDelay.
	switch err := command.Run(); {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return output.String(), nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	default:
		complaint := cmp.Or(strings.TrimSpace(stderr.String()), err.Error())
		if tooOld := s.CheckVersion(ctx); tooOld != nil {
			return "", fmt.Errorf("tmux: %s; %w", complaint, tooOld)
		}
		return "", fmt.Errorf("tmux: %s", complaint)
	}
}
