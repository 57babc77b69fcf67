package ui

import (
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/markdown"
	"github.com/berth/berth/sidecar/question"
)

// Question draws all that an agent asks, but for its options.
func (t Theme) Question(q question.Question, width int) []Line {
	var command []Line
	if q.Command != "" {
		command = Hang(t.Muted.Of("$ "), t.Accent.Paragraphs(q.Command), width)
	}
	return Stack(WrapAll(Bold.Paragraphs(q.Heading()), width), command, WrapAll(Plain.Paragraphs(q.Detail), width),
		t.Patch(q.ShownDiff(), width), t.Markdown(q.Plan, width))
}

// Options draws a question's options with their numbers. If it takes several, ticked has the indexes of those picked.
func (t Theme) Options(q question.Question, ticked []int, width int) (rows []Line) {
	kinds := map[question.Kind]Style{question.Once: t.Good, question.Always: t.Alarm, question.Deny: t.Bad}
	for i, option := range q.Options {
		number := Bold.And(kinds[option.Kind]).Of(question.Place(i) + " ")
		if slices.Contains(ticked, i) {
			number = Join(number, Bold.And(t.Good).Of("[x] "))
		} else if q.Multiple {
			number = Join(number, t.Muted.Of("[ ] "))
		}
		label := Plain.Of(option.Label)
		if option.Drastic {
			label = Join(label, t.Muted.Of(" (drastic)"))
		} else if option.Kind != question.Choice {
			label = Join(label, t.Muted.Of(" ("+string(option.Kind)+")"))
		}
		text := []Line{label}
		if option.Description != "" {
			text = []Line{Join(label, t.Muted.Of(" · "+option.Description))}
			if number.Width()+text[0].Width() > width {
				text = []Line{label, t.Muted.Of(option.Description)}
			}
		}
		rows = append(rows, Hang(number, text, width)...)
	}
	return rows
}

// Patch colours a patch. With git's own colours, escape sequences in a file's text could not be told from git's.
func (t Theme) Patch(patch string, width int) (rows []Line) {
	inHunk := !strings.HasPrefix(patch, "--- ")
	for _, l := range Plain.Paragraphs(patch) {
		switch text := l[0].Text; {
		case strings.HasPrefix(text, "diff "):
			l[0].Style, inHunk = Bold, false
		case strings.HasPrefix(text, "@@"):
			l[0].Style, inHunk = t.Accent, true
		case !inHunk:
			l[0].Style = t.Muted
		case strings.HasPrefix(text, "+"):
			l[0].Style = t.Good
		case strings.HasPrefix(text, "-"):
			l[0].Style = t.Bad
		}
		// The rest of a long line is marked, so that it cannot pass for another line.
		sign, rest := l.Split(1)
		for _, row := range rest.Wrap(width - 1) {
			rows, sign = append(rows, Join(sign, row)), t.Muted.Of("…")
		}
	}
	return rows
}

// Markdown draws a model's text.
func (t Theme) Markdown(text string, width int) (rows []Line) {
	colours := markdown.Theme{Accent: markdown.Style(t.Accent), Muted: markdown.Style(t.Muted)}
	for _, spans := range markdown.Render(text, width, colours) {
		var l Line
		for _, span := range spans {
			l = append(l, Style(span.Style).Of(span.Text)...)
		}
		rows = append(rows, l.Wrap(width)...) // Cleaning can make a row wider.
	}
	return rows
}
