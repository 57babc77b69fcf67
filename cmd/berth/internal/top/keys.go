package top

import (
	"cmp"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// An action is a key that acts on the selected pane.
type action struct {
	key, verb, help string
	// states is those in which the key applies, or nil for any.
	states []sidecar.State
	do     func(api.Pane) tea.Cmd
}

func (m *model) actions() []action {
	const (
		starting, idle, working  = sidecar.Starting, sidecar.Idle, sidecar.Working
		blocked, running, exited = sidecar.Blocked, sidecar.Running, sidecar.Exited
	)
	in := func(states ...sidecar.State) []sidecar.State { return states }
	return []action{
		{"a", "answer", "read all of its question, and answer it", in(blocked), m.answer},
		{"enter", "attach", "attach, jump to its tmux pane, or resume it", nil, m.attach},
		{"p", "prompt", "prompt it; if it is busy, the prompt is queued", in(starting, idle, working, blocked),
			m.prompt},
		{"o", "read", "read all of its last answer", in(idle, working, blocked, exited), m.openAnswer},
		{"w", "queue", "show its queue: add, remove, clear, pause, resume",
			in(starting, idle, working, blocked, exited), m.showQueue},
		{"i", "interrupt", "interrupt its turn", in(working, blocked), m.interrupt},
		{"v", "screen", "show live screens in place of questions and answers, or no longer", nil, m.toggleScreen},
		{"c", "command", "run one of its own commands, such as /compact", in(starting, idle, working, blocked),
			m.command},
		{"d", "diff", "diff: show what its last turn did to the folder", in(idle, working, blocked, exited), m.diff},
		{"r", "review", "review all changes since its base branch, and comment on them", nil, m.review},
		{"u", "undo", "undo its last turn, with or without the files", in(idle, exited), m.undo},
		{"f", "fork", "fork its conversation into a new pane beside it", in(idle, working, blocked, exited), m.fork},
		{handoffKey, "hand off", "at a usage limit, go on in another profile", in(idle, working, blocked, exited),
			m.handOff},
		{"x", "stop", "stop it, and the processes that it started",
			in(starting, idle, working, blocked, running), m.stop},
		{"b", "browse", "browse its files, and those that it named", nil, m.browse},
	}
}

func (a action) applies(pane api.Pane) bool {
	return a.states == nil || slices.Contains(a.states, pane.State)
}

func (m *model) press(message tea.KeyPressMsg) tea.Cmd {
	key, quitting := message.String(), m.quitting
	m.note, m.quitting, m.awaited = note{}, false, ""
	m.presses++
	switch {
	case key == "ctrl+z" && ui.UnderJobControl():
		return tea.Suspend
	case m.input != nil:
		input := m.input
		work, closed := input.Press(message)
		if closed && m.input == input { // Closing it may have opened the next.
			m.input = nil
		}
		return work
	case m.dialog != nil:
		return m.pressInDialog(key)
	}
	if by, ok := ui.Motion(key, max(m.height/2-3, 1)); ok {
		m.move(by)
		return nil
	}
	switch key {
	case "tab":
		m.next()
	case "n":
		m.askNew()
	case "/":
		m.editFilter()
	case "e":
		m.showExited = !m.showExited
		m.refilter()
	case "?":
		m.help()
	case "esc":
		if m.filter != "" {
			m.setFilter("")
		} else if m.Popup {
			return m.quit(quitting)
		}
	case "1", "2", "3", "4", "5", "6", "7", "8", "9": // Only the dialog, which holds to one question, can answer.
		return m.act("a")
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
		case a.key != key:
		case !selected:
			m.say("No pane is selected.")
		case m.lost != nil:
			m.say("Cannot %s until the supervisor is back.", a.verb)
		case !a.applies(pane):
			words := map[sidecar.State]string{
				sidecar.Running: "a plain program, not an agent", sidecar.Exited: "not running; enter resumes it",
			}
			m.say("Cannot %s %s: it is %s.", a.verb, label(pane), cmp.Or(words[pane.State], string(pane.State)))
		default:
			return a.do(pane)
		}
	}
	return nil
}

// quit waits for the calls under way, since quitting would cancel them. A second q does not wait.
func (m *model) quit(again bool) tea.Cmd {
	m.quitting = true
	if m.calls == 0 || again {
		return tea.Quit
	}
	return nil
}

func (m *model) setFilter(text string) {
	m.filter = text
	m.refilter()
}

func (m *model) editFilter() {
	m.input = ui.NewInput("filter", m.filter, func(_ string, entered bool) tea.Cmd {
		if !entered {
			m.setFilter("")
		}
		return nil
	})
	m.input.Changed = m.setFilter
}

// listHints begins with the keys that matter most, since a narrow screen has room for few.
func (m *model) listHints() (hints []string) {
	pane, selected := m.current()
	later := []string{"q quit", "n new"}
	for _, a := range m.actions() {
		switch {
		case !selected || !a.applies(pane), a.key == handoffKey && len(pane.Limit.Profiles) == 0:
		case a.key == "v" && faceOf(pane) == screenFace, a.key == "o" && pane.Conversation == "":
		case a.key == handoffKey:
			hints = slices.Insert(hints, 1, m.hint(a, pane))
		case isMinor(a.key, pane):
			later = append(later, m.hint(a, pane))
		default:
			hints = append(hints, m.hint(a, pane))
		}
	}
	return slices.Concat(hints, later, []string{"/ filter", "? keys"})
}

// isMinor reports whether a key's hint matters less than how to quit.
func isMinor(key string, pane api.Pane) bool {
	switch key {
	case "enter", "a", "p", "i", "v":
		return false
	case "o":
		return faceOf(pane) != answerFace
	case "w":
		return pane.QueueStanding() == ""
	default:
		return true
	}
}

func (m *model) hint(a action, pane api.Pane) string {
	switch {
	case a.key == "enter" && m.jumpsTo(pane):
		a.verb = "jump"
	case a.key == "enter" && pane.State == sidecar.Exited:
		a.verb = "resume"
	case a.key == "v" && m.live:
		a.verb = "back"
	}
	return a.key + " " + a.verb
}
