package gemini

import (
	"context"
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
)

// onceLabels matches the options that allow what is asked and no more, with the folder
// or the explanation that may follow.
const onceLabels = `Allow once|Trust folder \(.*\)|Yes, manually accept edits( Approves plan .*)?`

func (t *tui) Question() question.Question {
	shown := agent.Look(t.terminal, readView)
	q, once := question.Question{Type: question.Permission, Text: shown.question}, onceLabels
	if shown.question == "Answer Questions" {
		q.Type, once = question.Form, ""
	}
	var dialog agent.Dialog
	for label := range strings.Lines(shown.options) {
		dialog.Options = append(dialog.Options, strings.TrimSpace(label))
	}
	q.Options = dialog.Offered(once)
	return q
}

func (t *tui) Answer(ctx context.Context, asked question.Question, reply question.Reply) error {
	switch {
	case !t.Question().Same(asked):
		return question.ErrChanged
	case reply.Deny:
		return agent.Press(ctx, t.terminal, t.cancelKey())
	default:
		return agent.Press(ctx, t.terminal, strconv.Itoa(reply.Picks[0]+1))
	}
}

// once returns the index of the option that allows only this once.
func (v view) once() (int, error) {
	options := slices.Collect(strings.Lines(v.options))
	for i := range options {
		options[i] = strings.TrimSpace(options[i])
	}
	if v.question == "Answer Questions" { // The model has written these labels.
		return 0, agent.NoPermission(options)
	}
	return agent.Dialog{Options: options}.Once(onceLabels)
}

// cancelKey returns the key that ends the turn. The dialog about a model that has refused ignores Esc.
func (t *tui) cancelKey() string {
	v := agent.Look(t.terminal, readView)
	options := strings.Split(v.options, "\n")
	stop := slices.IndexFunc(options, func(label string) bool { return strings.HasPrefix(label, "Stop") })
	if stop >= 0 && (v.limit != "" || strings.HasPrefix(v.question, "We are currently experiencing high demand")) {
		return strconv.Itoa(stop + 1)
	}
	return t.keys.cancel
}

func (t *tui) Interrupt(ctx context.Context) error {
	for range mostEscapes {
		if err := agent.Press(ctx, t.terminal, t.cancelKey()); err != nil {
			return err
		}
		if agent.Sees(ctx, t.terminal, escapeTimeout, func(s *screen.Screen) bool { return !readView(s).busy }) {
			break
		}
	}
	return nil
}
