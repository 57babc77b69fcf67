package review

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/berth/berth/cmd/berth/internal/syntax"
	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar/patch"
)

// drawRow draws a row of the page, without the column of the cursor.
func (m *model) drawRow(r row, selected bool) ui.Line {
	t, indent := m.palette, ui.Blanks(m.gutter(r.spot)-1)
	switch r.kind {
	case fileRow:
		return m.drawHeading(r.file)
	case hunkRow:
		hunk := m.files[r.file].Hunks[r.hunk]
		return ui.Join(indent, t.Muted.Of(fmt.Sprintf("@@ line %d  %s", hunk.NewStart+1, hunk.Heading)))
	case codeRow:
		return m.drawCode(r, selected)
	case remarkRow:
		return ui.Join(indent, t.Muted.Of(r.text))
	case quoteRow:
		return ui.Join(indent, t.Alarm.Of("┃ "), t.Muted.Of(r.text))
	case commentRow:
		style := t.Alarm
		if m.notes.isSending(r.comment) {
			style = t.Muted
		}
		return ui.Join(indent, style.Of("┃ "), ui.Bold.And(style).Of(r.text))
	}
	return nil
}

func (m *model) drawHeading(i int) ui.Line {
	f := m.files[i]
	counts := ui.Join(m.drawCounts(f.added, f.removed), ui.Blanks(1))
	name := ui.Bold.Of(f.New.Path)
	name = name.Tail(min(name.Width(), m.page.width-counts.Width()-4))
	l := ui.Join(m.drawLetter(f), ui.Blanks(1), name, counts)
	place := m.palette.Muted.Of(fmt.Sprintf(" %d/%d ", i+1, len(m.files)))
	if m.listWidth() > 0 || l.Width()+place.Width() >= m.page.width {
		place = nil
	}
	return ui.Join(l, m.palette.Border.Rule(m.page.width-l.Width()-place.Width()-1), place)
}

func (m *model) drawLetter(f *file) ui.Line {
	styles := map[string]ui.Style{"A": m.palette.Good, "D": m.palette.Bad}
	return cmp.Or(styles[f.letter()], m.palette.Accent).Of(f.letter())
}

func (m *model) drawCounts(added, removed int) (l ui.Line) {
	if added > 0 {
		l = m.palette.Good.Of(fmt.Sprintf(" +%d", added))
	}
	if removed > 0 {
		l = ui.Join(l, m.palette.Bad.Of(fmt.Sprintf(" -%d", removed)))
	}
	return l
}

func (m *model) drawCode(r row, selected bool) ui.Line {
	t, f := m.palette, m.files[r.file]
	lines, look := f.Hunks[r.hunk].Lines, f.look(r.hunk)
	line, sign, background := lines[r.line], t.Muted, tint{}
	switch line.Kind {
	case patch.Added:
		sign, background = t.Good, t.added
	case patch.Removed:
		sign, background = t.Bad, t.removed
	}
	var roles []syntax.Role
	if look.language != nil {
		roles = look.language.Roles(r.text, look.open[r.line])
	}
	matched := m.matchesIn(r)
	var changedFrom, changedTo int
	var ending ui.Line
	if other, paired := look.partner[r.line]; paired && len(r.text) < longestCode {
		changedFrom, changedTo = difference(r.text, shown(lines[other].Text))
		hasCR := func(l patch.Line) bool { return strings.HasSuffix(l.Text, "\r\n") }
		if hasCR(line) && !hasCR(lines[other]) && r.to == len(r.text) {
			ending = t.Muted.And(background.words).Of("^M")
		}
	}
	styleAt := func(i int) (style ui.Style) {
		if i < len(roles) {
			style = roles[i].Style(t.Theme)
		}
		if background.line == ui.Plain {
			style = cmp.Or(style, background.text)
		}
		if matched[i] {
			return syntax.Matched.Style(t.Theme)
		}
		if changedFrom <= i && i < changedTo {
			return style.And(background.line).And(background.words)
		}
		return style.And(background.line)
	}
	var code ui.Line
	for start, end := r.from, r.from+1; end <= r.to; end++ {
		if end == r.to || utf8.RuneStart(r.text[end]) && styleAt(end) != styleAt(start) {
			code, start = append(code, styleAt(start).Of(r.text[start:end])...), end
		}
	}
	code = ui.Join(code, ending)
	code = ui.Join(code, ui.Blanks(m.room(r.spot)-code.Width()).Over(background.line))
	if selected {
		sign, background.line = ui.Bold.And(sign), cmp.Or(t.Selected, background.line)
	}
	return ui.Join(sign.And(background.line).Of(m.numbers(r, line)), code)
}

// numbers returns the gutter of a code row: the old and the new number if both fit, and the sign.
func (m *model) numbers(r row, line patch.Line) string {
	digits, width := m.files[r.file].digits, m.gutter(r.spot)-1
	number := func(n int) string {
		if n == 0 {
			return strings.Repeat(" ", digits)
		}
		return fmt.Sprintf("%*d", digits, n)
	}
	switch {
	case r.from > 0:
		return fmt.Sprintf("%*s ", width-1, "↪")
	case width < 2*digits:
		return fmt.Sprintf("%s%c ", number(cmp.Or(line.New, line.Old)), line.Kind)
	}
	return fmt.Sprintf("%s %s %c ", number(line.Old), number(line.New), line.Kind)
}

// drawFiles draws the list of files, scrolled to the one that the cursor is in.
func (m *model) drawFiles(width, height int) (lines []ui.Line) {
	t, current := m.palette, m.current().file
	first := max(min(current-height/2, len(m.files)-height), 0)
	for i, f := range m.files[first:min(first+height, len(m.files))] {
		right := m.drawCounts(f.added, f.removed)
		if n := m.commentsIn[first+i]; n > 0 {
			right = ui.Join(t.Alarm.Of(fmt.Sprintf(" ●%d", n)), right)
		}
		dir, name := path.Split(f.New.Path)
		l := ui.Join(m.drawLetter(f), ui.Blanks(1),
			ui.Join(t.Muted.Of(dir), ui.Plain.Of(name)).Tail(max(width-right.Width()-4, 0)), right, ui.Blanks(1))
		if first+i == current {
			l = l.Over(ui.Bold.And(t.Selected))
		}
		lines = append(lines, ui.Join(m.drawCursor(first+i == current && m.inList), l))
	}
	return lines
}

func (m *model) drawCursor(here bool) ui.Line {
	if here {
		return m.palette.Accent.Of("▌")
	}
	return ui.Blanks(1)
}
