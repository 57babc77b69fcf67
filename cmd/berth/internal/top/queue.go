package top

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

// queueInterval finds the changes that leave a queue as long as it was.
const queueInterval = 2 * time.Second

// A waiting is a pane's queued prompts, with their layout.
type waiting struct {
	prompts []api.QueuedPrompt
	text    layout
}

func newWaiting(prompts []api.QueuedPrompt) waiting {
	return waiting{prompts, cached(func(t ui.Theme, width int) (rows []ui.Line) {
		for i, queued := range prompts {
			text := ui.Plain.Paragraphs(queued.Text)
			if queued.By != "" {
				text = append(text, t.Muted.Of("from "+queued.By))
			}
			if queued.Sending {
				text = append(text, t.Muted.Of("being sent"))
			}
			rows = append(rows, ui.Hang(ui.Bold.Of(fmt.Sprintf("%d. ", i+1)), text, width)...)
		}
		return rows
	})}
}

func (m *model) readQueue(ctx context.Context, pane api.Pane, _ waiting) (waiting, error) {
	prompts, err := m.Client.Queue(ctx, pane.ID)
	return newWaiting(prompts), err
}

// followQueue reads the selected pane's queue. It keeps that on the screen while it does.
func (m *model) followQueue(pane api.Pane) tea.Cmd {
	was := m.queue.of
	if pane.ID == was.ID && pane.Queued > 0 && (pane.Queued != was.Queued || !sameState(pane, was)) {
		return m.queue.refresh(m, pane)
	}
	return m.queue.follow(m, pane, pane.Queued > 0)
}

// queueOf draws how many prompts wait for a pane.
func queueOf(t ui.Theme, pane api.Pane) ui.Line {
	switch {
	case pane.QueuePaused != "":
		return t.Alarm.Of(strconv.Itoa(pane.Queued) + " paused")
	case pane.Queued > 0:
		return t.Accent.Of(strconv.Itoa(pane.Queued))
	default:
		return nil
	}
}

// queueLines is the start of a queue, in at most that many rows under a heading.
func (m *model) queueLines(pane api.Pane, most int) (lines []ui.Line) {
	t, width := m.theme, m.width-boxSides
	if pane.QueueStanding() == "" {
		return nil
	}
	heading := t.Accent.Of(pane.QueueStanding())
	if pane.QueuePaused != "" {
		heading = t.Alarm.Of(pane.QueueStanding() + ": " + pane.QueuePaused)
	}
	lines = append(lines, m.divider(heading))
	for _, queued := range m.queue.value.prompts[:min(len(m.queue.value.prompts), most)] {
		lines = append(lines, ui.Join(t.Muted.Of("> "), ui.Plain.Of(queued.Text)).Shorten(width))
	}
	return lines
}

// showQueue opens a dialog that follows the pane's queue.
func (m *model) showQueue(pane api.Pane) tea.Cmd {
	d := &dialog{title: "Queue of " + label(pane), replacesDetail: true}
	d.footer = func(t ui.Theme, width int) []ui.Line {
		if why := m.panes[pane.ID].QueuePaused; why != "" {
			return t.Alarm.Of("Paused: " + why).Wrap(width)
		}
		return nil
	}
	d.update = func() tea.Cmd {
		now := m.panes[pane.ID]
		d.choices = m.queueChoices(now)
		switch {
		case now.Queued == 0:
			d.text = wrapped(m.theme.Muted.Of("No prompt is queued."))
		case m.queue.err != nil:
			d.text = wrapped(m.theme.Bad.Paragraphs(m.queue.err.Error())...)
		case !m.queue.ready:
			d.text = wrapped(m.theme.Muted.Of("Reading…"))
		default:
			d.text = m.queue.value.text
		}
		return nil
	}
	m.dialog = d
	return nil
}

func (m *model) queueChoices(pane api.Pane) []choice {
	prompts, typed := m.queue.value.prompts, draft{pane.ID, prompt}
	add := m.staying("p", "add", func() tea.Cmd {
		m.compose(typed, "queue", func(text string) tea.Cmd { return m.enqueue(typed, api.Prompt{Text: text}) })
		return nil
	})
	choices := append([]choice{add}, m.numbered(len(prompts), "remove", func(index int) tea.Cmd {
		return m.confirmRemoval(pane, prompts[index:index+1])
	})...)
	if len(prompts) > 0 {
		choices = append(choices, m.staying("c", "clear", func() tea.Cmd { return m.confirmRemoval(pane, prompts) }))
	}
	if pane.QueuePaused != "" {
		return slices.Insert(choices, 0, m.staying("r", "resume", func() tea.Cmd {
			return m.changeQueue(pane, "Resumed the queue", api.ChangeQueue{Resume: true})
		}))
	}
	return append(choices, m.staying("s", "pause", func() tea.Cmd {
		return m.changeQueue(pane, "Paused the queue", api.ChangeQueue{Pause: true})
	}))
}

// confirmRemoval names the prompts by their ids, so that none goes that the person was not shown.
func (m *model) confirmRemoval(pane api.Pane, prompts []api.QueuedPrompt) tea.Cmd {
	var change api.ChangeQueue
	for _, queued := range prompts {
		change.Remove = append(change.Remove, queued.ID)
	}
	what := count(len(prompts), "prompt")
	d := &dialog{title: "Remove " + what + "?", text: newWaiting(prompts).text, back: m.dialog, replacesDetail: true}
	if len(prompts) == 1 {
		d.text = wrapped(ui.Plain.Paragraphs(prompts[0].Text)...)
	}
	d.choices = []choice{{"y", "remove", func() tea.Cmd { return m.changeQueue(pane, "Removed "+what, change) }}}
	return m.confirm(d, m.clock())
}

func (m *model) changeQueue(pane api.Pane, did string, change api.ChangeQueue) tea.Cmd {
	return call(m, "Changing the queue", did, func() (api.Pane, error) {
		return m.Client.ChangeQueue(m.ctx, pane.ID, change)
	}, nil)
}
