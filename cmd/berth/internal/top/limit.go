package top

import (
	"strconv"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// handoffKey goes on in another profile.
const handoffKey = "h"

// limitLines says what berth does about a pane's limit, and how to go on elsewhere.
func (m *model) limitLines(pane api.Pane) (lines []ui.Line) {
	for _, line := range pane.Limit.Lines() {
		lines = append(lines, m.theme.Accent.Of(line).Wrap(m.width-boxSides)...)
	}
	return lines
}

// handOff offers the profiles that could take over from an agent at its limit.
func (m *model) handOff(pane api.Pane) tea.Cmd {
	const mostChoices = 9
	profiles := pane.Limit.Profiles
	if len(profiles) == 0 {
		m.say("Cannot hand %s off: it is not at a limit, or no other agent is installed.", label(pane))
		return nil
	}
	d := &dialog{title: "Go on with " + label(pane) + " in another profile?", pane: pane, stillValid: sameState}
	text := []ui.Line{ui.Plain.Of("The agent is told of the work so far, with your next prompt.")}
	for i, profile := range profiles[:min(len(profiles), mostChoices)] {
		key := strconv.Itoa(i + 1)
		text = append(text, ui.Join(ui.Bold.Of(key+"  "), ui.Plain.Of(profile)))
		d.choices = append(d.choices, choice{key, profile, func() tea.Cmd { return m.handTo(pane, profile) }})
	}
	d.text = wrapped(text...)
	return m.confirm(d, m.clock())
}

func (m *model) handTo(pane api.Pane, profile string) tea.Cmd {
	what := label(pane) + " to " + profile
	return call(m, "Handing "+what, "Handed "+what+"; p prompts it", func() (api.Launched, error) {
		if pane.State != sidecar.Idle && pane.State != sidecar.Exited { // It still retries, or asks whether to.
			if _, err := m.Client.Interrupt(m.ctx, pane.ID); err != nil {
				return api.Launched{}, err
			}
		}
		return m.Client.Handoff(m.ctx, pane.ID, api.Handoff{Origin: m.Origin, Profile: profile})
	}, func(launched api.Launched, _ error) { m.warn(launched.Warnings) })
}
