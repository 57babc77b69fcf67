package plain

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// readTimeout is how long a program has to read a prompt's text. No event tells when it has.
	readTimeout  = 5 * time.Second
	readInterval = 5 * time.Millisecond

	ctrlC, ctrlD = "\x03", "\x04"
	sendAdvice   = `; type into it with "berth send PANE KEYS"`
)

var (
	errShell = errors.New("its terminal is now a shell's, which would run the prompt as a command" + sendAdvice)
	errRelay = errors.New("its reports come through a program such as ssh or sudo, " +
		"so berth cannot tell whether a shell would get the prompt" + sendAdvice)
	errBackground = errors.New("the program that has reported is not the one that reads its terminal" + sendAdvice)
	errNotReading = errors.New("the program does not read its terminal, so the prompt was not sent")
)

// mayType refuses unless the keys would go to the program that has reported.
func (p *Program) mayType() error {
	foreground := p.Session.Foreground()
	switch role := job.RoleOf(foreground); {
	case role == job.Shell:
		return errShell
	case role == job.Relay:
		return errRelay
	case foreground != p.current().group:
		return errBackground
	default:
		return nil
	}
}

// typeText returns once the program has shown that it reads the input. A shell would get what a program leaves
// unread when it exits, so nothing that could end a line is typed before that.
func (p *Program) typeText(ctx context.Context, input []byte) error {
	terminal := p.run.Terminal
	first, rest := input, []byte(nil)
	if bytes.HasPrefix(input, []byte(console.PasteStart)) {
		first, rest = input[:len(console.PasteStart)], input[len(console.PasteStart):]
	}
	if p.Session.EditsLines() {
		// Nothing reads the terminal after the pane's own program, so that one can get its line in one piece.
		if p.current().group == p.PID && job.RoleOf(p.PID) == job.Ordinary {
			return terminal.Type(ctx, input)
		}
		first = slices.Concat(first, []byte(ctrlD)) // That hands the program the line so far.
	}
	err := terminal.Type(ctx, first)
	if err == nil {
		err = p.awaitRead(ctx)
	}
	if err == nil && len(rest) > 0 {
		err = terminal.Type(ctx, rest)
	}
	if err != nil {
		p.Session.DropUnreadInput()
	}
	if errors.Is(err, errShell) {
		_ = terminal.Type(p.run.Life, []byte(ctrlC)) // The shell may have the text on its line.
	}
	return err
}

func (p *Program) awaitRead(ctx context.Context) error {
	ctx, stop := context.WithTimeoutCause(ctx, readTimeout, errNotReading)
	defer stop()
	for {
		unread := p.Session.HasUnreadInput()
		if err := p.mayType(); err != nil || !unread {
			return err
		}
		if err := wait.Sleep(ctx, readInterval); err != nil {
			return err
		}
	}
}
