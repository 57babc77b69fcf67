package top

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// An action is a key that acts on the selected pane.
type action struct {
	ui.Hint
	help string
	// states is those in which the key applies, or nil for any.
	states []sidecar.State
	do     func(api.Pane) tea.Cmd
}

func (m *model) actions() []action {
	const starting, idle, working, blocked, running, exited = sidecar.Starting, sidecar.Idle, sidecar.Working, sidecar.Blocked, sidecar.Running, sidecar.Exited
	in := func(states ...sidecar.State) []sidecar.State { return states }
	return []action{
		{ui.Hint{Key: "enter", Does: "attach"}, "attach, jump to its tmux pane, or resume it", nil, m.attach},
		{ui.Hint{Key: "a", Does: "answer"}, "answer its permission question", in(blocked), m.answer},
		{ui.Hint{Key: "p", Does: "prompt"}, "prompt it, now or when its turn ends", in(starting, idle, working), m.prompt},
		{ui.Hint{Key: "i", Does: "interrupt"}, "interrupt its turn", in(working, blocked), m.interrupt},
		{ui.Hint{Key: "d", Does: "diff"}, "diff: show what its last turn did to the folder", in(idle, working, blocked, exited), m.diff},
		{ui.Hint{Key: "u", Does: "undo"}, "undo its last turn, with or without the files", in(idle, exited), m.undo},
		{ui.Hint{Key: "f", Does: "fork"}, "fork its conversation into a new pane beside it", in(idle, working, blocked, exited), m.fork},
		{ui.Hint{Key: "x", Does: "stop"}, "stop it, and the processes that it started", in(starting, idle, working, blocked, running), m.stop},
		{ui.Hint{Key: "b", Does: "browse"}, "browse its files, and those that it named", nil, m.browse},
	}
}

func (a action) applies(pane api.Pane) bool {
	return a.states == nil || slices.Contains(a.states, pane.State)
}

func (m *model) press(message tea.KeyPressMsg) tea.Cmd {
	key, quitting := message.String(), m.quitting
	m.note, m.quitting = note{}, false
	switch {
	case key == "ctrl+z" && ui.UnderJobControl():
		return tea.Suspend
	case m.input != nil:
		work, closed := m.input.Press(message)
		if closed {
			m.input = nil
		}
		return work
	case m.sheet != nil:
		return m.pressOnSheet(key)
	}
	if by, ok := ui.Motion(key, max(m.height/2-3, 1)); ok {
		m.move(by)
		return nil
	}
	switch key {
	case "tab":
		m.next()
	case "/":
		m.editFilter()
	case "e":
		m.showExited = !m.showExited
		m.narrow()
	case "?":
		m.help()
	case "esc":
		if m.filter != "" {
			m.setFilter("")
		} else if m.Popup {
			return m.quit(quitting)
		}
	case "q", "ctrl+c":
		return m.quit(quitting)
	default:
		return m.act(key)
	}
	return nil
}

func (m *model) act(key string) tea.Cmd {
	pane, selected := m.current()
	for _, a := range m.actions() {
		switch {
		case a.Key != key:
		case !selected:
			m.say("No pane is selected.")
		case m.lost != nil:
			m.say("Cannot %s until the supervisor is back.", a.Does)
		case !a.applies(pane):
			m.say("Cannot %s %s: it is %s.", a.Does, label(pane), stateInWords(pane))
		default:
			return a.do(pane)
		}
	}
	return nil
}

func stateInWords(pane api.Pane) string {
	switch pane.State {
	case sidecar.Running:
		return "a plain program, not an agent"
	case sidecar.Exited:
		return "not running; enter resumes it"
	default:
		return string(pane.State)
	}
}

// quit waits for the calls under way, which it would cancel, unless told again.
func (m *model) quit(again bool) tea.Cmd {
	if m.quitting = true; m.calls == 0 || again {
		return tea.Quit
	}
	return nil
}

func (m *model) setFilter(text string) {
	m.filter = text
	m.narrow()
}

func (m *model) editFilter() {
	m.input = &ui.Input{Label: "filter", Before: m.filter, Changed: m.setFilter, Closed: func(_ string, entered bool) tea.Cmd {
		if !entered {
			m.setFilter("")
		}
		return nil
	}}
}

func (m *model) listHints() (hints []ui.Hint) {
	pane, selected := m.current()
	for _, a := range m.actions() {
		if a.Key == "enter" && m.jumpsTo(pane) {
			a.Does = "jump"
		} else if a.Key == "enter" && pane.State == sidecar.Exited {
			a.Does = "resume"
		}
		if selected && a.applies(pane) {
			hints = append(hints, a.Hint)
		}
	}
	// Where few fit, the way out comes before the browser.
	hints = slices.Insert(hints, max(len(hints)-1, 0), ui.Hint{Key: "q", Does: "quit"})
	return append(hints, ui.Hint{Key: "/", Does: "filter"}, ui.Hint{Key: "?", Does: "keys"})
}

func (m *model) help() {
	var text []ui.Line
	add := func(key, does string) { text = append(text, ui.Join(ui.Bold.Of(key).Clip(11), ui.Plain.Of(does))) }
	for _, a := range m.actions() {
		add(a.Key, a.help)
	}
	add("", "")
	add("↑ ↓ j k", "select a pane; also PgUp, PgDn, g and G")
	add("tab", "select the next agent that needs you")
	add("/", "filter by any words of a row; Esc clears the filter")
	add("e", "show or hide the panes that exited earlier")
	add("q", "quit; the agents go on")
	add("", "")
	for _, meaning := range []struct {
		rank rank
		text string
	}{{blocked, "waits for your answer"}, {done, "has ended a turn that you have not looked at"}} {
		look := looks[meaning.rank]
		text = append(text, ui.Join(styleOf(m.theme, meaning.rank).Of(look.mark+" "+look.word).Clip(11), ui.Plain.Of(meaning.text)))
	}
	m.sheet = &sheet{title: "Keys", text: text}
}
