package top

import (
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

// readingTime is how long something is on the screen before a key agrees to it.
// A key that comes sooner was meant for what was there before.
const readingTime = 400 * time.Millisecond

// A sheet is text in a box that has the keys: help, a diff, or a confirmation.
type sheet struct {
	title string
	// grave draws the border of a confirmation. full takes the whole body.
	grave, full bool
	text        []ui.Line
	choices     []choice
	// ready is when the choices begin to work.
	ready time.Time

	// pane is as the person saw it. The sheet lapses once holds is false of
	// that and of the pane now; it then stays, to take the key on its way.
	pane   api.Pane
	holds  func(then, now api.Pane) bool
	lapsed bool

	// rows is the text wrapped at width. first is the topmost of the page in view.
	rows               []ui.Line
	width, first, page int
}

type choice struct {
	ui.Hint
	do func() tea.Cmd
}

// confirm opens a sheet about what has been on the screen since shown.
func (m *model) confirm(s *sheet, shown time.Time) tea.Cmd {
	s.grave, s.ready, m.sheet = true, shown.Add(readingTime), s
	return tea.Tick(s.ready.Sub(m.clock()), func(time.Time) tea.Msg { return then(func() {}) })
}

func (s *sheet) check(now roster) {
	if pane, ok := now.panes[s.pane.ID]; s.holds != nil && (!ok || now.lost != nil || !s.holds(s.pane, pane)) {
		s.lapsed = true
	}
}

func (s *sheet) write(text ...ui.Line) { s.text, s.rows, s.first = text, nil, 0 }

func (m *model) offered() []choice {
	if m.sheet.lapsed || m.clock().Before(m.sheet.ready) {
		return nil
	}
	return m.sheet.choices
}

func (m *model) pressOnSheet(key string) tea.Cmd {
	s := m.sheet
	for _, c := range m.offered() {
		if c.Key == key {
			m.sheet = nil
			return c.do()
		}
	}
	if by, ok := ui.Motion(key, s.page); ok {
		s.first += by
	} else if key == "esc" || key == "q" || key == "ctrl+c" || key == "?" || key == "n" && s.grave {
		m.sheet = nil
	}
	return nil
}

func (m *model) sheetHints() (hints []ui.Hint) {
	for _, c := range m.offered() {
		hints = append(hints, c.Hint)
	}
	if s := m.sheet; len(s.wrapped(m.width-boxSides)) > max(m.height-6, 1) {
		hints = append(hints, ui.Hint{Key: "↑↓", Does: "scroll"})
	}
	if m.sheet.grave && !m.sheet.lapsed {
		return append(hints, ui.Hint{Key: "esc", Does: "cancel"})
	}
	return append(hints, ui.Hint{Key: "esc", Does: "close"})
}

func (s *sheet) wrapped(width int) []ui.Line {
	if s.rows == nil || s.width != width {
		s.rows, s.width = nil, width
		for _, l := range s.text {
			s.rows = append(s.rows, l.Wrap(width)...)
		}
	}
	return s.rows
}

func (m *model) drawSheet(room int) []ui.Line {
	s, t := m.sheet, m.theme
	rows, border, title := s.wrapped(m.width-boxSides), t.Accent, s.title
	if s.grave {
		border = t.Alarm
	}
	if s.lapsed {
		border, title = t.Muted, "Called off"
		rows = ui.Plain.Of(label(s.pane) + " has changed since this was shown, so nothing was done.").Wrap(m.width - boxSides)
	}
	if s.page = max(room-2, 1); !s.full {
		s.page = min(s.page, len(rows))
	}
	s.first = max(min(s.first, len(rows)-s.page), 0)
	last := min(s.first+s.page, len(rows))
	b := box{border: border, title: ui.Bold.And(border).Of(title)}
	if len(rows) > s.page {
		b.remark = border.Of(fmt.Sprintf("lines %d–%d of %d", s.first+1, last, len(rows)))
	}
	return b.around(rows[s.first:last], m.width, s.page+2)
}
