package top

import (
	"fmt"
	"strings"
	"time"

	"github.com/berth/berth/cmd/berth/internal/ui"
)

// columns is the widths of the table. One of 0 is left out.
type columns struct{ id, name, state, age, queue, folder, branch, changes, usage, prompt int }

const (
	// margin is the width of the selection's mark, and gap that between columns.
	margin = 2
	gap    = 2
	// minPrompt is the room that the other columns shrink to leave.
	minPrompt = 20
	minColumn = 11
)

// fit reduces the columns from their preferred widths until they fit. The widest shrink first. Then it drops
// the folder, the usage, the prompt, the branch, the changes, the age, and last the state's word.
func (c columns) fit(width int) columns {
	left := func() int {
		n := width - margin - c.id - 1 - 1
		for _, column := range []int{c.name, c.state, c.age, c.queue, c.folder, c.branch, c.changes, c.usage} {
			if column > 0 {
				n -= column + gap
			}
		}
		return n
	}
	for room := max(minPrompt, width/3); left() < room; {
		widest := &c.folder
		for _, column := range []*int{&c.branch, &c.name} {
			if *column > *widest {
				widest = column
			}
		}
		if *widest <= minColumn {
			break
		}
		*widest--
	}
	if left() < minPrompt*2/3 {
		c.folder = 0
	}
	if left() < len("LAST PROMPT") {
		c.usage = 0
	}
	for _, column := range []*int{&c.branch, &c.changes, &c.age} {
		if left() < -gap {
			*column = 0
		}
	}
	c.prompt = left()
	if c.prompt < len("LAST PROMPT") {
		c.prompt = 0
	}
	if left() < -gap {
		c.state = 1
	}
	return c
}

// columns measures every row, so that scrolling moves no column.
func (m *model) columns() columns {
	c := columns{id: 2, name: len("AGENT"), state: len("x starting"), age: len("59m"), folder: len("FOLDER")}
	for i := range m.rows {
		r := &m.rows[i]
		c.id = max(c.id, len(r.ID))
		c.name = max(c.name, ui.Plain.Of(nameOf(r.Pane)).Width())
		c.folder = max(c.folder, ui.Plain.Of(m.Folder(r.Pane)).Width())
		if branch := branchOf(r.Pane); branch != "" {
			c.branch = max(c.branch, len("BRANCH"), ui.Plain.Of(branch).Width())
		}
		if changes := changesOf(m.theme, r.Pane); changes != nil {
			c.changes = max(c.changes, len("LINES"), changes.Width())
		}
		if queue := queueOf(m.theme, r.Pane); queue != nil {
			c.queue = max(c.queue, len("QUEUE"), queue.Width())
		}
		if usage := m.usageOf(r.Pane); usage != nil {
			c.usage = max(c.usage, len("~COST  CTX"), usage.Width())
		}
		c.state = max(c.state, len("x ")+len(r.SetUpStanding()))
	}
	return c.fit(m.width)
}

func (c columns) draw(mark, id, name, state, age, queue, folder, branch, changes, usage, prompt ui.Line) ui.Line {
	l := ui.Join(mark.Clip(margin), id.Clip(c.id+1), name.Fit(c.name))
	age = ui.Join(ui.Blanks(c.age-age.Width()), age)
	usage = ui.Join(ui.Blanks(max(c.usage-usage.Width(), 0)), usage)
	for _, cell := range []ui.Line{
		state.Clip(c.state), age.Clip(c.age), queue.Clip(c.queue), folder.Clip(c.folder), branch.Fit(c.branch),
		changes.Clip(c.changes), usage.Clip(c.usage), prompt.Fit(c.prompt),
	} {
		if cell.Width() > 0 {
			l = ui.Join(l, ui.Blanks(gap), cell)
		}
	}
	return l
}

// table draws a heading and as many rows as fit, with the selected one in view.
func (m *model) table(height int) (lines []ui.Line) {
	t, c := m.theme, m.columns()
	if height > 1 {
		h := t.Muted.Of
		lines = append(lines, c.draw(nil, nil, h("AGENT"), h("STATE"), h("FOR"), h("QUEUE"), h("FOLDER"),
			h("BRANCH"), h("LINES"), h("~COST  CTX"), h("LAST PROMPT")))
	}
	room := height - len(lines)
	if i := m.index(); i >= 0 {
		m.first = min(max(m.first, i-room+1), i)
	}
	m.first = max(min(m.first, len(m.rows)-room), 0)
	for _, r := range m.rows[m.first:min(m.first+room, len(m.rows))] {
		text, state := ui.Plain, looks[r.rank].mark+" "+looks[r.rank].word
		if standing := r.Standing(); standing != string(r.State) {
			state = looks[r.rank].mark + " " + standing
		}
		if r.rank >= running {
			text = t.Muted
		}
		if r.Unreachable {
			text, state = t.Muted, "? no link"
		}
		if r.ExitCode != nil && *r.ExitCode != 0 && !r.Stopped {
			state = fmt.Sprintf("%s exit %d", looks[exited].mark, *r.ExitCode)
		}
		if standing := r.SetUpStanding(); standing != "" && !r.Unreachable {
			state = looks[r.rank].mark + " " + standing
		}
		last := text.Of(r.Prompt)
		if trouble := r.Trouble(); trouble != "" {
			last = ui.Join(styleOf(t, r.rank).Of(trouble), t.Muted.Of(" · "), last)
		}
		mark, name, back := ui.Line(nil), text, ui.Plain
		if r.ID == m.selected {
			mark, name, back = t.Accent.Of("▌"), ui.Bold, t.Selected
		}
		l := c.draw(mark, t.Muted.Of(r.ID), name.Of(nameOf(r.Pane)), styleOf(t, r.rank).Of(state),
			t.Muted.Of(age(m.clock().Sub(r.Since))), queueOf(t, r.Pane),
			text.Of(endOfPath(m.Folder(r.Pane), c.folder)).Tail(c.folder), t.Muted.Of(branchOf(r.Pane)),
			changesOf(t, r.Pane), m.usageOf(r.Pane), last)
		lines = append(lines, l.Clip(m.width).Over(back))
	}
	return lines
}

// endOfPath drops a path's leading folders until it fits, but never its last.
func endOfPath(path string, width int) string {
	for rest := path; ui.Plain.Of(path).Width() > width; {
		var more bool
		_, rest, more = strings.Cut(rest, "/")
		if !more {
			return strings.TrimPrefix(path, "…/")
		}
		path = "…/" + rest
	}
	return path
}

// age takes at most three cells, for as long as a pane is kept.
func age(d time.Duration) string {
	const day = 24 * time.Hour
	if d >= 100*day {
		return fmt.Sprintf("%dw", d/(7*day))
	}
	return ui.Age(d)
}
