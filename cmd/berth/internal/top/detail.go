package top

import (
	"cmp"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// roomForScreen is the rows that a question or an answer must leave free for the live screen to be shown too.
const roomForScreen = 18

// A detail is what the box under the table shows of the selected pane.
type detail struct {
	preview    preview
	question   fetched[asked]
	lastAnswer fetched[said]
	queue      fetched[waiting]

	// live has the box show each pane's screen.
	live bool
}

// A face is one of the things that the box can show.
type face int

const (
	screenFace face = iota
	questionFace
	answerFace
)

// faceOf returns what matters most of a pane in its state.
func faceOf(pane api.Pane) face {
	switch {
	case pane.Unreachable:
		return screenFace
	case pane.State == sidecar.Blocked:
		return questionFace
	case pane.Conversation == "":
		return screenFace
	case pane.State == sidecar.Idle, pane.State == sidecar.Exited && (pane.Stopped || pane.ExitCode == nil):
		return answerFace
	default: // It is at work, or has ended by itself and may have printed why.
		return screenFace
	}
}

// face returns what the box shows.
func (m *model) face(pane api.Pane) face {
	if m.live || m.lastAnswer.err != nil { // It has had no turn, or keeps no transcript.
		return screenFace
	}
	return faceOf(pane)
}

func (m *model) toggleScreen(api.Pane) tea.Cmd {
	m.live = !m.live
	return nil
}

// followSelected keeps up with all that the box and the dialogs show of the selected pane.
func (m *model) followSelected() tea.Cmd {
	pane, _ := m.current()
	return tea.Batch(m.watch(), m.followQueue(pane), m.question.follow(m, pane, pane.State == sidecar.Blocked),
		m.lastAnswer.follow(m, pane, faceOf(pane) == answerFace && !m.live))
}

// questionInView returns the id of the question that is on the screen, or "".
func (m *model) questionInView() string {
	pane, _ := m.current()
	if d := m.dialog; d == nil && m.face(pane) == questionFace || d != nil && d.showsQuestion && !d.stale {
		return m.question.value.ID
	}
	return ""
}

func (m *model) drawDetail(height int, scrolls bool) []ui.Line {
	t := m.theme
	pane, ok := m.current()
	if !ok {
		return box{border: t.Border}.around([]ui.Line{t.Muted.Of(m.selected + " was removed. Select another pane.")},
			m.width, height)
	}
	b := box{border: t.Border, title: ui.Bold.Of(label(pane))}
	if m.width >= narrow {
		b.title = ui.Join(b.title, t.Muted.Of(" · "+m.Folder(pane)))
	}
	if branch := branchOf(pane); branch != "" {
		b.title = ui.Join(b.title, t.Muted.Of(" · "+branch))
	}
	if scrolls {
		b.remark = t.Muted.Of(fmt.Sprintf("%d of %d", m.index()+1, len(m.rows)))
	}
	if usage := m.usageOf(pane); usage != nil && (!scrolls || m.width >= narrow) { // The table may lack it.
		b.remark = ui.Join(usage, ui.Blanks(min(b.remark.Width(), gap)), b.remark)
	}
	if prompt := cmp.Or(m.lastAnswer.value.prompt, pane.Prompt); prompt != "" {
		b.caption = t.Muted.Of("> " + prompt) // Its row has room for the first words only.
	}
	trouble, queue := append(m.limitLines(pane), m.troubleLines(pane)...), m.queueLines(pane, (height-2)/5)
	room := max(height-2-len(trouble)-len(queue), 0)
	rows := m.drawFace(pane, room)
	if left := room - len(rows); m.face(pane) != screenFace && left >= roomForScreen {
		rows = slices.Concat(rows, []ui.Line{nil, m.divider(t.Muted.Of("screen"))}, m.drawScreen(pane, left-2))
	}
	return b.around(slices.Concat(trouble, padTo(rows, room), queue), m.width, height)
}

// divider is a rule with a heading, inside the box.
func (m *model) divider(heading ui.Line) ui.Line {
	return box{border: m.theme.Border}.edge("─", heading, nil, "", m.width-boxSides-1)
}

func (m *model) drawFace(pane api.Pane, height int) []ui.Line {
	t, width := m.theme, m.width-boxSides
	switch face := m.face(pane); {
	case face == questionFace && m.question.has():
		q := m.question.value
		return (&page{text: q.text(t, width), footer: q.options(t, nil, width)}).cut(t, height, "a shows all")
	case face == questionFace:
		return m.unreadQuestion(pane)(t, width)
	case face == answerFace && m.lastAnswer.has():
		return (&page{text: m.lastAnswer.value.text(t, width)}).cut(t, height, "o shows all")
	case face == answerFace:
		return t.Muted.Paragraphs("Reading…")
	default:
		return m.drawScreen(pane, height)
	}
}

func (m *model) drawScreen(pane api.Pane, height int) []ui.Line {
	switch width := m.width - boxSides; {
	case m.preview.err != nil:
		return m.theme.Muted.Of(m.preview.err.Error()).Wrap(width)
	case pane.Conversation != "":
		return crop(fold(m.preview.lines, width), height)
	default:
		return crop(m.preview.lines, height)
	}
}
