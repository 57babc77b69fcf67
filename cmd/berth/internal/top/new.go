package top

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

// A newAgent is what the person has typed for "berth new". It is kept until the agent has started.
type newAgent struct{ name, task string }

// askNew asks for a name, and then for a task.
func (m *model) askNew() {
	if m.lost != nil {
		m.say("Cannot start an agent until the supervisor is back.")
		return
	}
	m.input = ui.NewInput("new branch", m.draftNew.name, func(name string, entered bool) tea.Cmd {
		m.draftNew.name = strings.TrimSpace(name)
		if entered && m.draftNew.name != "" {
			m.askTask()
		}
		return nil
	})
}

func (m *model) askTask() {
	m.input = ui.NewInput("task for "+m.draftNew.name, m.draftNew.task, func(task string, entered bool) tea.Cmd {
		m.draftNew.task = task
		if !entered {
			return nil
		}
		return m.startNew(m.draftNew, true, nil)
	})
}

// startNew starts the agent, after it has allowed what the person agreed to. With offerTrust, a project that asks for
// something stops the launch, and the person is asked.
func (m *model) startNew(agent newAgent, offerTrust bool, agreed *api.TrustOffer) tea.Cmd {
	request := api.Run{Origin: m.Origin, Name: agent.name, Worktree: agent.name, DefaultProfile: true}
	request.OfferTrust = offerTrust
	if strings.TrimSpace(agent.task) != "" {
		request.Task = agent.task
	}
	m.draftNew = newAgent{}
	presses := m.presses
	return call(m, "Starting "+agent.name, "Started "+agent.name, func() (api.Launched, error) {
		if agreed != nil {
			allow := api.Trust{Origin: m.Origin, Action: api.TrustAllow, Host: agreed.Host, Requests: agreed.Requests}
			if _, err := m.Client.Trust(m.ctx, allow); err != nil {
				return api.Launched{}, fmt.Errorf("cannot allow that: %w", err)
			}
		}
		return m.Client.Run(m.ctx, request)
	}, func(pane api.Launched, err error) {
		if err != nil && m.draftNew == (newAgent{}) {
			m.draftNew = agent
		}
		// If the person has gone on to something else, neither a question nor a new selection may take their keys.
		undisturbed := presses == m.presses
		switch offer := api.OfferOf(err); {
		case offer != nil && undisturbed:
			m.note = note{}
			m.askTrust(agent, offer)
		case offer != nil:
			m.fail(fmt.Errorf("%s was not started, since the project needs your permission; n asks again", agent.name))
		case err == nil:
			if len(pane.Withheld) > 0 {
				m.say("Started %s, and withheld %s.", agent.name, strings.Join(pane.Withheld, ", "))
			}
			m.warn(pane.Warnings)
			if undisturbed {
				m.awaited = pane.ID
				m.selectAwaited()
			}
		}
	})
}

// selectAwaited selects the pane that the person has just started, as soon as it is listed.
func (m *model) selectAwaited() {
	if _, listed := m.panes[m.awaited]; listed {
		m.selected, m.awaited = m.awaited, ""
		m.arrange()
	}
}

func (m *model) askTrust(agent newAgent, offer *api.TrustOffer) {
	d := &dialog{title: "Trust this project?", text: wrapped(ui.Plain.Paragraphs(m.DescribeTrust(offer.Requests))...)}
	d.choices = []choice{
		{"y", "allow and start", func() tea.Cmd { return m.startNew(agent, false, offer) }},
		{"s", "start without", func() tea.Cmd { return m.startNew(agent, false, nil) }},
	}
	m.confirm(d, m.clock())
}
