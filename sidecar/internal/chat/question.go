package chat

import (
	"fmt"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/lineedit"
	"github.com/berth/berth/sidecar/markdown"
	"github.com/berth/berth/sidecar/question"
)

// An openQuestion is the question on screen, and what the person has done about it.
type openQuestion struct {
	question.Question
	shown time.Time
	// scrolled is set once other output follows it.
	scrolled bool
	// answer is a line of its own, so that the draft stays as it is. The keys go to it while it is focused.
	answer  draft
	focused bool
	// unsure is set until a key shows whether the person has seen that the question took the focus.
	unsure bool
	// afterDraft is set if there was a draft when the question came.
	afterDraft bool
	// mistake says why the last Enter gave no answer.
	mistake string
}

// Ask shows a question. Its texts are shown whole, since their ends may be what matters.
func (v *View) Ask(asked question.Question) {
	v.update(func() {
		v.dropQuestion()
		v.stopExpecting()
		v.showQuestion(asked.Shortened(question.Longest))
		q := &openQuestion{Question: asked, shown: time.Now(), afterDraft: v.draft.Text != ""}
		goesOn := v.typedAnswer && asked.Part > 1
		q.focused = q.isTyped() && (goesOn || v.draft.Text == "")
		q.unsure = q.focused && !goesOn
		v.asked, v.typedAnswer, v.lastActivity = q, false, q.shown
	})
}

// Withdraw says that the question is no longer asked.
func (v *View) Withdraw() { v.update(v.dropQuestion) }

// dropQuestion keeps an answer that was not sent, at the end of the draft.
func (v *View) dropQuestion() {
	if v.asked != nil && v.asked.answer.Text != "" {
		if v.draft.Text != "" {
			v.draft.Text += "\n"
		}
		v.draft.Set(v.draft.Text + v.asked.answer.Text)
	}
	v.asked = nil
}

func (v *View) showQuestion(q question.Question) {
	v.startSection(noSection)
	title := q.Text
	if q.Command != "" {
		title = strings.TrimSuffix(title, ": "+q.Command)
	}
	if q.Parts > 1 {
		title += fmt.Sprintf(" (%d of %d)", q.Part, q.Parts)
	}
	v.paragraph(questionMark, warning, bold, title)
	if q.Command != "" {
		v.paragraph(indent+"$ ", faint, plain, q.Command)
	}
	if q.Detail != "" {
		v.paragraph(indent, plain, plain, q.Detail)
	}
	v.showDiff(q.ShownDiff())
	if q.Plan != "" {
		v.finish(nil)
		v.finishLines(indent, markdown.Render(q.Plan, v.draftWidth(), v.canvas.theme()))
	}
	if q.Truncated {
		v.paragraph(noteMark, warning, plain, "This is only a part of it.")
	}
	if q.Diff != "" || q.Plan != "" {
		v.finish(nil)
	}
	for i, option := range q.Options {
		mark := indent + question.Place(i) + " "
		v.paragraph(mark, accent, plain, oneLine(option.Label))
		if option.Description != "" {
			v.paragraph(strings.Repeat(" ", len(mark)), plain, faint, option.Description)
		}
	}
}

// showDiff leaves the first column to the signs, so that the rest of a long line cannot pass for another line.
func (v *View) showDiff(diff string) {
	styles := map[byte]style{'+': added, '-': removed, '@': faint}
	for line := range strings.Lines(diff) {
		sign, text := " ", line
		if strings.ContainsAny(line[:1], `+-@\ `) {
			sign, text = line[:1], line[1:]
		}
		v.paragraph(indent+sign, styles[line[0]], styles[line[0]], text)
	}
}

// status returns the rows that say how to answer.
func (q *openQuestion) status(width int) (rows []row) {
	lead, hints := q.hints()
	if q.mistake != "" {
		lead, hints = q.mistake, ""
	} else if q.scrolled { // The question must not seem to be about the call just above.
		return []row{{{warning, lead + " "}, {plain, oneLine(q.Text)}}}
	}
	text := lead + " " + hints
	for _, s := range lineedit.Wrap(text, width) {
		line := s.Of(text)
		size := min(max(len(lead)-s.Start, 0), len(line))
		rows = append(rows, row{{warning, line[:size]}, {faint, line[size:]}})
	}
	return rows
}

func (q *openQuestion) hints() (lead, hints string) {
	const reason = "Tab adds a reason"
	switch {
	case q.focused && q.wantsReason():
		return "Why not?", "Enter denies; Tab goes back"
	case q.focused:
		return "Answer:", q.typedHints()
	case q.isTyped():
		return "Tab to answer", ""
	case q.isField() && q.Optional:
		return "Which? [" + q.numbers() + "]", "s skips; Esc ends the turn"
	case q.isField():
		return "Which? [" + q.numbers() + "]", "Esc ends the turn"
	case q.CanAllow():
		return "Allow? [y/n]", "or " + q.numbers() + "; " + reason
	default:
		return "Which? [" + q.numbers() + ", or n to deny]", reason
	}
}

func (q *openQuestion) numbers() string {
	if len(q.Options) == 1 {
		return "1"
	}
	return fmt.Sprintf("1-%d", len(q.Options))
}

func (q *openQuestion) typedHints() string {
	var hints []string
	switch {
	case q.Multiple:
		hints = append(hints, "numbers such as 1,2")
	case len(q.Options) > 0:
		hints = append(hints, "a number")
	}
	if q.FreeText {
		hints = append(hints, "your own answer")
	}
	if q.Optional {
		hints = append(hints, `"skip"`)
	}
	return strings.Join(hints, ", ") + ` or "deny", then Enter`
}
