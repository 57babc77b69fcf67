package opencode

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

// longestPrompt bounds what the input box has to lay out.
const longestPrompt = 64 << 10

var errExited = errors.New("the agent has exited")

// A command is a call of one of the plugin's methods.
type command struct {
	Verb  string `json:"verb"`
	Text  string `json:"text,omitempty"`
	Shell bool   `json:"shell,omitempty"`
	Name  string `json:"name,omitempty"`
	// Question is the id of a request. Reply answers one for permission, and Answers a form.
	Question string     `json:"question,omitempty"`
	Reply    string     `json:"reply,omitempty"`
	Answers  [][]string `json:"answers,omitempty"`
}

// PreparePrompt implements [agent.Controls]. No text is taken for a command.
func (*driver) PreparePrompt(text string) (agent.Prompt, error) {
	_, err := agent.InputBox{Longest: longestPrompt}.Prompt(text)
	return agent.Prompt{Text: text}, err
}

// ownCommands is [agent.Driver.Commands].
func (d *driver) ownCommands() agent.Commands {
	return agent.Commands{
		Run: func(ctx context.Context, c agent.Command) (string, error) {
			return "", d.send(ctx, command{Verb: "runSlash", Name: c.Name, Text: c.Args})
		},
		Check: func(ctx context.Context, _ agent.Command) (dialog bool, _ error) {
			err := d.sendWithTimeout(ctx, command{Verb: "checkBox"})
			return err != nil && !errors.Is(err, errExited), nil
		},
	}
}

func (d *driver) Submit(ctx context.Context, text string) error {
	return d.send(ctx, command{Verb: "submit", Text: text})
}

func (d *driver) Interrupt(ctx context.Context) error { return d.send(ctx, command{Verb: "interrupt"}) }

// send returns once the plugin has carried a command out, however long that
// takes, since a command that was sent cannot be cancelled.
func (d *driver) send(ctx context.Context, c command) error {
	select {
	case d.commands <- c:
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-d.run.Life.Done():
		return errExited
	}
	select {
	case refusal := <-d.done:
		if refusal != "" {
			return errors.New(refusal)
		}
		return nil
	case <-d.run.Life.Done():
		return errExited
	}
}

// nextCommand keeps the plugin's call waiting until there is a command for it.
func (d *driver) nextCommand(ctx context.Context) ([]byte, error) {
	select {
	case c := <-d.commands:
		return json.Marshal(c)
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-d.run.Life.Done():
		return nil, errExited
	}
}

// draftTimeout is how long the plugin has to read or write the input box.
const draftTimeout = 20 * time.Second

// boxContent is the input box as the plugin reports it.
type boxContent struct {
	Text  string `json:"text"`
	Shell bool   `json:"shell"`
}

var folds = draft.Folds{
	Placeholder: `\[Pasted ~(\d+) lines\]`,
	Holds: func(match []string, paste string) bool {
		return match[1] == strconv.Itoa(strings.Count(strings.TrimSpace(paste), "\n")+1)
	},
}

// ReadDraft is [agent.Driver.ReadDraft].
func (d *driver) ReadDraft(ctx context.Context, c *console.Console) (wire.Draft, error) {
	if err := d.sendWithTimeout(ctx, command{Verb: "readDraft"}); err != nil {
		return wire.Draft{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if draft.HasImage(d.box.Text) {
		return wire.Draft{}, draft.ErrImage
	}
	found := folds.Unfold(d.box.Text, c.Pastes())
	for i, part := range found.Parts {
		if part.Folded { // OpenCode keeps a folded paste without the white space at its ends.
			found.Parts[i].Text = strings.TrimSpace(part.Text)
		}
	}
	found.Shell = d.box.Shell && !found.Empty()
	return found, nil
}

// WriteDraft is [agent.Driver.WriteDraft].
func (d *driver) WriteDraft(ctx context.Context, c *console.Console, written wire.Draft) error {
	if written.Empty() {
		return nil
	}
	text, key := written.Text(), ""
	if written.Shell {
		text, key = text[1:], "!"
	}
	// Even with no key, this tells the console that the box has text of the person's.
	if err := c.TypeForPerson(ctx, []byte(key)); err != nil {
		return err
	}
	return d.sendWithTimeout(ctx, command{Verb: "writeDraft", Text: text, Shell: written.Shell})
}

// sendWithTimeout is send for a command that a move must not wait for indefinitely.
func (d *driver) sendWithTimeout(ctx context.Context, c command) error {
	ctx, stop := context.WithTimeoutCause(ctx, draftTimeout, errors.New("the agent does not respond"))
	defer stop()
	var result error
	done := wait.Go(nil, func() { result = d.send(ctx, c) })
	if err := wait.For(ctx, done); err != nil {
		return err
	}
	return result
}
