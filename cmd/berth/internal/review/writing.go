package review

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
)

// commentHere returns the comment that the cursor is on, or else the first on the cursor's line.
func (m *model) commentHere() (comment, bool) {
	here := m.current()
	id := here.comment
	for i := m.cursor; id == "" && here.line >= 0 && i < len(m.rows) && m.rows[i].spot == here.spot; i++ {
		id = m.rows[i].comment
	}
	i := slices.IndexFunc(m.notes.Comments, func(c comment) bool { return c.ID == id })
	if i < 0 {
		return comment{}, false
	}
	return m.notes.Comments[i], true
}

func (m *model) openEditor() {
	here := m.current()
	c, found := m.commentHere()
	first, last := m.selectedLines()
	switch {
	case found && first == last && !m.notes.isSending(c.ID):
	case last >= 0:
		f := m.files[here.file]
		c = commentOn(f.File, f.Hunks[here.hunk], first, last)
		here.line = last
	case here.comment != "":
		m.fail(errBeingSent)
		return
	case here.file >= 0 && here.hunk < 0:
		c = commentOnFile(m.files[here.file].File)
	default:
		m.say("Move to a line, or to a file's name, to comment on it.")
		return
	}
	m.editor = newEditor(c)
	m.arrange()
	if m.selecting() { // The selection stays in sight, above the editor.
		m.anchor.line = first
	}
	// The editor opens under the last row of a wrapped line.
	for i := m.cursor; i < len(m.rows) && m.rows[i].file == here.file && m.rows[i].hunk == here.hunk; i++ {
		if m.rows[i].spot == here.spot && m.rows[i].kind == codeRow {
			m.cursor = i
		}
	}
}

// saveTyped stores text as the comment that is in the editor.
func (m *model) saveTyped(text string) error {
	c := m.editor.stored
	c.Text = strings.TrimRightFunc(strings.TrimLeft(text, "\n"), unicode.IsSpace)
	if c.Text == m.editor.stored.Text {
		return nil
	}
	saved, err := m.store.update(func(n *notes) error {
		c.ID = n.save(c, m.editor.stored.Text)
		return nil
	})
	if err != nil {
		return fmt.Errorf("cannot save the comment: %w", err)
	}
	m.notes, m.editor.stored = saved, c
	return nil
}

func (m *model) pressInEditor(key tea.KeyPressMsg) {
	e := m.editor
	switch key.Keystroke() {
	case "enter":
		if !m.report(m.saveTyped(e.Text)) {
			return
		}
	case "esc", "ctrl+c":
		m.report(m.saveTyped(e.original))
		if e.Text != e.original && !m.note.failed {
			m.say("Cancelled. u brings your text back.")
			typed := e.stored
			typed.Text = e.Text
			m.allowBack(typed, e.original)
		}
	default:
		m.report(e.press(key))
		return
	}
	m.editor, m.anchor = nil, nil
	m.arrange()
}

func (m *model) deleteComment() {
	c, found := m.commentHere()
	switch {
	case !found:
		m.say("There is no comment here.")
	case m.notes.isSending(c.ID):
		m.fail(errBeingSent)
	default:
		emptied := c
		emptied.Text = ""
		if m.change(emptied, c.Text) {
			m.say("Deleted the comment. u brings it back.")
			m.allowBack(c, "")
		}
	}
}

// change stores a comment as [notes.save] does, and reports whether that worked.
func (m *model) change(c comment, was string) bool {
	saved, err := m.store.update(func(n *notes) error {
		n.save(c, was)
		return nil
	})
	if err == nil {
		m.notes = saved
		m.arrange()
	}
	return m.report(err)
}

// allowBack lets the key u bring back a comment, whose stored text is now.
func (m *model) allowBack(c comment, now string) {
	m.takeBack = append(m.takeBack, func() tea.Cmd {
		if !m.change(c, now) {
			m.allowBack(c, now)
		}
		return nil
	})
}
