package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
)

const (
	// minListedWidth is the width of the narrowest screen that has the list of files beside the diff.
	minListedWidth = 100
	// minHeadedHeight is the height of the lowest screen that has a head.
	minHeadedHeight = 6
)

// A note is the result of the last key, or news. It stays until the next key.
type note struct {
	text   string
	failed bool
}

func (m *model) say(format string, args ...any) { m.note = note{text: fmt.Sprintf(format, args...)} }

func (m *model) fail(err error) { m.note = note{text: err.Error(), failed: true} }

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (m *model) View() tea.View {
	lines, cursor := m.draw()
	view := tea.NewView(ui.Render(lines))
	view.AltScreen, view.Cursor = true, cursor
	return view
}

// listWidth returns the width of the list of files beside the diff, with its border, or 0 if there is no room.
func (m *model) listWidth() int {
	if m.width < minListedWidth || len(m.files) == 0 {
		return 0
	}
	return min(m.width/4+3, 44)
}

// draw returns exactly as many lines as the terminal has, each of its width.
func (m *model) draw() (lines []ui.Line, cursor *tea.Cursor) {
	foot := m.foot()
	if m.height >= minHeadedHeight {
		lines = []ui.Line{m.head(), m.palette.Border.Rule(m.width)}
	}
	if m.height < minHeadedHeight/2 && m.editor != nil {
		foot = nil
	}
	m.bodyHeight = max(m.height-len(lines)-len(foot), 0)
	body, cursor := m.body(m.bodyHeight)
	if cursor != nil {
		cursor.Y += len(lines)
	}
	lines = slices.Concat(lines, padTo(body, m.bodyHeight), foot)
	lines = lines[max(len(lines)-m.height, 0):]
	if m.input != nil && len(lines) > 0 {
		typed, column := m.input.Draw(m.palette.Theme, m.width)
		lines[len(lines)-1], cursor = typed, tea.NewCursor(column, len(lines)-1)
	}
	for i := range lines {
		lines[i] = lines[i].Clip(m.width)
	}
	return lines, cursor
}

func padTo(lines []ui.Line, height int) []ui.Line {
	return append(lines, make([]ui.Line, max(height-len(lines), 0))...)[:height]
}

func (m *model) name() string { return cmp.Or(m.Pane.Name, m.Pane.ID) }

func (m *model) head() ui.Line {
	t := m.palette
	added, removed := 0, 0
	for _, f := range m.files {
		added, removed = added+f.added, removed+f.removed
	}
	since := "since " + m.changes.Since
	if !m.since.IsZero() {
		since = fmt.Sprintf("new since the review %s ago", ui.Age(time.Since(m.since)))
	}
	left := ui.Join(ui.Bold.Of(" "+m.name()), t.Muted.Of("  "+count(len(m.files), "file")),
		m.drawCounts(added, removed), t.Muted.Of("  "+since))
	right := t.Muted.Of("  " + m.Pane.Standing() + " ")
	if m.Pane.State == sidecar.Working || m.Pane.State == sidecar.Blocked {
		right = t.Accent.Of("  " + m.Pane.Standing() + " ")
	}
	if n := len(m.notes.Comments); n > 0 {
		right = ui.Join(t.Alarm.Of("  ● "+count(n, "comment")), right)
	}
	return ui.Join(left.Fit(max(m.width-right.Width(), m.width/2)), right)
}

func (m *model) body(height int) ([]ui.Line, *tea.Cursor) {
	switch {
	case height == 0:
		return nil, nil
	case m.help != nil:
		return m.drawHelp(height), nil
	case len(m.rows) == 0 && m.editor == nil:
		return m.drawEmpty(height), nil
	case m.inList && m.listWidth() == 0:
		return m.drawFiles(m.width, height), nil
	}
	lines, cursor := m.drawPage(height)
	if width := m.listWidth(); width > 0 {
		list := padTo(m.drawFiles(width-1, height), height)
		for i := range lines {
			lines[i] = ui.Join(list[i].Clip(width-1), m.palette.Border.Of("│"), lines[i])
		}
		if cursor != nil {
			cursor.X += width
		}
	}
	return lines, cursor
}

// drawPage draws the rows in sight, with the comment that is being typed under the cursor's line.
func (m *model) drawPage(height int) (lines []ui.Line, cursor *tea.Cursor) {
	var typed []ui.Line
	here := m.current()
	if m.editor != nil {
		typed, cursor = m.editor.draw(m.palette, m.gutter(here.spot), m.page.width, max(height*2/3, 1))
	}
	room := height - len(typed)
	if room > 0 {
		m.scroll(room)
	}
	for i := m.top; i < min(m.top+room, len(m.rows)); i++ {
		r := m.rows[i]
		selected := i == m.cursor || m.isSelected(r) ||
			m.question.wholeHunk && r.file == here.file && r.hunk == here.hunk
		if i == m.top && i != m.cursor && r.hunk >= 0 { // The file's name stays in sight.
			r, selected = row{kind: fileRow, spot: spot{r.file, -1, -1}}, false
		}
		lines = append(lines, ui.Join(m.drawCursor(selected && !m.inList), m.drawRow(r, selected)))
	}
	if cursor != nil {
		at := max(min(m.cursor-m.top+1, len(lines)), 0)
		lines, cursor.Y = slices.Insert(lines, at, typed...), cursor.Y+at
	}
	return padTo(lines, height), cursor
}

func (m *model) drawEmpty(height int) []ui.Line {
	words := []ui.Line{ui.Bold.Of("Nothing has changed since " + m.changes.Since + ".")}
	if !m.since.IsZero() {
		words = []ui.Line{ui.Bold.Of("Nothing is new since the last review."),
			m.palette.Muted.Of("o shows everything.")}
	}
	lines := make([]ui.Line, max(height-len(words), 0)/2)
	for _, l := range words {
		lines = append(lines, ui.Join(ui.Blanks((m.width-l.Width())/2), l))
	}
	return lines
}

func (m *model) drawHelp(height int) (lines []ui.Line) {
	const keysWidth = 18
	for _, entry := range helpText() {
		keys, does, _ := strings.Cut(entry, "\t")
		first := ui.Bold.Of("  " + keys).Clip(keysWidth)
		for _, l := range ui.Plain.Of(does).Wrap(m.width - keysWidth) {
			lines, first = append(lines, ui.Join(first, l)), ui.Blanks(keysWidth)
		}
	}
	*m.help = max(min(*m.help, len(lines)-height), 0)
	return lines[*m.help:]
}

// foot is the question, or else the note and what is under way, over the keys that apply.
func (m *model) foot() (lines []ui.Line) {
	add := func(style ui.Style, text string) {
		for _, l := range style.Of(text).Wrap(m.width - 4) {
			if !l.Blank() {
				lines = append(lines, ui.Join(ui.Blanks(2), l))
			}
		}
	}
	switch {
	case m.question.text != "":
		add(ui.Bold.And(m.palette.Alarm), m.question.text)
	case m.note.failed:
		add(m.palette.Bad, m.note.text)
	default:
		add(ui.Plain, m.note.text)
	}
	if m.question.text == "" {
		add(m.palette.Accent, m.progress())
	}
	return append(lines[:min(len(lines), (m.height+2)/4)], m.palette.Hints(m.hints(), m.width))
}

// progress says what is under way.
func (m *model) progress() string {
	switch {
	case m.quitting:
		return "Finishing what is under way. q again quits at once."
	case m.awaitingIdle && m.Pane.Unreachable:
		return "The host is unreachable. The comments go out when it is back; Esc cancels."
	case m.awaitingIdle && m.Pane.State == sidecar.Blocked:
		return m.name() + " waits for an answer. The comments go out after its turn; Esc cancels."
	case m.awaitingIdle && m.editor != nil && m.Pane.State == sidecar.Idle:
		return "The comments go out when you have finished this one."
	case m.awaitingIdle:
		return "The comments go out when " + m.name() + " is idle; Esc cancels."
	case m.cancelSend != nil:
		return "Sending the comments…"
	case m.notes.Sending != nil:
		return "The comments are being sent."
	case m.loading > 0:
		return "Reading the changes…"
	case m.outdated && m.since.IsZero():
		return m.name() + " has ended a turn. r reloads, and o shows only what is new."
	case m.outdated:
		return m.name() + " has ended a turn. r reloads."
	}
	return ""
}
