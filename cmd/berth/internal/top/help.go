package top

import "github.com/berth/berth/cmd/berth/internal/ui"

func (m *model) help() { m.dialog = &dialog{title: "Keys", text: cached(m.drawHelp)} }

func (m *model) drawHelp(t ui.Theme, width int) (rows []ui.Line) {
	const keyWidth = 10
	explain := func(mark ui.Line, meaning string) {
		rows = append(rows, ui.Hang(mark.Clip(keyWidth), ui.Plain.Paragraphs(meaning), width)...)
	}
	add := func(key, does string) { explain(ui.Bold.Of(key), does) }
	for _, a := range m.actions() {
		add(a.key, a.help)
	}
	rows = append(rows, nil)
	add("n", "start an agent on a task, in a new branch and worktree")
	add("↑ ↓ j k", "select a pane, or scroll; also space, PgUp, PgDn, g and G")
	add("tab", "select the next agent that needs you")
	add("/", "filter by any words of a row; Esc clears the filter")
	add("e", "show or hide the panes that exited earlier")
	add("q", "quit; the agents go on")
	rows = append(rows, nil)
	state := func(r rank) ui.Line { return styleOf(t, r).Of(looks[r].mark + " " + looks[r].word) }
	explain(state(blocked), "waits for your answer")
	explain(state(done), "has ended a turn that you have not looked at")
	add("!p2", "its changes would conflict with those of p2")
	return rows
}
