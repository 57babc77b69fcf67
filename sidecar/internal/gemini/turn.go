package gemini

import (
	"strings"

	"github.com/berth/berth/sidecar/internal/wire"
)

// A turn is what is known of the running one. No hook tells how a turn ended,
// and the transcript does.
type turn struct {
	// prompt is empty if no hook has shown it.
	prompt string
	// id is the prompt's in the transcript. A prompt that a hook turns down gets none.
	id string
	// outcome is how it ended, if Gemini writes no more.
	outcome wire.Turn
	// shown is set once the screen has said that Gemini works.
	shown bool
}

// take learns from the next record.
func (t *turn) take(r record) {
	switch text := r.Content.text(); {
	case t.id == "":
		if prompt := r.prompt(); prompt != "" && (t.prompt == "" || strings.HasPrefix(t.prompt, prompt)) {
			t.id = r.ID
		}
	case t.outcome.Outcome == wire.Interrupted:
	case r.Type == "info" && (text == "Request cancelled." || text == "User cancelled the request."):
		t.outcome = wire.Turn{Outcome: wire.Interrupted}
	case r.Type == "error":
		t.outcome = wire.Turn{Outcome: wire.Failed, Answer: text}
	case r.Type == "gemini" && len(r.ToolCalls) == 0 && text != "":
		t.outcome = wire.Turn{Outcome: wire.Done, Answer: text}
	case r.Type == "gemini":
		t.outcome = wire.Turn{}
	}
}
