package top

import (
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

// readingTime is how long something must be on the screen before a key can confirm it. A key that comes sooner
// was meant for what was there before.
const readingTime = 400 * time.Millisecond

// A dialog is a box of text that gets all the keys: help, a diff, or a confirmation.
type dialog struct {
	title string
	// confirms gives it the border of a confirmation. full makes it fill the body of the screen.
	confirms, full bool
	text           []ui.Line
	choices        []choice
	// ready is when the choices begin to work.
	ready time.Time

	// pane is the pane as the person saw it. The dialog becomes stale once stillValid fails. It then stays
	// open, so that a key which is already on its way does not reach the list.
	pane       api.Pane
	stillValid func(then, now api.Pane) bool
	stale      bool

	// rows is the text wrapped at width. first is the topmost of the page in view.
	rows               []ui.Line
	width, first, page int
}

type choice struct {
	key, verb string
	do        func() tea.Cmd
}

// confirm opens a confirmation about something that has been on the screen since shown.
func (m *model) confirm(d *dialog, shown time.Time) tea.Cmd {
	d.confirms, d.ready, m.dialog = true, shown.Add(readingTime), d
	return m.redrawWhenReady()
}

// redrawWhenReady shows the choices of the open dialog as soon as they work.
func (m *model) redrawWhenReady() tea.Cmd {
	if m.dialog == nil {
		return nil
	}
	return tea.Tick(m.dialog.ready.Sub(m.clock()), func(time.Time) tea.Msg { return then(func() {}) })
}

func (d *dialog) check(now snapshot) {
	pane, ok := now.panes[d.pane.ID]
	if d.stillValid != nil && (!ok || now.lost != nil || !d.stillValid(d.pane, pane)) {
		d.stale = true
	}
}

func (d *dialog) write(text ...ui.Line) { d.text, d.rows, d.first = text, nil, 0 }

func (m *model) offered() []choice {
	if m.dialog.stale || m.clock().Before(m.dialog.ready) {
		return nil
	}
	return m.dialog.choices
}

func (m *model) pressInDialog(key string) tea.Cmd {
	d := m.dialog
	for _, c := range m.offered() {
		if c.key == key {
			m.dialog = nil
			return c.do()
		}
	}
	if by, ok := ui.Motion(key, d.page); ok {
		d.first += by
	} else if key == "esc" || key == "q" || key == "ctrl+c" || key == "?" || key == "n" && d.confirms {
		m.dialog = nil
	}
	return nil
}

func (m *model) dialogHints() (hints []string) {
	for _, c := range m.offered() {
		hints = append(hints, c.key+" "+c.verb)
	}
	if d := m.dialog; len(d.wrapped(m.width-boxSides)) > max(m.height-6, 1) {
		hints = append(hints, "↑↓ scroll")
	}
	if m.dialog.confirms && !m.dialog.stale {
		return append(hints, "esc cancel")
	}
	return append(hints, "esc close")
}

func (d *dialog) wrapped(width int) []ui.Line {
	if d.rows == nil || d.width != width {
		d.rows, d.width = nil, width
		for _, l := range d.text {
			d.rows = append(d.rows, l.Wrap(width)...)
		}
	}
	return d.rows
}

func (m *model) drawDialog(room int) []ui.Line {
	d, t := m.dialog, m.theme
	rows, border, title := d.wrapped(m.width-boxSides), t.Accent, d.title
	if d.confirms {
		border = t.Alarm
	}
	if d.stale {
		border, title = t.Muted, "Called off"
		why := label(d.pane) + " has changed since this was shown, so nothing was done."
		rows = ui.Plain.Of(why).Wrap(m.width - boxSides)
	}
	d.page = max(room-2, 1)
	if !d.full {
		d.page = min(d.page, len(rows))
	}
	d.first = max(min(d.first, len(rows)-d.page), 0)
	last := min(d.first+d.page, len(rows))
	b := box{border: border, title: ui.Bold.And(border).Of(title)}
	if len(rows) > d.page {
		b.remark = border.Of(fmt.Sprintf("lines %d–%d of %d", d.first+1, last, len(rows)))
	}
	return b.around(rows[d.first:last], m.width, d.page+2)
}
