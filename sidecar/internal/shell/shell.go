// Package shell runs commands on a pane's behalf but outside the pane, such as a project's check.
// They have no time limit, and never outlive the process that started them.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/berth/berth/launchspec"
)

// A Shell is the folder, the environment and the umask that such commands get.
type Shell struct {
	Dir     string             `json:"cwd"`
	Environ launchspec.Environ `json:"environ"`
	Umask   int                `json:"umask"`
}

// In returns the shell in another folder.
func (s Shell) In(dir string) Shell {
	s.Dir, s.Environ = dir, s.Environ.With("PWD", dir)
	return s
}

// Script runs a line of sh as [Shell.Program] runs a program. It also ends what that leaves running in its
// process group, since a server that one check has left would answer the next.
func (s Shell) Script(ctx context.Context, script string, output io.Writer) (code int, _ error) {
	return s.run(ctx, []string{"/bin/sh", "-c", script}, output, true)
}

// Program runs a program without input or a terminal, and copies both of its output streams. It returns
// the exit code as a shell gives it. An error means that the program did not start, that its
// output could not be written, or that the context has ended it.
func (s Shell) Program(ctx context.Context, argv []string, output io.Writer) (code int, _ error) {
	return s.run(ctx, argv, output, false)
}

func (s Shell) run(ctx context.Context, argv []string, output io.Writer, endLeftovers bool) (int, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	cmd := s.command(argv)
	cmd.Stdout, cmd.Stderr = writer, writer
	group, err := start(ctx, cmd)
	writer.Close()
	if err != nil {
		return 0, err
	}
	finishCopy := copyOutput(output, reader, cancel)
	code := group.wait(ctx)
	finishCopy()
	if endLeftovers {
		group.end()
	}
	group.release()
	return code, context.Cause(ctx)
}

// command returns a program in a session of its own. It goes through sh, since Go cannot give a child a umask.
func (s Shell) command(argv []string) *exec.Cmd {
	setUp := fmt.Sprintf(`umask %03o; exec "$@"`, s.Umask)
	cmd := exec.Command("/bin/sh", append([]string{"-c", setUp, "berth"}, argv...)...)
	cmd.Dir, cmd.Env = s.Dir, append([]string{}, s.Environ...) // A nil Env would be our own.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// checkFolder comes before a start, whose own error would blame the program.
func checkFolder(dir string) error {
	if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("the folder %s is gone", dir)
	}
	return nil
}
