package gemini

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/question"
)

const (
	// escapeTimeout is how long a turn has to end before Esc is pressed again.
	// The first may only close a list of completions, or leave vim's insert mode.
	escapeTimeout = 3 * time.Second
	mostEscapes   = 3
	mostDialogs   = 20
	// longestDenied is how many bytes of a denied command or diff the model is reminded of.
	longestDenied = 2000
)

var errUnknownScreen = errors.New("berth does not know the screen that the agent shows, so it presses no key; " +
	"attach, and press Esc")

func (t *tui) Answer(ctx context.Context, asked question.Question, reply question.Reply) error {
	now := t.readNow()
	filler := formFiller{ctx: ctx, terminal: t.terminal, keys: t.keys, place: now.place, shown: now.dialog}
	switch {
	case now.Type == "" || !now.Same(asked):
		return question.ErrChanged
	case now.Type == question.Plan && (!reply.Deny || reply.Text != ""):
		return filler.fill([]formPart{planPart()}, []question.Reply{asFeedback(reply)})
	case now.Type == question.Form && !reply.Deny:
		if replies := t.collect(now, reply); replies != nil {
			return filler.fill(now.request.input.Questions, replies)
		}
		return nil
	case reply.Deny:
		t.noteDenied(now)
	}
	switch {
	case len(reply.Picks) > 0:
		return t.terminal.Type(ctx, []byte(strconv.Itoa(reply.Picks[0]+1)))
	case now.dialog.kind != "": // One Esc refuses only one of several parallel calls, and the turn would go on.
		return t.Interrupt(ctx)
	default:
		return agent.Press(ctx, t.terminal, t.cancelKey(now.dialog))
	}
}

// collect takes the reply to a part of a form. After the last, it returns them all.
func (t *tui) collect(now reading, reply question.Reply) []question.Reply {
	t.mu.Lock()
	defer t.mu.Unlock()
	replies := append(slices.Clone(now.request.replies), reply)
	if now.Part < now.Parts {
		now.request.replies = replies
		t.review()
		return nil
	}
	return replies
}

// planPart returns the form in which Gemini asks about a plan.
func planPart() formPart {
	return formPart{
		Options: make([]struct{ Label, Description string }, len(planOptions)), Placeholder: "Type your feedback...",
	}
}

// asFeedback quotes a reason that Gemini would take for one of the options that approve a plan.
func asFeedback(reply question.Reply) question.Reply {
	for _, option := range planOptions {
		if agent.Letters(option.Label) == agent.Letters(reply.Text) {
			reply.Text = strconv.Quote(reply.Text)
		}
	}
	return reply
}

// noteDenied remembers a call for [tui.notice].
func (t *tui) noteDenied(now reading) {
	if now.dialog.kind == "" {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	q := now.Shortened(longestDenied)
	t.denied = append(t.denied, strconv.Quote(strings.TrimSpace(q.Text+"\n"+q.Command+q.Diff+q.Detail)))
}

// notice also tells the model what was denied, since Gemini takes a denied call out of the conversation.
func (t *tui) notice() agent.Notice {
	notice := t.pane.Notice()
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, denied := range t.denied {
		notice.Model = strings.TrimSpace(notice.Model +
			"\nIn the last turn the user denied a tool call of yours, so it was not made. They were asked: " + denied)
	}
	t.denied = nil
	return notice
}

// cancelKey returns the key that refuses what a dialog asks, or without one ends the turn.
func (t *tui) cancelKey(d dialog) string { return cmp.Or(d.stop(), t.keys.cancel) }

// Interrupt implements [agent.Controls]. Each of several parallel calls may have a dialog to refuse first.
func (t *tui) Interrupt(ctx context.Context) error {
	idle := func(s *screen.Screen) bool { return !readView(s).busy }
	for escapes, dialogs := 0, 0; escapes < mostEscapes && dialogs < mostDialogs; {
		if !agent.Sees(ctx, t.terminal, escapeTimeout, func(s *screen.Screen) bool { return readView(s).known() }) {
			return errUnknownScreen
		}
		frame, timeout := agent.Look(t.terminal, readView).frame, escapeTimeout
		if err := agent.Press(ctx, t.terminal, t.cancelKey(parseDialog(frame))); err != nil {
			return err
		}
		closed := func(s *screen.Screen) bool { return readView(s).frame != frame }
		if frame != "" && agent.Sees(ctx, t.terminal, escapeTimeout, closed) {
			dialogs, timeout = dialogs+1, idleLag
		} else {
			escapes++
		}
		if agent.Sees(ctx, t.terminal, timeout, idle) {
			if !t.goesOn(ctx) {
				break
			}
			escapes = 0
		}
	}
	return nil
}
