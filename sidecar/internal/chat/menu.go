package chat

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"
)

// The settings that most agents have. They always show.
const (
	Mode   = "mode"
	Model  = "model"
	Effort = "effort"
)

// mostSuggestions is how many rows a list of suggestions has, before the one that counts the rest.
const mostSuggestions = 6

// A Menu is what an agent offers besides taking prompts.
type Menu struct {
	Settings []Setting
	Commands []Command
	Context  Context
	// NextMode is called, as one of the [Actions] is, for Shift-Tab.
	NextMode func()
}

// A Context says how many tokens the model's context has, and can hold. It is zero if the agent does not say.
type Context struct{ Used, Size int64 }

// A Command is one of the agent's own. Its name has no slash, and its hint stands for its arguments.
type Command struct {
	Name, Hint, Description string
	Aliases                 []string
}

// A Setting is changed by the command of its name.
type Setting struct {
	Name, Value string
	Choices     []Choice
}

// shownValue is the choice's label if the value is not meant for people, as a URL is not.
func (s Setting) shownValue() string {
	i := slices.IndexFunc(s.Choices, func(c Choice) bool { return c.Value == s.Value })
	if i >= 0 && s.Choices[i].Label != "" && strings.ContainsAny(s.Value, "#|") {
		return s.Choices[i].Label
	}
	return s.Value
}

// A Choice is a value that a setting can have.
type Choice struct{ Value, Label, Description string }

// About returns what there is to say of the choice beside its value.
func (c Choice) About() string {
	if strings.EqualFold(c.Label, c.Value) || strings.HasPrefix(c.Description, c.Label) {
		return c.Description
	}
	return strings.TrimSuffix(c.Label+": "+c.Description, ": ")
}

// IsCommand reports whether a text has the form of a command. A path has a second slash.
func IsCommand(text string) bool { return regexp.MustCompile(`^/[^\s/]+(\s|$)`).MatchString(text) }

// Offer replaces the menu.
func (v *View) Offer(menu Menu) { v.update(func() { v.menu = menu }) }

// Result shows what came of a command that made no turn.
func (v *View) Result(command, result string) {
	v.Prompt(command)
	v.update(func() { v.paragraph(indent, plain, plain, result) })
}

// KeysOfPane is [View.Keys] for what another pane types. That runs no command and changes no
// mode, since either could widen what the agent may do.
func (v *View) KeysOfPane(p []byte) {
	for _, action := range v.read(p, false) {
		action()
	}
}

// pressForMenu acts on a key of the person's that completes or runs a command, or changes the mode.
func (v *View) pressForMenu(k key) (action func(), taken bool) {
	d := &v.draft
	typed, tab := strings.CutSuffix(k.text, "\t")
	switch {
	case k.name == "shift+tab":
		return v.menu.NextMode, true
	case k.name == "enter" && d.Text == "/" && len(v.menu.suggest("/")) > 0:
		v.startSection(noSection)
		for _, r := range suggestionRows(v.menu.suggest(d.take())) {
			v.finish(r)
		}
		return nil, true
	case k.name == "enter" && IsCommand(d.Text):
		text := strings.TrimSpace(d.take())
		v.queued = append(v.queued, text)
		return func() { v.actions.Command(text) }, true
	case k.name == keyText && tab && d.Cursor == len(d.Text) && len(v.menu.suggest(d.Text+typed)) > 0:
		d.Set(v.menu.complete(d.Text + typed))
		return nil, true
	default:
		return nil, false
	}
}

// A suggestion is a line that the draft could become.
type suggestion struct{ line, about string }

// suggest returns the commands that start as the text does, or the values if it has named a setting.
func (m Menu) suggest(text string) (found []suggestion) {
	add := func(line, about string) {
		if strings.HasPrefix(line, text) {
			found = append(found, suggestion{line, about})
		}
	}
	if !strings.HasPrefix(text, "/") {
		return nil
	}
	for _, s := range m.Settings {
		name := "/" + s.Name + " "
		if !strings.HasPrefix(text, name) {
			add(name, "now "+s.Value)
			continue
		}
		for _, c := range s.Choices {
			add(name+c.Value, c.About())
		}
	}
	for _, c := range m.Commands {
		if !slices.ContainsFunc(m.Settings, func(s Setting) bool { return s.Name == c.Name }) {
			add("/"+c.Name+" ", c.Hint+" "+c.Description)
		}
	}
	return found
}

// complete extends the text as far as all its suggestions agree, or if that adds nothing, to the first.
func (m Menu) complete(text string) string {
	found := m.suggest(text)
	common := []rune(found[0].line)
	for _, s := range found {
		for !strings.HasPrefix(s.line, string(common)) {
			common = common[:len(common)-1]
		}
	}
	if string(common) == text {
		return cleanInput(found[0].line)
	}
	return cleanInput(string(common))
}

// rows returns the suggestions for a draft, or else the settings.
func (m Menu) rows(draft string) (rows []row) {
	found := m.suggest(draft)
	if len(found) == 0 {
		return m.settingsRows()
	}
	rows = suggestionRows(found[:min(len(found), mostSuggestions)])
	hint := "Tab completes"
	if draft == "/" {
		hint = "Enter lists all"
	}
	if more := len(found) - len(rows); more > 0 {
		rows = append(rows, row{{faint, fmt.Sprintf("%s… and %d more; %s", indent, more, hint)}})
	}
	return rows
}

func suggestionRows(shown []suggestion) (rows []row) {
	width := 0
	for _, s := range shown {
		width = max(width, displaywidth.String(oneLine(s.line)))
	}
	for _, s := range shown {
		name := oneLine(s.line)
		gap := strings.Repeat(" ", width-displaywidth.String(name)+2)
		rows = append(rows, row{{accent, indent + name}, {faint, gap + oneLine(s.about)}})
	}
	return rows
}

// settingsRows puts the mode first, where a narrow terminal still shows it. It leaves out minor settings that are off.
func (m Menu) settingsRows() []row {
	var parts []string
	rank := func(s Setting) int { return slices.Index([]string{Effort, Model, Mode}, s.Name) }
	byRank := func(a, b Setting) int { return cmp.Compare(rank(b), rank(a)) }
	for _, s := range slices.SortedStableFunc(slices.Values(m.Settings), byRank) {
		if s.Value != "" && (rank(s) >= 0 || s.Value != "off" && s.Value != "default") {
			parts = append(parts, oneLine(s.Name+" "+s.shownValue()))
		}
	}
	if c := m.Context; c.Used > 0 && c.Size > 0 {
		parts = append(parts, fmt.Sprintf("context %.0f%%", 100*float64(c.Used)/float64(c.Size)))
	}
	if len(parts) == 0 {
		return nil
	}
	return []row{{{faint, strings.Join(parts, " · ")}}}
}
