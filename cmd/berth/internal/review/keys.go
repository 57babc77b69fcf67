package review

import (
	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
)

// helpText has the keys, each with a tab before what it does.
func helpText() []string {
	return []string{
		"↑ ↓  j k\tMove by a line. Space, PgUp, PgDn, Ctrl-U and Ctrl-D move further, g and G to the ends.",
		"] [\tGo to the next or the previous hunk.",
		"→ ←  tab\tGo to the next or the previous file.",
		"f\tPick a file from the list.",
		"/  n  N\tSearch, and go to the next or the previous match.",
		"",
		"c  enter\tComment on the line or the file, or edit the comment. Ctrl-J starts a new line in it.",
		"v\tSelect several lines of a hunk, to comment on them together.",
		"d\tDelete the comment.",
		"m\tGo to the next comment.",
		"s\tSend all comments to the agent as one prompt, once it is idle.",
		"",
		"x\tRevert the hunk in the working file.",
		"u\tTake back the last revert, or bring back a comment that you deleted.",
		"",
		"o\tShow only what is new since the last review, or everything again.",
		"r\tRead the changes again.",
		"q\tQuit, and count these changes as reviewed. Unsent comments are kept.",
		"Q  ctrl-c\tQuit, and leave the last review as it was.",
	}
}

// A question waits for y. Any other key drops it.
type question struct {
	text, verb string
	// wholeHunk marks the cursor's hunk meanwhile.
	wholeHunk bool
	do        func() tea.Cmd
}

func (m *model) hints() (hints []string) {
	switch here := m.current(); {
	case m.editor != nil:
		return []string{"enter save", "ctrl-j new line", "esc cancel"}
	case m.question.do != nil:
		return []string{"y " + m.question.verb, "esc cancel"}
	case m.help != nil:
		return []string{"↑↓ scroll", "esc close"}
	case m.inList:
		return []string{"↑↓ file", "enter open", "q quit", "? keys"}
	case m.selecting():
		return []string{"↑↓ select", "c comment", "esc cancel"}
	case here.comment != "":
		hints = []string{"c edit", "d delete"}
	case len(m.files) > 0:
		hints = []string{"c comment", "x revert"}
	}
	if len(m.notes.Comments) > 0 && !m.isSending() {
		hints = append(hints, "s send")
	}
	if len(m.takeBack) > 0 {
		hints = append(hints, "u take back")
	}
	toggle := "o only new"
	if !m.since.IsZero() {
		toggle = "o everything"
	}
	if len(m.files) == 0 {
		return append(hints, toggle, "r reload", "q quit", "? keys")
	}
	return append(hints, "f files", toggle, "q quit", "][ hunk", "←→ file", "/ search", "r reload", "? keys")
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name, asked := key.String(), m.question
	m.note, m.question = note{}, question{}
	defer m.dropLeftSelection()
	switch {
	case name == "ctrl+z" && ui.UnderJobControl():
		return tea.Suspend
	case m.editor != nil:
		m.pressInEditor(key)
		return m.sendIfDue()
	case m.input != nil:
		if _, closed := m.input.Press(key); closed {
			m.input = nil
		}
	case asked.do != nil && (name == "y" || name == "enter"):
		return asked.do()
	case asked.do != nil:
	case m.help != nil:
		if by, ok := ui.Motion(name, m.bodyHeight); ok {
			*m.help += by
		} else {
			m.help = nil
		}
	case m.inList && m.pressInList(name), m.pressToMove(name):
	default:
		return m.pressToAct(name)
	}
	return nil
}

// pressInList reports whether the key was one of the list's.
func (m *model) pressInList(name string) bool {
	if by, ok := ui.Motion(name, m.bodyHeight); ok {
		m.openFile(m.current().file + by)
		return true
	}
	m.inList = false
	return name == "enter" || name == "esc" || name == "f"
}

// pressToMove reports whether the key was one that moves the cursor.
func (m *model) pressToMove(name string) bool {
	page := max(m.bodyHeight-2, 1)
	by, ok := ui.Motion(name, page)
	if !ok {
		by, ok = map[string]int{"ctrl+d": (page + 1) / 2, "ctrl+u": -(page + 1) / 2}[name]
	}
	if ok {
		m.move(by)
		if by > 1 || by < -1 {
			m.top += by
		}
		return true
	}
	startsHunk := func(i int) bool { return m.rows[i].kind == hunkRow }
	startsComment := func(i int) bool {
		return m.rows[i].comment != "" && (i == 0 || m.rows[i-1].comment != m.rows[i].comment)
	}
	switch name {
	case "]":
		m.jumpToTop(1, startsHunk)
	case "[":
		m.jumpToTop(-1, startsHunk)
	case "right", "tab", "l":
		m.jumpToTop(1, func(i int) bool { return m.rows[i].kind == fileRow })
	case "left", "shift+tab", "h":
		m.jumpToTop(-1, func(i int) bool { return m.rows[i].kind == fileRow })
	case "m":
		if !m.jump(1, startsComment) && len(m.notes.Comments) > 0 {
			m.cursor = -1
			m.jump(1, startsComment)
			m.move(0)
		}
	case "/":
		m.askToSearch()
	case "n":
		m.findNext(1)
	case "N":
		m.findNext(-1)
	case "f":
		m.inList = len(m.files) > 0
		if m.inList && m.current().file < 0 {
			m.openFile(0)
		}
	default:
		return false
	}
	return true
}

// jumpToTop also scrolls, so that as much as possible of what follows is in sight.
func (m *model) jumpToTop(direction int, wanted func(int) bool) {
	if m.jump(direction, wanted) {
		m.top = m.cursor
	}
}

func (m *model) pressToAct(name string) tea.Cmd {
	switch name {
	case "c", "e", "enter":
		m.openEditor()
	case "v", "V":
		m.toggleSelection()
	case "d", "delete":
		m.deleteComment()
	case "s":
		m.askToSend()
	case "x":
		m.askToRevert()
	case "u":
		return m.takeBackLast()
	case "o":
		return m.reload(m.since.IsZero())
	case "r":
		return m.reload(!m.since.IsZero())
	case "?":
		m.help = new(0)
	case "esc":
		m.backOut()
	case "q", "Q", "ctrl+c":
		return m.quit(name == "q")
	}
	return nil
}

// backOut ends one thing, so that leaving a selection or a search does not call a send off.
func (m *model) backOut() {
	switch {
	case m.selecting():
		m.anchor = nil
	case m.sought != nil:
		m.sought = nil
	default:
		m.callOffSend()
	}
}

// quit ends the review once a send has ended or been called off, so that the stored comments are right.
func (m *model) quit(finished bool) tea.Cmd {
	if m.quitting {
		return tea.Quit
	}
	if m.awaitingIdle {
		const text = "The agent does not have the comments yet. Quit, and keep them unsent?"
		m.question = question{text: text, verb: "quit", do: func() tea.Cmd {
			m.quitting, m.finished, m.awaitingIdle = true, finished, false
			return nil
		}}
		return nil
	}
	m.quitting, m.finished = true, finished
	return nil
}
