package top

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/transcript"
	"github.com/berth/berth/supervisor/api"
)

// A said is what an agent said at the end of one turn.
type said struct {
	turn, turns int
	prompt      string
	text        layout
	// last is the kind of the turn's last entry.
	last transcript.Kind
}

func (m *model) readLastAnswer(ctx context.Context, pane api.Pane, _ said) (said, error) {
	saved, err := m.readAnswer(ctx, pane, api.LastFinishedTurn)
	return lastOf(pane, saved), err
}

// lastOf returns the last saved turn, unless the pane's last turn has ended in another way. Gemini CLI does not save
// one that fails or is interrupted, and the answer before it must not pass for its own.
func lastOf(pane api.Pane, saved said) said {
	end := transcript.Entry{Kind: saved.last}
	if pane.Failure != nil {
		end = transcript.Entry{Kind: transcript.Error, Text: pane.Failure.Message}
	} else if pane.Outcome == sidecar.Interrupted {
		end.Kind = transcript.Interrupted
	}
	if end.Kind == saved.last {
		return saved
	}
	return said{prompt: pane.Prompt, text: answerIn([]transcript.Entry{end})}
}

func (m *model) readAnswer(ctx context.Context, pane api.Pane, turn int) (said, error) {
	var text bytes.Buffer
	request := api.Transcript{Origin: m.Origin, Target: pane.ID, Turn: turn, JSON: true}
	read, err := m.Client.Transcript(ctx, request, &text)
	if err != nil {
		return said{}, err
	}
	var conversation struct {
		Turns []struct {
			Prompt  string
			Entries []transcript.Entry
		}
	}
	if err := json.Unmarshal(text.Bytes(), &conversation); err != nil {
		return said{}, err
	}
	if len(conversation.Turns) == 0 {
		return said{}, errors.New("the transcript lacks that turn")
	}
	only := conversation.Turns[0]
	answer := said{turn: read.Turn, turns: read.Turns, prompt: only.Prompt, text: answerIn(only.Entries)}
	if len(only.Entries) > 0 {
		answer.last = only.Entries[len(only.Entries)-1].Kind
	}
	return answer, nil
}

// answerIn lays out the end of a turn: the replies that no tool call parts from the last one, and what went wrong.
func answerIn(entries []transcript.Entry) layout {
	replied := false
	for i, entry := range slices.Backward(entries) {
		if entry.Kind == transcript.Tool && replied {
			entries = entries[i+1:]
			break
		}
		replied = replied || entry.Kind == transcript.Reply
	}
	return cached(func(t ui.Theme, width int) []ui.Line {
		var blocks [][]ui.Line
		for _, entry := range entries {
			switch entry.Kind {
			case transcript.Reply:
				blocks = append(blocks, t.Markdown(entry.Text, width))
			case transcript.Error:
				blocks = append(blocks, ui.WrapAll(t.Bad.Paragraphs(entry.Text), width))
			case transcript.Interrupted:
				blocks = append(blocks, t.Muted.Of("The turn was interrupted.").Wrap(width))
			}
		}
		if len(blocks) == 0 {
			return t.Muted.Of("The turn ended without an answer.").Wrap(width)
		}
		return ui.Stack(blocks...)
	})
}

func (m *model) openAnswer(pane api.Pane) tea.Cmd {
	m.markSeen(pane, nil)
	return m.openAnswerTo(pane, api.LastFinishedTurn)
}

func (m *model) openAnswerTo(pane api.Pane, turn int) tea.Cmd {
	d := &dialog{title: label(pane), replacesDetail: true}
	return m.load(d, func() (step, error) {
		answer, err := m.readAnswer(m.ctx, pane, turn)
		return then(func() {
			d.title += fmt.Sprintf(" · turn %d of %d", answer.turn, answer.turns)
			d.write(cached(func(t ui.Theme, width int) []ui.Line {
				asked := t.Muted.Of("> " + answer.prompt).Shorten(2 * width).Wrap(width)
				return ui.Stack(asked, answer.text(t, width))
			}))
			show := func(turn int) tea.Cmd { return m.openAnswerTo(pane, turn) }
			d.choices = append(turnChoices(answer.turn, answer.turns, show),
				choice{"p", "prompt", func() tea.Cmd { return m.act("p") }})
		}), err
	})
}
