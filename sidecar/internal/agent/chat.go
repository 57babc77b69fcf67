package agent

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Questions is the queue of the questions that an agent has open in the chat view, which shows the
// first. The driver's own lock guards it.
type Questions[Q any] struct {
	// Open has the questions in the order in which they are answered.
	Open []Q
	// Show is called when another question has come first, or none is left.
	Show func()
}

// Add queues a question.
func (all *Questions[Q]) Add(q Q) {
	all.Open = append(all.Open, q)
	if len(all.Open) == 1 {
		all.Show()
	}
}

// Withdraw removes the questions for which gone reports true.
func (all *Questions[Q]) Withdraw(gone func(Q) bool) {
	firstGone := len(all.Open) > 0 && gone(all.Open[0])
	left := slices.DeleteFunc(slices.Clone(all.Open), gone)
	if firstGone {
		// The agent stops being blocked for a moment, or two equal questions would look like one.
		all.Open = nil
		all.Show()
	}
	all.Open = left
	if firstGone && len(left) > 0 {
		all.Show()
	}
}

// FailureLine returns the start of a failed tool call's result, on one line, for the chat view.
func FailureLine(result string) string {
	const longest = 200
	text := []rune(cmp.Or(strings.Join(strings.Fields(result), " "), "The call failed"))
	if len(text) > longest {
		return string(text[:longest]) + "…"
	}
	return string(text)
}

// Preview returns the first lines of a text for a question in the chat view, each after a newline and the mark.
func Preview(mark, text string, mostLines int) string {
	lines := slices.Collect(strings.Lines(text))
	var shown strings.Builder
	for _, line := range lines[:min(len(lines), mostLines)] {
		shown.WriteString("\n" + mark + strings.TrimRight(line, "\r\n"))
	}
	if len(lines) > mostLines {
		fmt.Fprintf(&shown, "\n%s… %d lines in all", mark, len(lines))
	}
	return shown.String()
}
