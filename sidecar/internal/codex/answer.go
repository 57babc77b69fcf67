package codex

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
)

const (
	// mostEscapes bounds how many questions in a row an interrupt denies with Esc.
	mostEscapes = 8
	// keyTimeout is how long a dialog has to follow a key.
	keyTimeout = 10 * time.Second
	// signInPause outlasts the second after one Enter in which the sign-in ignores another.
	signInPause = 2 * time.Second
)

var errFormDraft = errors.New("the form's text box may hold a draft, which the answer would be mixed with; " +
	"attach to submit or clear that")

// errUnknownScreen is why berth presses no key. Even Esc accepts some of Codex's dialogs.
var errUnknownScreen = errors.New("berth does not know what Esc would do on the screen that Codex shows, " +
	"so it pressed no key; attach, or answer with the number of an option if it lists any")

func (t *tui) Answer(ctx context.Context, asked question.Question, reply question.Reply) error {
	d := agent.Look(t.Terminal, readDialog)
	if !t.questionOf(d).Same(asked) {
		return question.ErrChanged
	}
	var err error
	switch {
	case reply.Deny && len(reply.Picks) == 0:
		err = t.deny(ctx, d)
	case d.starts == modelAsks:
		return t.answerModel(ctx, d, len(asked.Options), reply)
	case d.isField():
		return t.answerField(ctx, d, reply)
	case reply.ReasonFollows && d.has(turnGoesOn):
		var ended bool
		ended, err = t.refuse(d, func() error { return t.pick(ctx, d, reply.Picks[0]) })
		if !ended && err == nil {
			err = t.escape(ctx)
		}
	default:
		err = t.pick(ctx, d, reply.Picks[0])
	}
	if err == nil {
		t.calls.markAnswered(asked.Key)
	}
	return err
}

// pick accepts an option. A menu may have stood in for it while it was out of view, so it is checked once it shows.
func (t *tui) pick(ctx context.Context, d dialog, option int) error {
	if d.title == notSignedIn {
		t.AwaitDrawn(ctx, time.Time{}, signInPause)
	}
	wanted := d.knownLabel(option)
	for at := d.chosen; ; {
		if err := t.step(ctx, d, nil, func(now dialog) bool {
			return now.chosen == at && (at != option || wanted == "" || now.knownLabel(option) == wanted)
		}); err != nil {
			return err
		}
		var key string
		switch {
		case at < option:
			key, at = t.keyIn(d, "move_down", "Down"), at+1
		case at > option:
			key, at = t.keyIn(d, "move_up", "Up"), at-1
		default:
			return agent.Press(ctx, t.Terminal, t.keyIn(d, "accept", "Enter"))
		}
		if err := agent.Press(ctx, t.Terminal, key); err != nil {
			return err
		}
	}
}

func (t *tui) keyIn(d dialog, action, usual string) string {
	if d.has(fixedKeys) {
		return usual
	}
	return t.config.keyFor(action, usual, "list")
}

// takesNotes reports whether the box for notes is open under a question of the model's. It may be out of view.
func (d dialog) takesNotes() bool { return strings.Contains(flatten(d.footer), "to clear notes") }

// answerModel gives a free text as the notes to the option after the model's own.
func (t *tui) answerModel(ctx context.Context, d dialog, other int, reply question.Reply) error {
	if d.takesNotes() {
		if d.box != draft.Empty {
			return errFormDraft
		}
		closed := func(now dialog) bool { return !now.takesNotes() }
		if err := t.step(ctx, d, agent.Encode(t.Terminal, "Tab"), closed); err != nil {
			return err
		}
	}
	if reply.Text == "" {
		return t.pick(ctx, d, reply.Picks[0])
	}
	if err := t.pick(ctx, d, other); err != nil {
		return err
	}
	if err := t.step(ctx, d, nil, dialog.takesNotes); err != nil {
		return err
	}
	return t.enterText(ctx, d, reply.Text)
}

// answerField returns Codex's own words for a value that it turns down, and takes that value out again.
func (t *tui) answerField(ctx context.Context, d dialog, reply question.Reply) (err error) {
	switch {
	case len(reply.Picks) > 0:
		return t.pick(ctx, d, reply.Picks[0])
	case d.box == draft.Hidden: // Backspace leaves no option chosen.
		return agent.Press(ctx, t.Terminal, "BSpace Enter")
	case d.box == draft.Filled:
		return errFormDraft
	}
	if err := t.enterText(ctx, d, reply.Text); err != nil {
		return err
	}
	var now dialog
	agent.Sees(ctx, t.Terminal, keyTimeout, func(s *screen.Screen) bool {
		now = readDialog(s)
		return !now.continues(d) || now.complaint() != ""
	})
	if !now.continues(d) || now.complaint() == "" {
		return nil
	}
	t.erase(ctx, reply.Text)
	_ = t.step(ctx, d, nil, func(now dialog) bool { return now.box == draft.Empty }) // Otherwise it is a draft.
	return fmt.Errorf("the form does not take that answer: %s", now.complaint())
}

// complaint returns the sentence between a field's text box and its list of keys, or "".
func (d dialog) complaint() string {
	below := d.footer[strings.LastIndex(d.footer, "\n\n")+1:]
	return flatten(below[:strings.LastIndex(below, ".")+1])
}

// enterText puts a text in a form's empty box, and submits it.
func (t *tui) enterText(ctx context.Context, d dialog, text string) error {
	if text != "" {
		input, _ := pastes(draft.Typable(text)) // It cannot fail.
		if err := t.step(ctx, d, input, func(now dialog) bool { return now.box != draft.Empty }); err != nil {
			return err
		}
	}
	return agent.Press(ctx, t.Terminal, t.config.submitKey())
}

// step types some input, and waits until that is done in the same dialog.
func (t *tui) step(ctx context.Context, d dialog, input []byte, done func(dialog) bool) error {
	if err := t.Terminal.Type(ctx, input); err != nil {
		return err
	}
	if !agent.Sees(ctx, t.Terminal, keyTimeout, func(s *screen.Screen) bool {
		now := readDialog(s)
		return now.continues(d) && done(now)
	}) {
		return question.ErrChanged
	}
	return nil
}

// deny refuses what is asked, and ends the turn.
func (t *tui) deny(ctx context.Context, d dialog) error {
	switch {
	case d.has(escapeAccepts):
		return t.pick(ctx, d, len(d.menus[0])-1)
	case d.has(turnGoesOn), d.about == question.Form:
		return t.escape(ctx)
	case !d.known() && !agent.Look(t.Terminal, offersEscape):
		return errUnknownScreen
	default:
		return agent.Press(ctx, t.Terminal, t.cancelKey(d))
	}
}

func (t *tui) interruptKey() string { return t.config.keyFor("interrupt_turn", "Escape", "chat") }

func (t *tui) cancelKey(d dialog) string {
	if !d.known() {
		return "Escape" // The screen has named it.
	}
	if d.starts == modelAsks && !d.takesNotes() {
		return t.interruptKey()
	}
	return t.keyIn(d, "cancel", "Escape")
}

// Interrupt implements [agent.Controls]. No key stops a subagent, so the pane only ceases to wait for those.
func (t *tui) Interrupt(ctx context.Context) error {
	t.mu.Lock()
	clear(t.subagents)
	idle := t.state == wire.Idle && !t.offers && t.becomeIdle()
	t.mu.Unlock()
	if idle {
		return nil
	}
	return t.escape(ctx)
}

// escape ends the turn, with Esc at each question that shows.
func (t *tui) escape(ctx context.Context) error {
	for range mostEscapes {
		var d dialog
		if !agent.Sees(ctx, t.Terminal, typist.BoxTimeout, func(s *screen.Screen) bool {
			d = readDialog(s)
			return d.known() && !d.has(escapeAccepts) || readBox(s) != draft.Hidden || offersEscape(s)
		}) {
			return errUnknownScreen
		}
		t.mu.Lock()
		asking := t.state == wire.Blocked && t.turn != nil || t.offers
		t.mu.Unlock()
		if !asking {
			return agent.Press(ctx, t.Terminal, t.interruptKey())
		}
		ended, err := t.refuse(d, func() error { return agent.Press(ctx, t.Terminal, t.cancelKey(d)) })
		if ended || err != nil {
			return err
		}
	}
	return nil
}

// refuse presses the keys that refuse a dialog, and reports whether that has ended the turn. Where it cancels
// only the call, refuse returns at the next report, so that the turn can be ended before the model goes on.
func (t *tui) refuse(d dialog, press func() error) (ended bool, _ error) {
	t.mu.Lock()
	before := t.current
	t.mu.Unlock()
	if err := press(); err != nil {
		return false, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	over := func() bool { return t.turn == nil || t.state == wire.Idle }
	t.awaitReport(reportLag, func() bool { return over() || d.has(turnGoesOn) && t.current != before })
	return over(), nil
}
