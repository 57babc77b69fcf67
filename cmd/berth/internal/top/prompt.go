package top

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// isFree reports whether an agent would take a prompt at once, and ahead of none that is due.
func isFree(pane api.Pane) bool {
	return pane.State == sidecar.Idle && (pane.Queued == 0 || pane.QueuePaused != "")
}

func (m *model) prompt(pane api.Pane) tea.Cmd {
	typed := draft{pane.ID, prompt}
	if pane.State != sidecar.Blocked { // No question is left for it.
		m.keep(typed, m.takeDraft(draft{pane.ID, message}))
	}
	to := label(pane)
	if !isFree(pane) {
		to = "queue for " + pane.ID
	}
	m.compose(typed, to, func(text string) tea.Cmd { return m.deliver(typed, api.Prompt{Text: text}) })
	return nil
}

func (m *model) command(pane api.Pane) tea.Cmd {
	typed := draft{pane.ID, command}
	m.compose(typed, pane.ID+" command", func(text string) tea.Cmd {
		text = "/" + strings.TrimPrefix(strings.TrimSpace(text), "/")
		return m.deliver(typed, api.Prompt{Text: text, Command: true})
	})
	return nil
}

// deliver gives a prompt to an agent that is free, and else to its queue.
func (m *model) deliver(typed draft, request api.Prompt) tea.Cmd {
	pane := m.panes[typed.pane]
	if !isFree(pane) {
		return m.enqueue(typed, request)
	}
	var screen *dialog
	if request.Command {
		screen = m.openScreen(pane)
	}
	return call(m, "Sending to "+label(pane), "Sent to "+label(pane), func() (api.Prompted, error) {
		return m.Client.Prompt(m.ctx, typed.pane, request)
	}, func(_ api.Prompted, err error) {
		if err == nil {
			return
		}
		m.fail(m.keepAfter(err, typed, request.Text))
		if m.dialog == screen {
			m.dialog = nil
		}
	})
}

func (m *model) enqueue(typed draft, request api.Prompt) tea.Cmd {
	name := label(m.panes[typed.pane])
	return call(m, "Queueing for "+name, "Queued for "+name, func() (api.Enqueued, error) {
		return m.Client.Enqueue(m.ctx, typed.pane, api.Enqueue{Text: request.Text, Command: request.Command})
	}, func(queued api.Enqueued, err error) {
		if err != nil {
			m.fail(m.keepAfter(err, typed, request.Text))
		}
		m.warn(queued.Warnings)
	})
}
