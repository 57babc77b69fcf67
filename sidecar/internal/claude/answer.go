package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// Claude ignores an approval or a denial just after it has drawn a dialog, and an approval
	// within a second of the last key. These two waits are longer than that.
	dialogGuard = 500 * time.Millisecond
	typingGuard = 1500 * time.Millisecond
	// keyTimeout is how long a dialog has to follow a key.
	keyTimeout = 10 * time.Second
)

var (
	errNoReaction = errors.New("the agent's dialog does not follow berth's keys; attach to answer it")
	errTypedInto  = errors.New("the agent's dialog has text that was typed into it; attach to answer it")
)

func (t *tui) Answer(ctx context.Context, asked question.Question, reply question.Reply) (err error) {
	elicits := agent.Look(t.terminal, t.read).elicits
	if reply.Text != "" && !elicits {
		reply.Text, err = typable(reply.Text)
	}
	if err != nil {
		return err
	}
	cancels := reply.Deny && len(reply.Picks) == 0 && reply.Text == ""
	if !elicits || reply.Deny || asked.Type == question.Trust || asked.Type == question.Dialog {
		_ = wait.Sleep(ctx, dialogGuard)
		_ = wait.Sleep(ctx, time.Until(t.terminal.LastKey().Add(typingGuard)))
	}
	a := &answering{tui: t, asked: agent.Look(t.terminal, t.read)}
	a.now = a.asked
	switch {
	case !a.asked.Same(asked):
		return question.ErrChanged
	case elicits:
		err = a.elicit(ctx, reply, cancels)
	case cancels:
		err = a.finish(ctx, t.keyIn(a.now, denyAction))
	case reply.Deny && reply.Text != "":
		err = a.giveReason(ctx, reply)
	case a.asked.keys != nil:
		err = a.finish(ctx, a.asked.keys[reply.Picks[0]])
	default:
		err = a.choose(ctx, reply)
	}
	if err == nil {
		t.reportNextPart()
	}
	return err
}

// reportNextPart names the part of a form that is asked now. Claude's own report names only the first.
func (t *tui) reportNextPart() {
	next := agent.Look(t.terminal, t.read)
	t.mu.Lock()
	defer t.mu.Unlock()
	if next.Part > 1 && next.asking.reports == t.reports {
		t.pane.Block(agent.Blocked{Text: next.Heading(), Choice: true})
	}
}

// typable returns a text as a dialog's field keeps it, and refuses one with a character that the field would drop.
func typable(text string) (string, error) {
	p, err := agent.InputBox{Longest: longestPrompt, Tab: tabAsTyped}.Prompt(text)
	return p.Text, cmp.Or(err, agent.CheckRunes(p.Text, isDropped))
}

// answering works one dialog. It presses a key only when it has just seen that dialog.
type answering struct {
	*tui
	// asked is the reading that the reply is for, and now the latest.
	asked, now reading
}

// stillAsked leaves out the options and the details, which change as a list scrolls or a field fills.
func (a *answering) stillAsked() bool {
	return a.now.Key == a.asked.Key && a.now.Part == a.asked.Part &&
		(a.now.Text == a.asked.Text || a.now.headless && strings.HasSuffix(a.asked.Text, a.now.Text))
}

// sees reads the screen until something holds, and reports whether it did so in time.
func (a *answering) sees(ctx context.Context, holds func() bool) bool {
	return agent.Sees(ctx, a.terminal, keyTimeout, func(s *screen.Screen) bool {
		a.now = a.read(s)
		return holds()
	})
}

// await waits until the dialog that was asked shows something.
func (a *answering) await(ctx context.Context, shows func() bool) error {
	switch {
	case a.sees(ctx, func() bool { return a.stillAsked() && shows() }):
		return nil
	case a.stillAsked():
		return errNoReaction
	default:
		return question.ErrChanged
	}
}

func (a *answering) press(ctx context.Context, what action) error {
	return agent.Press(ctx, a.terminal, a.keyIn(a.now, what))
}

// finish presses the key that ends the dialog, and waits until Claude has taken it.
func (a *answering) finish(ctx context.Context, key string) error {
	if err := agent.Press(ctx, a.terminal, key); err != nil {
		return err
	}
	from := a.now.at
	// Of a question that is followed by its equal, all that may show is that the pointer is back at the top.
	repeats := a.asked.Type == question.Permission || a.asked.Type == question.Form
	startsOver := func() bool { return repeats && from != 1 && a.now.at == 1 }
	switch moved := a.sees(ctx, func() bool { return !a.stillAsked() || startsOver() }); {
	case ctx.Err() != nil: // The answer has ended Claude, which leaves its dialog on the screen.
	case !moved:
		return errors.New("the answer was sent, but the agent still shows the same question")
	case a.stillAsked():
		a.mu.Lock()
		defer a.mu.Unlock()
		a.reports++
	}
	return nil
}

// keyIn returns the key for an action. Claude follows the person's bindings only in
// a plain list, and there moves and accepts by them only outside a field.
func (t *tui) keyIn(r reading, what action) string {
	label := r.row(r.at).text()
	inField := r.at == r.field || r.isEmptyField(r.at) || strings.HasPrefix(label, changePlanLabel) ||
		strings.HasPrefix(label, "Yes, and don’t ask again for:")
	switch {
	case r.elicits:
		return t.store.keyFor(dismissAction)
	case r.boxes || r.previews || r.at == onChat || inField && what != denyAction:
		return what.usualKey
	default:
		return t.store.keyFor(what)
	}
}

// moveTo moves the pointer to a row, one step at a time.
func (a *answering) moveTo(ctx context.Context, number int) error {
	if a.now.at != number && a.now.isEmptyField(a.now.at) {
		// An open field may keep the arrow keys to itself.
		if err := a.toggleField(ctx, false); err != nil {
			return err
		}
	}
	for a.now.at != number {
		from, step := a.now.at, downAction
		if from > number {
			step = upAction
		}
		if err := a.press(ctx, step); err != nil {
			return err
		}
		moved := func() bool { return a.now.at != 0 && a.now.at != from && (a.now.at < from) == (step == upAction) }
		if err := a.await(ctx, moved); err != nil {
			return err
		}
		if a.now.at != number && (a.now.at < number) != (from < number) {
			return errors.New("the agent's dialog does not let that option be picked")
		}
	}
	return nil
}

// choose gives a reply that has picks, the person's own words, or both.
func (a *answering) choose(ctx context.Context, reply question.Reply) (err error) {
	switch {
	case a.asked.boxes:
		err = a.tick(ctx, reply)
	case reply.Text != "":
		err = a.typeOwnAnswer(ctx, reply.Text)
	default:
		err = a.pick(ctx, reply.Picks[0])
	}
	if err != nil || a.asked.Type != question.Form || a.asked.reviews() {
		return err
	}
	return a.submitForm(ctx)
}

func (a *answering) pick(ctx context.Context, option int) error {
	number := a.asked.first + option
	if err := a.moveTo(ctx, number); err != nil {
		return err
	}
	// Claude adds and drops options when the terminal's width changes.
	if i := number - a.now.first; i >= len(a.now.Options) || a.now.Options[i].Label != a.asked.Options[option].Label {
		return question.ErrChanged
	}
	return a.finish(ctx, a.keyIn(a.now, acceptAction))
}

// tick leaves exactly the reply's boxes ticked, whatever the person has done to them, and submits the list.
func (a *answering) tick(ctx context.Context, reply question.Reply) error {
	if a.asked.Truncated {
		return errors.New("the pane is too small to show all boxes of the list; attach to answer it")
	}
	for number := 1; number <= max(len(a.asked.Options), a.asked.field); number++ {
		if err := a.moveTo(ctx, number); err != nil {
			return err
		}
		wanted := slices.Contains(reply.Picks, number-1)
		var err error
		switch {
		case number == a.asked.field && reply.Text != "":
			wanted, err = true, a.fill(ctx, ownAnswerLabel, reply.Text)
		case a.now.row(number).ticked != wanted:
			err = a.press(ctx, acceptAction)
		}
		if err == nil {
			err = a.await(ctx, func() bool { return a.now.row(number).ticked == wanted })
		}
		if err != nil {
			return err
		}
	}
	if err := a.moveTo(ctx, onSubmit); err != nil {
		return err
	}
	return a.finish(ctx, "Enter")
}

func (a *answering) typeOwnAnswer(ctx context.Context, text string) error {
	if err := a.moveTo(ctx, a.asked.field); err != nil {
		return err
	}
	return a.fillAndSend(ctx, ownAnswerLabel, text)
}

func (a *answering) giveReason(ctx context.Context, reply question.Reply) error {
	number := a.asked.reasonRow()
	if len(reply.Picks) > 0 && a.asked.first+reply.Picks[0] != number {
		return fmt.Errorf("only option %d takes a reason", number-a.asked.first+1)
	}
	if err := a.moveTo(ctx, number); err != nil {
		return err
	}
	if a.asked.Type == question.Plan {
		return a.fillAndSend(ctx, changePlanLabel, reply.Text)
	}
	if a.now.row(number).text() == denyLabel {
		if err := a.toggleField(ctx, true); err != nil {
			return err
		}
	}
	return a.fillAndSend(ctx, denyLabel, reply.Text)
}

// toggleField opens or closes the field of a Yes or a No.
func (a *answering) toggleField(ctx context.Context, open bool) error {
	if err := agent.Press(ctx, a.terminal, "Tab"); err != nil {
		return err
	}
	return a.await(ctx, func() bool { return a.now.isEmptyField(a.now.at) == open })
}

// fill types into the field at the pointer, which must show only its own label.
func (a *answering) fill(ctx context.Context, label, text string) error {
	if !strings.HasPrefix(a.now.row(a.now.at).text(), label) {
		return errTypedInto
	}
	if strings.HasSuffix(text, `\`) { // It would make a line break of the Enter.
		text += " "
	}
	if err := a.terminal.Type(ctx, pastesOf(text)); err != nil {
		return err
	}
	if !a.sees(ctx, func() bool { return a.now.holds(text) }) {
		return errNoReaction
	}
	return nil
}

func (a *answering) fillAndSend(ctx context.Context, label, text string) error {
	if err := a.fill(ctx, label, text); err != nil {
		return err
	}
	if a.now.asking != a.asked.asking {
		return question.ErrChanged
	}
	return a.finish(ctx, "Enter")
}

// submitForm confirms the review that follows the last part of a form, if that is what comes next.
func (a *answering) submitForm(ctx context.Context) error {
	a.sees(ctx, func() bool { return a.now.asking != a.asked.asking || a.now.Answerable() })
	if a.now.asking != a.asked.asking || !a.now.reviews() {
		return nil
	}
	_ = wait.Sleep(ctx, dialogGuard)
	a.asked = a.now
	if err := a.await(ctx, a.now.reviews); err != nil {
		return err
	}
	return a.pick(ctx, 0)
}

// elicit answers an MCP server. Claude goes on after a denial, so the word "deny" also interrupts it.
func (a *answering) elicit(ctx context.Context, reply question.Reply, endsTurn bool) error {
	err := a.elicitations.answer(ctx, a.asked.dialog, reply, func() error {
		a.now = agent.Look(a.terminal, a.read)
		if a.now.Key != a.asked.Key {
			return question.ErrChanged
		}
		return a.press(ctx, denyAction)
	})
	if err != nil || !endsTurn {
		return err
	}
	a.sees(ctx, func() bool { return a.now.asking != a.asked.asking })
	if a.lastReport().State == "working" {
		return a.tui.press(ctx, interruptAction)
	}
	return nil
}
