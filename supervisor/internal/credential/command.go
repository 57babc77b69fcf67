package credential

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
)

const (
	// Timeout leaves time to touch a key or to unlock a password manager.
	Timeout = 20 * time.Second
	// outputTimeout is how long a daemon that the command started may hold its output open.
	outputTimeout = 100 * time.Millisecond
	maxOutput     = 64 << 10
)

// A Command is a command from the settings, run for a pane with a deadline and no terminal. Its errors never
// include its output.
type Command struct {
	// Setting names it in errors, such as "token_command".
	Setting string
	Argv    []string
	Environ launchspec.Environ
	Dir     string
}

// Token returns only the first line that the command prints, since a password manager prints notes after it.
func (c Command) Token(ctx context.Context) (Secret, error) {
	lines, err := c.lines(ctx)
	if err != nil {
		return Secret{}, err
	}
	if strings.ContainsFunc(lines[0], func(r rune) bool { return r <= ' ' || r > '~' }) {
		return Secret{}, fmt.Errorf("%s printed a line with a space or a character outside ASCII; "+
			"have it print the token alone", c.Setting)
	}
	return Secret{lines[0]}, nil
}

// Line is like Token, but allows spaces, as a header's value such as "Basic …" has them.
func (c Command) Line(ctx context.Context) (Secret, error) {
	lines, err := c.lines(ctx)
	if err != nil {
		return Secret{}, err
	}
	if strings.ContainsFunc(lines[0], func(r rune) bool { return r < ' ' || r > '~' }) {
		return Secret{}, fmt.Errorf("%s printed a character outside ASCII; have it print the value alone", c.Setting)
	}
	return Secret{lines[0]}, nil
}

// Output returns all that the command prints, less blank lines and the space
// around each line.
func (c Command) Output(ctx context.Context) (Secret, error) {
	lines, err := c.lines(ctx)
	return Secret{strings.Join(lines, "\n")}, err
}

// Feed runs the command for its effect, with that standard input.
func (c Command) Feed(ctx context.Context, input []byte) error {
	_, err := c.run(ctx, input)
	return err
}

// lines returns at least one line, or an error.
func (c Command) lines(ctx context.Context) (lines []string, err error) {
	output, err := c.run(ctx, nil)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(strings.TrimPrefix(output, "\uFEFF")) {
		line = strings.TrimSpace(line)
		if line != "" {
			lines = append(lines, line)
		}
	}
	if lines == nil {
		return nil, fmt.Errorf("%s printed nothing; sign in, and try again", c.Setting)
	}
	return lines, nil
}

func (c Command) run(ctx context.Context, input []byte) (string, error) {
	if len(c.Argv) == 0 {
		return "", fmt.Errorf("%s is not set", c.Setting)
	}
	path, err := sidecar.LookPath(c.Argv[0], c.Environ, c.Dir)
	if err != nil {
		return "", fmt.Errorf("%s: %w", c.Setting, err)
	}
	limited, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	var output limitedBuffer
	command := home.Command(limited, c.Environ, c.Dir, path, c.Argv[1:]...)
	command.Stdout, command.WaitDelay = &output, outputTimeout
	if input != nil {
		command.Stdin = bytes.NewReader(input)
	}
	switch err := command.Run(); {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case output.full:
		return "", fmt.Errorf("%s printed more than %d KiB", c.Setting, maxOutput>>10)
	case limited.Err() != nil:
		return "", fmt.Errorf("%s did not end within %v; it has no terminal, so it cannot ask for anything",
			c.Setting, Timeout)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return "", fmt.Errorf("%s failed (%w); run it yourself to see why", c.Setting, err)
	}
	return string(output.text), nil
}

// limitedBuffer fails a write that would make it too large, which closes the pipe.
type limitedBuffer struct {
	text []byte
	full bool
}

func (c *limitedBuffer) Write(p []byte) (int, error) {
	c.full = len(c.text)+len(p) > maxOutput
	if c.full {
		return 0, syscall.EFBIG
	}
	c.text = append(c.text, p...)
	return len(p), nil
}
