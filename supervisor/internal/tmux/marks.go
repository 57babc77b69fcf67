package tmux

import (
	"cmp"
	"regexp"
	"slices"
)

// windowState has a name of its own, since a pane would inherit its window's option.
const windowState = "@berth_window_state"

// urgency orders the values of [Marks.Status], from the one that least needs the person.
var urgency = []string{"starting", "working", "retrying", "idle", "cut", "failed", "blocked"}

// Marks is the options on a tmux pane that shows an agent.
type Marks struct {
	// Home is the state folder of the berth that set them. Another leaves them alone.
	Home                    string
	Pane, Name, State, Lane string
	// Status is State, or a word for a turn that has failed, was ended by a crash or is being retried.
	Status string
	// OtherLane is the one to which the key for a handoff takes the agent.
	OtherLane string
}

func (m *Marks) fields() []field {
	return []field{
		{"@berth_home", &m.Home}, {"@berth_pane", &m.Pane}, {"@berth_name", &m.Name},
		{"@berth_state", &m.State}, {"@berth_status", &m.Status}, {"@berth_lane", &m.Lane},
		{"@berth_other_lane", &m.OtherLane},
	}
}

var style = regexp.MustCompile(`#+\[`)

// Mark returns the commands that give the panes those marks, take that home's
// off the others, and give each window the most urgent state in it.
func (s Survey) Mark(home string, wanted map[string]Marks) (commands []Command) {
	set := func(scope, target, option, was, is string) {
		switch {
		case was == is:
		case is == "":
			commands = append(commands, Command{"set-option", scope, "-qu", "-t", target, option})
		default:
			commands = append(commands, Command{"set-option", scope, "-q", "-t", target, option, is})
		}
	}
	rank := func(state string) int { return slices.Index(urgency, state) }
	states := map[string]string{}
	for _, pane := range s.Panes {
		marks, ours := wanted[pane.ID]
		if ours {
			// An option's value is not expanded, but a status line still looks for styles in it.
			marks.Home, marks.Name = home, style.ReplaceAllStringFunc(marks.Name, Text)
		} else if pane.Marks.Home != home {
			marks = pane.Marks
		}
		was := pane.Marks.fields()
		for i, is := range marks.fields() {
			set("-p", pane.ID, is.format, *was[i].into.(*string), *is.into.(*string))
		}
		if status := cmp.Or(marks.Status, marks.State); rank(status) > rank(states[pane.Window]) {
			states[pane.Window] = status
		}
	}
	for window := range s.Sessions {
		set("-w", window, windowState, s.Window(window)[0].WindowState, states[window])
	}
	return commands
}
