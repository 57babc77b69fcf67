package claude

import (
	"context"
	"errors"
	"regexp"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

// commands is [agent.Driver.Commands].
func (t *tui) commands() agent.Commands {
	commands := t.Commands(typist.CommandBox{Paste: pasteCommand, Unknown: showsUnknown})
	run, check := commands.Run, commands.Check
	commands.Run = func(ctx context.Context, c agent.Command) (string, error) {
		t.mu.Lock()
		t.command, t.delivered = runningCommand{name: c.Name}, c.String()
		t.mu.Unlock()
		answer, err := run(ctx, c)
		t.mu.Lock()
		defer t.mu.Unlock()
		t.command.typed = time.Now()
		return answer, err
	}
	commands.Check = func(ctx context.Context, c agent.Command) (dialog bool, err error) {
		dialog, err = check(ctx, c)
		t.mu.Lock()
		defer t.mu.Unlock()
		if err == nil && t.owesCompaction() {
			t.command, err = runningCommand{}, errNotCompacted
		}
		return dialog, err
	}
	return commands
}

var errNotCompacted = errors.New(`the conversation was not compacted; "berth capture PANE" shows why`)

// A runningCommand is one that berth has typed. It is forgotten once it has ended, prompted or compacted.
type runningCommand struct {
	name string
	// typed is when berth pressed its last key, and zero until then.
	typed time.Time
}

func (t *tui) forgetCommand() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.command = runningCommand{}
}

// The callers of the three methods that follow must hold mu.

// runsCommand reports whether berth's command is the last input that Claude has got.
func (t *tui) runsCommand() bool {
	return t.command.name != "" && (t.command.typed.IsZero() || !t.terminal.LastKey().After(t.command.typed))
}

// owesCompaction reports whether /compact has yet to succeed, which only a hook tells.
func (t *tui) owesCompaction() bool {
	return t.runsCommand() && t.command.name == "compact" && t.firing()
}

// commandOutcome corrects the outcome that a report has for a command. Claude reports the end of one that never
// asks the model, such as /context, as it does an interrupt, and a compaction that has failed as a success.
func (t *tui) commandOutcome(reported wire.Turn) wire.Turn {
	defer func() { t.command = runningCommand{} }()
	switch {
	case reported.Outcome != wire.Failed && t.owesCompaction():
		return wire.Turn{Outcome: wire.Failed, Answer: errNotCompacted.Error()}
	case reported.Outcome == wire.Interrupted && t.runsCommand():
		return wire.Turn{Outcome: wire.Done}
	default:
		return reported
	}
}

// pasteCommand ends the command with a no-break space, which Claude trims. After a name and an ordinary space it
// still suggests commands, and Enter would run the first: /clear for /cle.
func pasteCommand(text string) ([]byte, error) { return pastesOf(text + "\u00a0 "), nil }

// showsUnknown reports whether Claude has turned the command down, and has echoed no prompt or command since.
func showsUnknown(s *screen.Screen, c agent.Command) bool {
	text := s.Text(0)
	refusals := regexp.MustCompile(`(?m)^\S Unknown command: /`+regexp.QuoteMeta(c.Name)+`\.?( |$)`).
		FindAllStringIndex(text, -1)
	if len(refusals) == 0 || hasText(s) {
		return false
	}
	since, _, _ := strings.Cut(text[refusals[len(refusals)-1][1]:], "\n"+rule)
	return !strings.Contains(since, "\n"+pointer)
}
