package reporting

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/sidecar/wait"
)

// confirmTimeout is how long a program has to report that it works on a prompt.
const confirmTimeout = 20 * time.Second

var errNoAnswers = errors.New(`it reports only that it asks, and not how to answer; ` +
	`attach, or type the answer with "berth send PANE KEYS"`)

// errDraft is [typist.ErrDraft], without the advice to press Ctrl-C, which ends many programs.
type errDraft struct{}

func (errDraft) Unwrap() error { return typist.ErrDraft }
func (errDraft) Error() string {
	return "keys have been typed into it and not submitted, and the prompt would be mixed with them; " +
		"submit them first, or clear them with Ctrl-U"
}

// Driver returns the driver of the launch. A caller whose program sends no OSC 7501 that counts clears StatusReport.
func (f *Follower) Driver() *agent.Driver {
	c := controls{f}
	return &agent.Driver{
		Controls: c, StatusReport: f.StatusReport, BeforeInput: f.beforeInput, BoxIsEmpty: c.boxIsEmpty,
		Erase: c.erase,
	}
}

// controls implements [agent.Controls].
type controls struct{ *Follower }

func (c controls) Exited() { c.exit() }

func (c controls) Hook(ctx context.Context, payload []byte) ([]byte, error) {
	if c.options.Hook == nil {
		return nil, nil
	}
	return c.options.Hook(ctx, payload)
}

func (c controls) PreparePrompt(text string) (agent.Prompt, error) {
	prompt, err := c.options.Box.Prompt(text)
	isCommand := func(prefix string) bool { return strings.HasPrefix(strings.TrimSpace(prompt.Text), prefix) }
	if err == nil && slices.ContainsFunc(c.options.CommandPrefixes, isCommand) {
		prompt = prompt.AsText()
	}
	if err == nil && c.isAtRest() { // A program that is starting has yet to set its modes.
		_, err = c.inputFor(prompt.Text)
	}
	return prompt, err
}

func (f *Follower) isAtRest() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := f.records.summary()
	return now.main.State != "" && now.main.State != Working && now.asking.State == ""
}

// inputFor returns the bytes that give the program exactly that text.
func (c controls) inputFor(text string) ([]byte, error) {
	switch {
	case agent.Look(c.run.Terminal, (*screen.Screen).Modes).BracketedPaste:
		return []byte(console.PasteStart + text + console.PasteEnd), nil
	case strings.Contains(text, "\n"):
		return nil, errors.New("the program takes no pasted text, so each line would be a prompt of its own; " +
			"write the text on one line, or put it in a file and name the file")
	case strings.Contains(text, "\t"):
		return nil, errors.New("the program takes no pasted text, so a tab would be a key; use spaces")
	}
	return []byte(text), nil
}

func (c controls) boxIsEmpty() bool {
	if c.options.BoxIsEmpty != nil {
		return agent.Look(c.run.Terminal, c.options.BoxIsEmpty)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.input.draft == 0
}

func (c controls) mayType() error {
	if c.options.MayType == nil {
		return nil
	}
	return c.options.MayType()
}

func (c controls) Submit(ctx context.Context, text string) error {
	if err := c.typeText(ctx, text); err != nil {
		return err
	}
	if !c.options.PromptHook {
		if err := c.run.Pane.BeginTurn(ctx, text); err != nil {
			return err
		}
	}
	c.acting.Lock()
	c.takeBaseline()
	c.acting.Unlock()
	if err := c.mayType(); err != nil {
		return err
	}
	if err := c.run.Pane.Submitting(c.options.PromptHook); err != nil {
		return err
	}
	d := &delivery{text: text, result: make(chan error, 1)}
	c.mu.Lock()
	c.input.delivery, c.due = d, time.Time{} // Reports that answer a prompt are no flood.
	c.mu.Unlock()
	defer c.takeDelivery()
	// The prompt counts as sent by now, so its key is pressed even if its sender has just given up.
	if err := agent.Press(c.run.Life, c.run.Terminal, c.options.SubmitKey); err != nil {
		return err
	}
	if c.options.AfterSubmit != nil {
		// A program that has reported has got the prompt, whatever it has done since.
		if err := c.options.AfterSubmit(); err != nil && len(d.result) == 0 {
			return err
		}
	}
	select {
	case err := <-d.result:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.gone:
		if len(d.result) > 0 {
			return <-d.result
		}
		return errors.New("the program exited before it reported on the prompt")
	case <-time.After(confirmTimeout):
		return typist.ErrUnconfirmed
	}
}

// typeText puts the text into the program's input box, and does not submit it.
func (c controls) typeText(ctx context.Context, text string) error {
	c.act() // In a flood, the pane's state may be behind the reports.
	if err := c.mayType(); err != nil {
		return err
	}
	if !c.isAtRest() {
		return fmt.Errorf("%w, since it has just reported another state", typist.ErrNoBox)
	}
	input, err := c.inputFor(text)
	if err != nil {
		return err
	}
	if read := c.options.BoxIsEmpty; read != nil && !agent.Sees(ctx, c.run.Terminal, typist.BoxTimeout, read) {
		return typist.ErrDraft
	} else if !c.boxIsEmpty() {
		return errDraft{}
	}
	typeInput := c.run.Terminal.Type
	if c.options.Type != nil {
		typeInput = c.options.Type
	}
	if err := typeInput(ctx, input); err != nil {
		return err
	}
	if err := wait.Sleep(ctx, c.options.SubmitPause); err != nil {
		return err
	}
	if !c.isAtRest() { // The key that submits must not reach a question that has come meanwhile.
		return typist.ErrBoxGone
	}
	return nil
}

func (c controls) erase(ctx context.Context, failed agent.FailedPrompt) {
	if !failed.Submitted && !failed.CtrlC {
		backspace := agent.Encode(c.run.Terminal, "BSpace")
		_ = c.run.Terminal.Type(ctx, bytes.Repeat(backspace, utf8.RuneCountInString(failed.Text)))
	}
}

func (c controls) Question() question.Question {
	c.mu.Lock()
	defer c.mu.Unlock()
	asking := c.records.summary().asking
	asked := question.Question{Type: question.Dialog, Text: questionText(asking), Key: asking.ID, Unanswerable: true}
	if asking.Kind == "permission" {
		asked.Type = question.Permission
	}
	return asked
}

func (controls) Answer(context.Context, question.Question, question.Reply) error { return errNoAnswers }

func (c controls) Interrupt(ctx context.Context) error {
	c.mu.Lock()
	c.input.interrupted = true
	c.mu.Unlock()
	return agent.Press(ctx, c.run.Terminal, c.options.InterruptKey)
}
