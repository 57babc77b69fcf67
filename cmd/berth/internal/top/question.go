package top

import (
	"context"
	"errors"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/supervisor/api"
)

// questionInterval finds the changes that cause no event, as when somebody at the agent's terminal goes on in a form.
const questionInterval = 2 * time.Second

// An asked is a question with its layout.
type asked struct {
	question.Question
	text layout
}

func newAsked(q question.Question) asked {
	return asked{q, cached(func(t ui.Theme, width int) []ui.Line { return t.Question(q, width) })}
}

func (m *model) readQuestion(ctx context.Context, pane api.Pane, last asked) (asked, error) {
	now, err := m.Client.Question(ctx, pane.ID)
	if err == nil && now.ID == last.ID {
		return last, nil
	}
	return newAsked(now.Question), err
}

// options draws what stays in view under the question.
func (q asked) options(t ui.Theme, ticked []int, width int) (rows []ui.Line) {
	if q.Truncated {
		rows = ui.Bold.And(t.Alarm).Of("This is only part of it. Attach to see more.").Wrap(width)
	}
	rows = append(rows, t.Options(q.Question, ticked, width)...)
	switch {
	case q.FreeText && len(q.Options) == 0:
		rows = append(rows, t.Muted.Of("It takes your own words.").Wrap(width)...)
	case !q.Answerable():
		rows = append(rows, t.Muted.Of("berth finds no options. Attach to answer it.").Wrap(width)...)
	}
	return rows
}

// An answering is the dialog in which the person answers one question. Its keys name that question's id.
type answering struct {
	*dialog
	m *model
	// asked has no id until the question has been read.
	asked  asked
	ticked []int
	// warned is the picks that the person has been warned of, and gives by repeating them.
	warned []string
	// sending is set while an answer is on its way.
	sending bool
}

func (m *model) answer(pane api.Pane) tea.Cmd {
	a := &answering{m: m, dialog: &dialog{pane: pane, replacesDetail: true, showsQuestion: true}}
	a.update, m.dialog = a.follow, a.dialog
	return nil
}

// follow shows the question once it is read, and calls the dialog off when another has taken its place.
func (a *answering) follow() (work tea.Cmd) {
	m, now := a.m, &a.m.question
	asks := m.panes[a.pane.ID].State == sidecar.Blocked && m.lost == nil
	a.title, a.choices, a.confirms = label(a.pane)+" asks", nil, !a.sending
	switch {
	case a.sending:
		a.title = "Answering " + label(a.pane) + "…"
	case a.asked.ID != "":
		a.stale = a.stale || !asks || now.has() && now.value.ID != a.asked.ID
	case !asks:
		a.write(wrapped(m.theme.Muted.Of("It asks nothing now.")))
	case !now.has():
		a.write(m.unreadQuestion(m.panes[a.pane.ID]))
	default:
		a.asked = now.value
		a.write(a.asked.text)
		a.footer = func(t ui.Theme, width int) []ui.Line { return a.asked.options(t, a.ticked, width) }
		work = m.confirm(a.dialog, m.shown)
	}
	if a.asked.ID != "" && !a.sending {
		a.choices = a.answers()
	}
	return work
}

// unreadQuestion stands in for a question while it is being read, or if it cannot be.
func (m *model) unreadQuestion(pane api.Pane) layout {
	why := m.theme.Muted.Paragraphs("Reading…")
	if err := m.question.err; err != nil {
		why = m.theme.Bad.Paragraphs(err.Error())
	}
	return wrapped(ui.Stack(ui.Bold.Paragraphs(pane.Question), why)...)
}

func (a *answering) answers() (choices []choice) {
	m, q := a.m, a.asked
	if q.Unanswerable {
		return nil
	}
	offer := func(offered bool, key, verb string, do func() tea.Cmd) {
		if offered {
			choices = append(choices, m.staying(key, verb, do))
		}
	}
	word := func(key, verb, word string) {
		offer(q.Takes(word), key, verb, func() tea.Cmd { return a.give([]string{word}, "") })
	}
	word("y", "allow once", question.WordAllow)
	if q.Multiple {
		choices = append(choices, m.numbered(len(q.Options), "tick", a.tick)...)
		offer(len(a.ticked) > 0, "enter", "send", func() tea.Cmd { return a.give(a.places(), "") })
	} else {
		pick := func(index int) tea.Cmd { return a.give([]string{question.Place(index)}, "") }
		choices = append(choices, m.numbered(len(q.Options), "pick", pick)...)
	}
	offer(q.FreeText, "t", "type", func() tea.Cmd { return a.ask("your answer", a.places()) })
	offer(q.Optional, "s", "skip", func() tea.Cmd { return a.give([]string{question.WordSkip}, "") })
	word("A", "always", question.WordAlways)
	word("n", "deny", question.WordDeny)
	offer(q.Type != question.Trust, "m", "deny, say why", func() tea.Cmd {
		return a.ask("deny, because", []string{question.WordDeny})
	})
	return choices
}

func (a *answering) tick(index int) tea.Cmd {
	if at := slices.Index(a.ticked, index); at >= 0 {
		a.ticked = slices.Delete(a.ticked, at, at+1)
	} else {
		a.ticked = append(a.ticked, index)
	}
	return nil
}

func (a *answering) places() (picks []string) {
	for _, index := range a.ticked {
		picks = append(picks, question.Place(index))
	}
	return picks
}

// ask lets the person type the message that goes with the picks.
func (a *answering) ask(label string, picks []string) tea.Cmd {
	a.m.compose(draft{a.pane.ID, message}, label, func(text string) tea.Cmd { return a.give(picks, text) })
	return nil
}

// warning returns why a reply must be given twice, or "".
func (a *answering) warning(reply question.Reply) string {
	switch {
	case reply.Deny || len(reply.Picks) == 0:
		return ""
	case !a.endSeen:
		return "You have not seen all of it."
	case a.asked.Truncated:
		return "berth has only part of it."
	case a.asked.Options[reply.Picks[0]].Drastic:
		return "That goes far beyond what is asked."
	}
	return ""
}

// give sends an answer. Its text is kept as a draft unless the agent gets it.
func (a *answering) give(picks []string, text string) tea.Cmd {
	m, typed, answer := a.m, draft{a.pane.ID, message}, api.Answer{ID: a.asked.ID, Picks: picks, Message: text}
	reply, err := a.asked.Resolve(answer)
	if a.stale {
		err = question.ErrChanged
	}
	if err != nil {
		m.fail(m.keepAfter(err, typed, text))
		return nil
	}
	if warning := a.warning(reply); warning != "" && !slices.Equal(picks, a.warned) {
		a.warned = picks
		m.keep(typed, text)
		m.fail(errors.New(warning + " To go ahead, give that answer again."))
		return m.confirm(a.dialog, m.clock())
	}
	a.sending = true
	did := "Answered " + label(a.pane)
	if reply.Deny {
		did = "Denied " + label(a.pane)
	}
	return call(m, "Answering "+label(a.pane), did, func() (api.Pane, error) {
		return m.Client.Answer(m.ctx, a.pane.ID, answer)
	}, func(answered api.Pane, err error) {
		a.sending = false
		if err != nil {
			m.fail(m.keepAfter(err, typed, text))
			return
		}
		if reply.Deny && text == "" { // Otherwise the turn goes on, and the person has not seen its end.
			m.markSeen(answered, nil)
		}
		a.goOn(!reply.Deny && a.asked.Part < a.asked.Parts)
	})
}

// goOn follows an answer with the next part of its form, or else with the list.
func (a *answering) goOn(morePartsFollow bool) {
	if a.m.selected == a.pane.ID {
		a.m.question.forget()
	}
	if a.m.dialog != a.dialog {
		return
	}
	a.m.dialog = nil
	if morePartsFollow {
		a.m.answer(a.pane)
	}
}
