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
	errRelay = errors.New("it runs a program such as ssh or sudo, or a shell inside another program, " +
		"so berth cannot tell whether a shell would get the prompt" + sendAdvice)
	errBackground = errors.New("the program that has reported is not the one that reads its terminal" + sendAdvice)
	errNotReading = errors.New("the program does not read its terminal, so the prompt was not sent")
)

// mayType refuses unless the keys would go to the program that has reported.
func (p *Program) mayType() error {
	if err := p.checkForeground(); err != nil {
		return err
	}
	if job.WrapsShell(p.current().group) {
		return errRelay
	}
	return nil
}

// checkForeground is the part of mayType that is cheap enough to repeat.
func (p *Program) checkForeground() error {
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

// getsWholeLines reports whether a prompt goes to the program together with its Enter. A program that reads lines
// may take each read for one. The pane's own program can have that, since no shell waits for it to exit.
func (p *Program) getsWholeLines() bool {
	return p.Session.EditsLines() && p.current().group == p.PID && job.RoleOf(p.PID) == job.Ordinary
}

// typeText returns once the program has read the input. A shell would get what a program leaves unread when it
// exits, so nothing that could end a line is typed before the program has shown that it reads.
func (p *Program) typeText(ctx context.Context, input []byte) error {
	if p.getsWholeLines() {
		return p.run.Terminal.Type(ctx, input)
	}
	if rest, isPaste := bytes.CutPrefix(input, []byte(console.PasteStart)); isPaste {
		if err := p.handOver(ctx, []byte(console.PasteStart)); err != nil {
			return err
		}
		input = rest
	}
	return p.handOver(ctx, input)
}

// handOver types the input, and takes it back unless the program reads it.
func (p *Program) handOver(ctx context.Context, input []byte) error {
	if p.Session.EditsLines() {
		input = slices.Concat(input, []byte(ctrlD)) // That hands the program the line so far.
	}
	err := p.run.Terminal.Type(ctx, input)
	if err == nil {
		err = p.awaitRead(ctx)
	}
	if err == nil {
		err = p.checkForeground()
	}
	if err != nil {
		p.Session.DropUnreadInput()
	}
	if errors.Is(err, errShell) {
		_ = p.run.Terminal.Type(p.run.Life, []byte(ctrlC)) // The shell may have the text on its line.
	}
	return err
}

// afterSubmit takes back a whole line that the program does not read, since it may yet start a shell.
func (p *Program) afterSubmit() error {
	if !p.getsWholeLines() {
		return nil
	}
	err := p.awaitRead(p.run.Life)
	if err != nil {
		p.Session.DropUnreadInput()
	}
	return err
}

// awaitRead returns once no input is unread. It fails if the program leaves the foreground before that.
func (p *Program) awaitRead(ctx context.Context) error {
	ctx, stop := context.WithTimeoutCause(ctx, readTimeout, errNotReading)
	defer stop()
	for p.Session.HasUnreadInput() {
		if err := p.checkForeground(); err != nil {
			return err
		}
		if err := wait.Sleep(ctx, readInterval); err != nil {
			return err
		}
	}
	return nil
}
