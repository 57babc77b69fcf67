package top

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

// readingTime is how long something must be on the screen before a key can confirm it. A key that comes sooner
// was meant for what was there before.
const readingTime = 400 * time.Millisecond

// A dialog is a box of text that gets all the keys: help, a diff, a question, or a confirmation.
type dialog struct {
	title string
	// confirms gives it the border of a confirmation. full makes it fill the body of the screen, and
	// replacesDetail makes it take the place of the selected pane's box.
	confirms, full, replacesDetail bool
	// showsQuestion marks the dialog of an [answering].
	showsQuestion bool
	// footer is optional.
	text, footer layout
	choices      []choice
	// ready is when the choices begin to work.
	ready time.Time
	// update, if set, is called after each message, for a dialog that follows what it shows.
	update func() tea.Cmd
	// back is the dialog that it was opened from.
	back *dialog

	// pane is the pane as the person saw it. The dialog becomes stale once stillValid fails. It then stays
	// open, so that a key which is already on its way does not reach the list.
	pane       api.Pane
	stillValid func(then, now api.Pane) bool
	stale      bool

	page page
	// endSeen is set once the last row of the text has been on the screen.
	endSeen bool
}

// A choice is a key that closes the dialog, and then does something.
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

// staying returns a choice after which the open dialog is still open.
func (m *model) staying(key, verb string, do func() tea.Cmd) choice {
	d := m.dialog
	return choice{key, verb, func() tea.Cmd {
		m.dialog = d
		return do()
	}}
}

// numbered returns the choices that pick one of n items by its number, and leave the dialog open. Where
// one digit may not be the whole number, it begins an input.
func (m *model) numbered(n int, verb string, pick func(index int) tea.Cmd) (choices []choice) {
	const digits = 9
	for i := range min(n, digits) {
		key := strconv.Itoa(i + 1)
		choices = append(choices, m.staying(key, verb, func() tea.Cmd {
			if n <= digits {
				return pick(i)
			}
			m.input = ui.NewInput(verb+" number", key, func(text string, entered bool) tea.Cmd {
				if number, _ := strconv.Atoi(strings.TrimSpace(text)); entered && number >= 1 && number <= n {
					return pick(number - 1)
				} else if entered {
					m.fail(fmt.Errorf("%q is no number from 1 to %d", text, n))
				}
				return nil
			})
			return nil
		}))
	}
	return choices
}

func (d *dialog) check(now snapshot) {
	pane, ok := now.panes[d.pane.ID]
	if d.stillValid != nil && (!ok || now.lost != nil || !d.stillValid(d.pane, pane)) {
		d.stale = true
	}
}

func (d *dialog) write(text layout) { d.text, d.page.first, d.endSeen = text, 0, false }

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
			m.dialog = d.back
			return c.do()
		}
	}
	if by, ok := ui.Motion(key, d.page.shown); ok {
		d.page.first += by
	} else if key == "esc" || key == "q" || key == "ctrl+c" || key == "?" || key == "n" && d.confirms {
		m.dialog = d.back
	}
	return nil
}

// dialogHints has one hint, such as "1-4 pick", for a run of choices with the same verb.
func (m *model) dialogHints(choices []choice) (hints []string) {
	var first choice
	for _, c := range choices {
		if c.verb == first.verb {
			hints[len(hints)-1] = first.key + "-" + c.key + " " + c.verb
		} else {
			first, hints = c, append(hints, c.key+" "+c.verb)
		}
	}
	if m.dialog.confirms && !m.dialog.stale {
		return append(hints, "esc cancel")
	}
	return append(hints, "esc close")
}

// drawDialog returns a box of at least one height and at most the other.
func (m *model) drawDialog(least, most int) []ui.Line {
	d, t, width := m.dialog, m.theme, m.width-boxSides
	border, title := t.Accent, d.title
	if d.confirms {
		border = t.Alarm
	}
	d.page.text, d.page.footer = d.text(t, width), nil
	if d.stale {
		border, title = t.Muted, "Called off"
		why := label(d.pane) + " has changed since this was shown, so nothing was done."
		d.page.text = ui.Plain.Of(why).Wrap(width)
	} else if d.footer != nil {
		d.page.footer = d.footer(t, width)
	}
	height := min(max(d.page.height()+2, least), most)
	rows := d.page.cut(t, height-2, "space scrolls")
	d.endSeen = d.endSeen || d.page.below == 0 && len(rows) <= height-2
	b := box{border: border, title: ui.Bold.And(border).Of(title)}
	if p := d.page; p.first > 0 {
		b.remark = border.Of("↑ " + count(p.first, "line"))
	}
	return b.around(rows, m.width, height)
}
