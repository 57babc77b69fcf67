package browse

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

// minSplitWidth is the least width for showing both sides. Below it, the side with the focus fills the screen.
const minSplitWidth = 60

// rows is the height of the list and of the viewer, without their titles.
func (b *browser) rows() int { return max(b.height-3, 1) }

func (b *browser) listWidth() int {
	if b.width < minSplitWidth {
		return b.width
	}
	return clamp(b.width/3, 26, 44)
}

func (b *browser) viewerWidth() int {
	if b.width < minSplitWidth {
		return b.width
	}
	return b.width - b.listWidth() - 1
}

func (b *browser) View() tea.View {
	var body []ui.Line
	switch {
	case b.failure != nil:
		body = b.area(b.width, nil, message(b.width, "No files to show.", b.failure.Error()))
	case len(b.roots) == 0:
		body = b.area(b.width, nil, nil)
	case b.width >= minSplitWidth:
		body = b.drawList(b.listWidth())
		for i, row := range b.drawViewer(b.viewerWidth()) {
			body[i] = ui.Join(body[i], b.theme.Border.Of("│"), row)
		}
	case b.inViewer:
		body = b.drawViewer(b.width)
	default:
		body = b.drawList(b.width)
	}
	foot, cursor := b.foot()
	view := tea.NewView(ui.Render(slices.Concat([]ui.Line{b.head()}, body, []ui.Line{foot.Clip(b.width)})))
	view.AltScreen, view.Cursor = true, cursor
	return view
}

// area fills one side of the screen.
func (b *browser) area(width int, title ui.Line, rows []ui.Line) []ui.Line {
	lines := make([]ui.Line, 1+b.rows())
	copy(lines, append([]ui.Line{title}, rows...))
	for i := range lines {
		lines[i] = lines[i].Fit(width)
	}
	return lines
}

// pathRow draws a row of lead, path and right. A path that does not fit loses its start.
func pathRow(lead, path, right ui.Line, width int) ui.Line {
	return ui.Join(lead, path.Tail(width-lead.Width()-right.Width()), right).Clip(width)
}

func (b *browser) head() ui.Line {
	state := "  read-only  "
	if b.writable {
		state = "  writable  "
	}
	if b.waiting {
		state = "  reading; esc gives up  "
	}
	return pathRow(ui.Bold.Of("  "+b.start.Target+":"), ui.Plain.Of(b.list.dir), b.theme.Muted.Of(state), b.width)
}

func (b *browser) foot() (ui.Line, *tea.Cursor) {
	if b.input != nil {
		line, x := b.input.Draw(b.theme, b.width)
		return line, tea.NewCursor(x, b.height-1)
	}
	if b.notice != "" && b.failure == nil {
		// An error ends with its cause.
		return pathRow(ui.Blanks(2), ui.Bold.Of(b.notice), nil, b.width), nil
	}
	hints := []string{"enter open", "← up", "o path", "r reload"}
	switch {
	case len(b.roots) == 0:
		hints = []string{"r try again"}
	case b.inViewer:
		hints = []string{"tab list", "/ search", "n next", "N previous", "←→ scroll"}
	case b.list.showsNamed:
		hints = []string{"enter open", "a folder", "o path", "r reload"}
	}
	if b.writable && len(b.roots) > 0 {
		hints = slices.Insert(hints, 1, "e edit")
	}
	if len(b.named) > 0 && len(b.roots) > 0 && !b.list.showsNamed {
		hints = slices.Insert(hints, 0, fmt.Sprintf("a agent's paths (%d)", len(b.named)))
	}
	return b.theme.Hints(append(hints, "q quit"), b.width), nil
}

// titleStyle shows which side has the focus.
func (b *browser) titleStyle(focused bool) ui.Style {
	if focused {
		return ui.Bold.And(b.theme.Accent)
	}
	return b.theme.Muted
}

func (b *browser) drawList(width int) []ui.Line {
	l := b.list
	var note ui.Line
	if l.truncated {
		note = b.theme.Alarm.Of(" truncated ")
	}
	title := pathRow(ui.Blanks(2), b.titleStyle(!b.inViewer).Of(l.title), note, width)
	switch {
	case len(l.items) == 0 && l.showsNamed:
		return b.area(width, title, message(width, "No tool call has named a path."))
	case len(l.items) == 0:
		return b.area(width, title, message(width, "The folder is empty."))
	}
	var rows []ui.Line
	for i := l.top; i < min(l.top+b.rows(), len(l.items)); i++ {
		rows = append(rows, b.drawItem(l.items[i], i == l.cursor && !b.inViewer, width))
	}
	return b.area(width, title, rows)
}

func (b *browser) drawItem(it item, selected bool, width int) ui.Line {
	bar, mark, style := " ", " ", ui.Plain
	if it.kind == api.TypeFolder {
		style = b.theme.Accent
	}
	if b.file != nil && (it.path == b.file.path || it.path == b.file.asked) {
		mark, style = "●", ui.Bold
	}
	if selected {
		bar = "▌"
	}
	size := map[api.FileType]string{api.TypeFile: formatSize(it.size), api.TypeLink: "link",
		api.TypeOther: "special"}[it.kind]
	lead, name, note := b.theme.Accent.Of(bar+mark+" "), style.Of(it.label), b.theme.Muted.Of(" "+size+" ")
	if b.list.dir != "" {
		name = name.Shorten(width - lead.Width() - note.Width()) // The start of a file's name says the most.
	}
	row := pathRow(lead, name, note, width)
	if selected {
		return row.Over(b.theme.Selected)
	}
	return row
}

func (b *browser) drawViewer(width int) []ui.Line {
	d := b.file
	if d == nil {
		offer := "Choose one, and press enter."
		if len(b.named) > 0 && !b.list.showsNamed {
			offer = fmt.Sprintf("Press a for the paths that the agent's tool calls named, such as %s.",
				b.short(b.named[0]))
		}
		return b.area(width, nil, message(width, "No file is open.", offer))
	}
	note := "  " + formatSize(int64(d.size)) + "  "
	if len(d.lines) > b.rows() {
		note = fmt.Sprintf("  %d-%d of %d", d.top+1, d.top+b.rows(), len(d.lines)) + note
	}
	title := pathRow(ui.Blanks(1), b.titleStyle(b.inViewer).Of(b.short(d.path)), b.theme.Muted.Of(note), width)
	switch {
	case d.binary:
		return b.area(width, title,
			message(width, "The file is binary.", `"berth files cat" sends it to a file or a pipe.`))
	case len(d.lines) == 0:
		return b.area(width, title, message(width, "The file is empty."))
	}
	var rows []ui.Line
	for i := d.top; i < min(d.top+b.rows(), len(d.lines)); i++ {
		rows = append(rows, d.row(b.theme, i, width))
	}
	return b.area(width, title, rows)
}

// message draws paragraphs, of which the first is a heading.
func message(width int, paragraphs ...string) (rows []ui.Line) {
	style := ui.Bold
	for _, paragraph := range paragraphs {
		rows = append(rows, nil)
		for _, row := range style.Of(paragraph).Wrap(width - 4) {
			rows = append(rows, ui.Join(ui.Blanks(2), row))
		}
		style = ui.Plain
	}
	return rows
}

func formatSize(size int64) string {
	if size < 1000 {
		return fmt.Sprintf("%d B", size)
	}
	scaled, units := float64(size)/1024, "KMGTPE"
	for scaled >= 999.5 {
		scaled, units = scaled/1024, units[1:]
	}
	if scaled < 9.95 {
		return fmt.Sprintf("%.1f %c", scaled, units[0])
	}
	return fmt.Sprintf("%.0f %c", scaled, units[0])
}
