package top

import (
	"errors"
	"fmt"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

const (
	// minBoxHeight is the height of the smallest box that is worth its border.
	minBoxHeight = 4
	// spacedBoxHeight is the height above which a box gets a blank line over it.
	spacedBoxHeight = 14
	// narrow is the width below which the screen is taken for a phone's.
	narrow = 60
	// noteDuration is how long a note stays. An error stays until the next key.
	noteDuration = 4 * time.Second
)

// A note is the result of the last key.
type note struct {
	text   string
	failed bool
	until  time.Time
}

func (m *model) say(format string, args ...any) {
	m.note = note{text: fmt.Sprintf(format, args...), until: m.clock().Add(noteDuration)}
}

func (m *model) fail(err error) { m.note = note{text: err.Error(), failed: true} }

func (m *model) View() tea.View {
	lines, cursor := m.draw()
	view := tea.NewView(ui.Render(lines))
	view.AltScreen, view.ReportFocus, view.Cursor = true, true, cursor
	return view
}

// draw returns exactly as many lines as the terminal has, each of its width.
func (m *model) draw() (lines []ui.Line, cursor *tea.Cursor) {
	foot, cursor := m.foot()
	if m.height >= 6 {
		lines = append(lines, m.head())
	}
	if m.height >= 24 {
		lines = append(lines, nil)
	}
	room := max(m.height-len(lines)-len(foot), 0)
	lines = slices.Concat(lines, padTo(m.body(room), room), foot)
	lines = lines[max(len(lines)-m.height, 0):]
	for i := range lines {
		lines[i] = lines[i].Clip(m.width)
	}
	return lines, cursor
}

func padTo(lines []ui.Line, height int) []ui.Line {
	return append(lines, make([]ui.Line, max(height-len(lines), 0))...)[:height]
}

// body stacks the table, the selected pane's box and the dialog. A dialog takes its room from the box first.
func (m *model) body(height int) []ui.Line {
	rows := min(1+len(m.rows), max(height/2, 4), height)
	if m.width < narrow { // A phone has too few rows for more.
		rows = min(rows, max(height/3, 4))
	}
	tableHeight := rows
	if height-rows > spacedBoxHeight {
		tableHeight++
	}
	var dialog []ui.Line
	switch d := m.dialog; {
	case d == nil:
	case d.full:
		dialog = m.drawDialog(height, height)
	case d.replacesDetail:
		dialog = m.drawDialog(height-tableHeight, height)
	default:
		dialog = m.drawDialog(0, height)
	}
	height = max(height-len(dialog), 0)
	switch {
	case height == 0:
		return dialog
	case len(m.rows) == 0:
		return append(m.drawEmpty(height), dialog...)
	case height-tableHeight < minBoxHeight:
		return append(padTo(m.table(height), height), dialog...)
	default:
		table := padTo(m.table(rows), tableHeight)
		return slices.Concat(table, m.drawDetail(height-tableHeight, rows <= len(m.rows)), dialog)
	}
}

func (m *model) drawEmpty(height int) []ui.Line {
	words := []ui.Line{ui.Bold.Of("No agent is running."),
		m.theme.Muted.Of(`Press n to start one on a task, or run "berth claude".`)}
	if m.filter != "" {
		words = []ui.Line{ui.Bold.Of("Nothing matches the filter."), m.theme.Muted.Of("Esc clears it.")}
	}
	lines := make([]ui.Line, max(height-len(words), 0)/2)
	for _, l := range words {
		lines = append(lines, ui.Join(ui.Blanks((m.width-l.Width())/2), l))
	}
	return padTo(lines, height)
}

func (m *model) head() ui.Line {
	t := m.theme
	l := ui.Join(ui.Blanks(margin), ui.Bold.Of("berth"))
	if m.lost != nil {
		why := m.lost.Error()
		if errors.Is(m.lost, api.ErrLost) {
			why = "the supervisor went away"
		}
		return ui.Join(l, t.Bad.Of("   reconnecting: "+why)).Fit(m.width)
	}
	var right ui.Line
	if m.calls > 0 {
		right = t.Muted.Of(fmt.Sprintf(" %d under way ", m.calls))
	}
	if m.filter != "" {
		right = ui.Join(right, t.Accent.Of(" /"+m.filter).Shorten(m.width/3), ui.Blanks(1))
	}
	for r, n := range m.counts[:exited] {
		count := styleOf(t, rank(r)).Of(fmt.Sprintf("   %s %d %s", looks[r].mark, n, looks[r].word))
		if n > 0 && ui.Join(l, count, right).Width() < m.width {
			l = ui.Join(l, count)
		}
	}
	return ui.Join(l.Clip(m.width-right.Width()), right)
}

// foot is an error, if any, over the text being typed, or a note, or the keys that apply.
func (m *model) foot() (lines []ui.Line, cursor *tea.Cursor) {
	t := m.theme
	if m.note.failed {
		lines = ui.Hang(ui.Blanks(margin), t.Bad.Paragraphs(m.note.text), m.width-margin)
		lines = lines[:min(len(lines), m.height/4+1)]
	}
	if m.input != nil {
		rows, x, y := m.input.DrawRows(t, m.width, m.height/4+1)
		return append(lines, rows...), tea.NewCursor(x, m.height-len(rows)+y)
	}
	if m.dialog != nil {
		// It keeps the room for choices that do not work yet, so that the text does not move when they do.
		draw := func(choices []choice) []ui.Line { return t.HintRows(m.dialogHints(choices), m.width, m.height/5+1) }
		return append(lines, padTo(draw(m.offered()), len(draw(m.dialog.choices)))...), nil
	}
	rows := t.HintRows(m.listHints(), m.width, min(m.height/16+1, 2))
	instead := func(l ui.Line) { rows = padTo(ui.Hang(ui.Blanks(margin), []ui.Line{l}, m.width), len(rows)) }
	if m.quitting {
		instead(t.Alarm.Of("Waiting for what you asked to be done. q again gives it up."))
	} else if m.clock().Before(m.note.until) {
		instead(ui.Plain.Of(m.note.text))
	}
	return append(lines, rows...), nil
}

// boxSides is the width of a box's borders, with the space inside them.
const boxSides = 4

// A box is a border, with a title and a remark in its top and a caption in its bottom.
type box struct {
	border                 ui.Style
	title, remark, caption ui.Line
}

func (b box) around(lines []ui.Line, width, height int) []ui.Line {
	inner := max(width-boxSides, 0)
	out := []ui.Line{b.edge("╭─", b.title, b.remark, "─╮", inner)}
	left, right := b.border.Of("│ "), b.border.Of(" │")
	for _, l := range padTo(slices.Clone(lines), max(height-2, 0)) {
		out = append(out, ui.Join(left, l.Clip(inner), right))
	}
	return append(out, b.edge("╰─", nil, b.caption, "─╯", inner))
}

// edge draws a rule between two corners, with words at each end.
func (b box) edge(from string, left, right ui.Line, to string, inner int) ui.Line {
	spaced := func(l ui.Line, most int) ui.Line {
		if l.Width() == 0 || most < 4 {
			return nil
		}
		return ui.Join(ui.Blanks(1), l.Shorten(most-2), ui.Blanks(1))
	}
	right = spaced(right, max(inner/2, inner-left.Width()-2))
	left = spaced(left, inner-right.Width())
	return ui.Join(b.border.Of(from), left, b.border.Rule(inner-left.Width()-right.Width()), right, b.border.Of(to))
}
