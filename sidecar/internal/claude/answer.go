package claude

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// Claude ignores an approval just after it has drawn a dialog, and within a
	// second of the last key. These two waits are longer than that.
	dialogGuard = 500 * time.Millisecond
	typingGuard = 1500 * time.Millisecond
)

// onceLabels matches the options that allow what is asked and no more. After a plan,
// those are the ones that go on asking before each edit.
const onceLabels = `Yes|Yes, (run it|proceed|enter plan mode|I trust this folder|manually approve edits)` +
	`|Yes, and switch to default \(ask each time\) for this session`

func (t *tui) Question() question.Question {
	report, _ := t.lastReport()
	q, once := question.Question{Type: question.Permission, Text: report.Message}, onceLabels
	if report.Kind != "permission" {
		q.Type, once = question.Form, ""
	}
	q.Options = agent.Look(t.terminal, readDialog).Offered(once)
	return q
}

func (t *tui) Answer(ctx context.Context, asked question.Question, reply question.Reply) error {
	if reply.Deny {
		return t.press(ctx, denyAction)
	}
	_, when := t.lastReport()
	_ = wait.Sleep(ctx, dialogGuard)
	_ = wait.Sleep(ctx, time.Until(t.terminal.LastKey().Add(typingGuard)))
	dialog := agent.Look(t.terminal, readDialog)
	if !t.Question().Same(asked) {
		return question.ErrChanged
	}
	keys := agent.ListKeys{
		Up: t.store.keyFor(upAction), Down: t.store.keyFor(downAction), Accept: t.store.keyFor(acceptAction),
	}
	return dialog.Pick(ctx, t.terminal, keys, reply.Picks[0], func(s *screen.Screen) agent.Dialog {
		if _, now := t.lastReport(); now != when {
			return agent.Dialog{}
		}
		return readDialog(s)
	})
}

// readDialog reads the options around the cursor, which is on the chosen one's pointer.
func readDialog(s *screen.Screen) (d agent.Dialog) {
	if _, inBox := readBox(s); inBox {
		return d
	}
	_, chosen, _ := s.Cursor()
	_, rows := s.Size()
	width := widthBesidePanel(s, chosen)
	line := agent.TextOf(s.Row(chosen)[:width])
	column := indentOf(line)
	if mark, _, _ := strings.Cut(line[column:], " "); mark != pointer && mark != plainPointer ||
		column+indent > width {
		return d
	}
	// A label starts after the pointer's place, and goes on in rows that start further in.
	start := func(y int) int {
		if y == chosen {
			return column + indent
		}
		return indentOf(agent.TextOf(s.Row(y)[:width]))
	}
	top := chosen
	for top > 0 && start(top-1) >= column+indent {
		top--
	}
	number := regexp.MustCompile(`^\d+\. `)
	for y := top; y < rows && start(y) >= column+indent; y++ {
		text := strings.TrimSpace(agent.TextOf(s.Row(y)[column+indent : width]))
		switch last := len(d.Options) - 1; {
		case start(y) == column+indent:
			d.Options = append(d.Options, strings.TrimSpace(number.ReplaceAllString(text, "")))
		case last >= 0:
			d.Options[last] += " " + text
		}
		if y == chosen {
			d.Chosen = len(d.Options) - 1
		}
	}
	return d
}

// widthBesidePanel returns the columns that are left of the panel of changes, which Claude opens by itself
// in a wide terminal. Its border runs from the top down to that row, as no option's text can.
func widthBesidePanel(s *screen.Screen, row int) int {
	cells := s.Row(row)
	for x, cell := range cells {
		y := row
		for cell.Text == "│" && y > 0 && s.Row(y - 1)[x].Text == "│" {
			y--
		}
		if y == 0 && row > 0 {
			return x
		}
	}
	return len(cells)
}

// indentOf counts the spaces that a row starts with. A blank row has none.
func indentOf(row string) int {
	return max(strings.IndexFunc(row, func(r rune) bool { return r != ' ' }), 0)
}
