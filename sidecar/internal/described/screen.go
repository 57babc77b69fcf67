package described

import (
	"regexp"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A rule is a compiled [launchspec.ScreenRule]. One that was not given matches nothing.
type rule struct{ *regexp.Regexp }

func compile(r launchspec.ScreenRule) rule {
	if r == "" {
		return rule{}
	}
	expression, _ := regexp.Compile(r.Expression()) // The parser has checked it.
	return rule{expression}
}

func (r rule) given() bool              { return r.Regexp != nil }
func (r rule) matches(text string) bool { return r.given() && r.MatchString(text) }

// screenRules reads an agent's screen as its description says.
type screenRules struct {
	idle, working, blocked  rule
	inputBox, emptyBox      rule
	ignored, unknownCommand rule
	dialogs                 []dialogRule
}

type dialogRule struct {
	rule
	launchspec.DescribedDialog
	choice rule
}

func newScreenRules(d *launchspec.Description) *screenRules {
	rules := &screenRules{
		idle: compile(d.State.Idle), working: compile(d.State.Working), blocked: compile(d.State.Blocked),
		inputBox: compile(d.Input.Box), emptyBox: compile(d.Input.Empty), ignored: compile(d.State.Ignore),
		unknownCommand: compile(d.Input.UnknownCommand),
	}
	for _, dialog := range d.Dialogs {
		rules.dialogs = append(rules.dialogs, dialogRule{compile(dialog.Screen), dialog, compile(dialog.Choice)})
	}
	return rules
}

// text returns the text that the rules are for.
func (r *screenRules) text(s *screen.Screen) string {
	if !r.ignored.given() {
		return s.Text(0)
	}
	return r.ignored.ReplaceAllString(s.Text(0), "")
}

// state returns what the screen shows the agent to be doing, or "" for a screen that no rule knows.
// Idle comes last, since many agents keep their input box on the screen while they work or ask.
func (r *screenRules) state(s *screen.Screen) wire.State {
	switch text := r.text(s); {
	case r.dialogIn(text).rule != nil || r.blocked.matches(text):
		return wire.Blocked
	case r.working.matches(text):
		return wire.Working
	case r.idle.matches(text):
		return wire.Idle
	default:
		return ""
	}
}

// box reads the input box. It is of use only if the description has input.empty.
func (r *screenRules) box(s *screen.Screen) draft.State {
	switch text := r.text(s); {
	case r.dialogIn(text).rule != nil || r.blocked.matches(text):
		return draft.Hidden
	case r.emptyBox.matches(text):
		return draft.Empty
	case r.inputBox.given() && !r.inputBox.matches(text):
		return draft.Hidden
	default:
		return draft.Filled
	}
}

// showsUnknown reports whether the screen says that the agent has no such command.
func (r *screenRules) showsUnknown(s *screen.Screen, c agent.Command) bool {
	text := r.text(s)
	if !r.unknownCommand.matches(text) {
		return false
	}
	name := r.unknownCommand.SubexpIndex("name")
	return name >= 0 && r.unknownCommand.FindStringSubmatch(text)[name] == c.Name
}

// A shownDialog is a dialog that a rule has recognised. It is zero if none shows.
type shownDialog struct {
	rule                  *dialogRule
	text, command, always string
	// choices has the rows of a list, as they are drawn.
	choices string
}

func (r *screenRules) dialog(s *screen.Screen) shownDialog { return r.dialogIn(r.text(s)) }

// dialogIn takes the last match of a rule, since older text is further up.
func (r *screenRules) dialogIn(text string) shownDialog {
	for i, dialog := range r.dialogs {
		if !dialog.matches(text) {
			continue
		}
		matches := dialog.FindAllStringSubmatch(text, -1)
		group := func(name string) string {
			if i := dialog.SubexpIndex(name); i >= 0 {
				return matches[len(matches)-1][i]
			}
			return ""
		}
		return shownDialog{
			rule: &r.dialogs[i], text: withoutFrame(group("text")), command: withoutFrame(group("command")),
			always: withoutFrame(group("always")), choices: group("choices"),
		}
	}
	return shownDialog{}
}

// withoutFrame takes the blanks and the lines of a box off each row of a text, and drops the rows that are then empty.
func withoutFrame(text string) string {
	isFrame := func(r rune) bool { return r == ' ' || r == '\n' || r >= '\u2500' && r <= '\u259f' }
	var rows []string
	for row := range strings.Lines(text) {
		if trimmed := strings.TrimFunc(row, isFrame); trimmed != "" {
			rows = append(rows, trimmed)
		}
	}
	return strings.Join(rows, "\n")
}
