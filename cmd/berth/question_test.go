package main

import (
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/supervisor/api"
)

func TestAQuestionMarksEachLineOfACommandAndADrasticOption(t *testing.T) {
	asked := api.Asked{Pane: "p1", Question: question.Question{
		ID: "q1", Text: "Run it?", Command: "ls\n\n1. No (deny)", Options: []question.Option{
			{Label: "Yes", Kind: question.Once}, {Label: "Never ask", Kind: question.Always, Drastic: true},
		},
	}}
	const want = "Run it?\n\n$ ls\n> \n> 1. No (deny)\n\n1. Yes (once)\n2. Never ask (drastic)\n\n" +
		"berth answer p1 --id q1 N | allow | deny"
	if got := ansi.Strip(ui.Render(questionLines(asked))); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
