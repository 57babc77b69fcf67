package top

import (
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/transcript"
	"github.com/berth/berth/supervisor/api"
)

func TestTheAnswerIsTheEndOfItsTurn(t *testing.T) {
	reply := func(text string) transcript.Entry { return transcript.Entry{Kind: transcript.Reply, Text: text} }
	tool, failure := transcript.Entry{Kind: transcript.Tool}, transcript.Entry{Kind: transcript.Error, Text: "busy"}
	for want, entries := range map[string][]transcript.Entry{
		"one\n\ntwo":                        {reply("looking"), tool, reply("one"), reply("two")},
		"trying\n\nbusy":                    {reply("looking"), tool, reply("trying"), tool, failure},
		"The turn ended without an answer.": {tool},
	} {
		if got := ansi.Strip(ui.Render(answerIn(entries)(ui.AnyBackground, 40))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAnEarlierAnswerDoesNotPassForThatOfATurnThatWasNotSaved(t *testing.T) {
	saved := said{prompt: "earlier", text: wrapped(ui.Plain.Of("All green.")), last: transcript.Reply}
	for want, pane := range map[string]api.Pane{
		"earlier: All green.":             {Prompt: "earlier", Outcome: sidecar.Done},
		"next: it broke":                  {Prompt: "next", Failure: &sidecar.Failure{Message: "it broke"}},
		"next: The turn was interrupted.": {Prompt: "next", Outcome: sidecar.Interrupted},
	} {
		last := lastOf(pane, saved)
		if got := last.prompt + ": " + ansi.Strip(ui.Render(last.text(ui.AnyBackground, 40))); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
