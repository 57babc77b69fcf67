package review

import (
	"context"
	"errors"
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// isSending reports whether the person has asked for a send that has not ended.
func (m *model) isSending() bool { return m.awaitingIdle || m.cancelSend != nil }

func (m *model) askToSend() {
	m.refreshNotes()
	comments, exited := count(len(m.notes.Comments), "comment"), m.Pane.State == sidecar.Exited
	switch {
	case m.isSending():
	case len(m.notes.Comments) == 0:
		m.say("There are no comments to send. c writes one.")
	case m.Pane.State == sidecar.Running, exited && m.Pane.Conversation == "":
		m.fail(fmt.Errorf("%s has no agent that could take the comments", m.name()))
	case exited:
		text := fmt.Sprintf("%s has exited. Resume it, and send %s?", m.name(), comments)
		m.question = question{text: text, verb: "resume and send", do: m.resume}
	default:
		m.question = question{text: fmt.Sprintf("Send %s to %s?", comments, m.name()), verb: "send", do: m.awaitIdle}
	}
}

func (m *model) resume() tea.Cmd {
	m.changing++
	m.say("Resuming %s…", m.name())
	return func() tea.Msg {
		launched, err := m.Client.Resume(m.ctx, api.Resume{Origin: m.Origin, Target: m.sender.pane})
		return step(func() tea.Cmd {
			m.changing--
			if err != nil {
				m.failToSend(err)
				return nil
			}
			m.Pane, m.note = launched.Pane, note{}
			return m.awaitIdle()
		})
	}
}

// awaitIdle has the comments sent once the agent is idle. The review waits for that itself, since a queued prompt
// would be refused at the agent's next question, and could no longer be edited.
func (m *model) awaitIdle() tea.Cmd {
	m.awaitingIdle = !m.quitting
	return m.sendIfDue()
}

// sendIfDue never sends while a comment is being typed, because half of that one is stored.
func (m *model) sendIfDue() tea.Cmd {
	switch {
	case !m.awaitingIdle, m.Pane.Unreachable:
	case m.Pane.State == sidecar.Exited:
		m.failToSend(fmt.Errorf("%s has exited", m.name()))
	case m.Pane.State == sidecar.Idle && !m.Pane.TaskPending && m.editor == nil:
		m.awaitingIdle = false
		return m.send()
	}
	return nil
}

func (m *model) failToSend(err error) {
	m.awaitingIdle, m.quitting, m.finished = false, false, false // The person has to see this.
	m.fail(fmt.Errorf("%w. The comments are kept", err))
}

func (m *model) callOffSend() {
	if m.awaitingIdle {
		m.awaitingIdle = false
		m.say(notSent)
	} else if m.cancelSend != nil {
		m.cancelSend()
	}
}

const notSent = "Nothing was sent. The comments are kept."

func (m *model) send() tea.Cmd {
	ctx, cancel := context.WithCancel(m.ctx)
	m.cancelSend = cancel
	shown := m.changes
	return func() tea.Msg {
		defer cancel()
		sent, err := m.sender.send(ctx, shown.Prefix)
		if sent > 0 && err == nil {
			err = m.store.markReviewed(shown.Whole)
		}
		return step(func() tea.Cmd {
			m.cancelSend = nil
			m.refreshNotes()
			switch {
			case errors.Is(err, context.Canceled):
				m.say(notSent)
			case err != nil && sent == 0:
				m.failToSend(err)
			case !m.report(err):
			case sent == 0:
				m.say("There were no comments left to send.")
			default:
				m.say("Sent %s to %s.", count(sent, "comment"), m.name())
				m.sent += sent
			}
			return nil
		})
	}
}

// settle finds out what became of the comments that an earlier review was sending.
func (m *model) settle() tea.Cmd {
	if m.notes.Sending == nil || m.cancelSend != nil {
		return nil
	}
	return func() tea.Msg {
		sent, err := m.sender.settle(m.ctx)
		return step(func() tea.Cmd {
			m.refreshNotes()
			if m.report(err) && sent > 0 {
				m.say("%s got the %s that an earlier review was sending.", m.name(), count(sent, "comment"))
			}
			return nil
		})
	}
}
