package claude

import (
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
)

const (
	// Claude ignores an approval just after it has drawn a dialog, and within a
	// second of the last key. These leave room to spare.
	dialogGuard    = 500 * time.Millisecond
	typingGuard    = 1500 * time.Millisecond
	dialogPatience = 5 * time.Second
)

// onceLabels matches the options that allow what is asked and no more. After a plan,
// those are the ones that go on asking before each edit.
const onceLabels = `Yes|Yes, (run it|proceed|enter plan mode|I trust this folder|manually approve edits)` +
	`|Yes, and switch to default \(ask each time\) for this session`

// Answer implements [agent.Driver].
func (t *tui) Answer(ctx context.Context, allow bool) error {
	if !allow {
		return t.press(ctx, denyAction)
	}
	asked, when := t.lastReport()
	var dialog agent.Dialog
	t.sees(ctx, dialogPatience, func(s *screen.Screen) bool { return len(readDialog(s).Options) > 0 })
	agent.Pause(ctx, latest(time.Now().Add(dialogGuard), t.terminal.LastKey().Add(typingGuard)))
	t.terminal.Read(func(s *screen.Screen) { dialog = readDialog(s) })
	if asked.Kind != "permission" {
		return agent.NoPermission(dialog.Options)
	}
	option, err := dialog.Once(onceLabels)
	if err != nil {
		return err
	}
	keys := agent.ListKeys{Up: t.store.keyFor(upAction), Down: t.store.keyFor(downAction), Accept: t.store.keyFor(acceptAction)}
	return dialog.Pick(ctx, t.terminal, keys, option, func(s *screen.Screen) agent.Dialog {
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
	line := textOf(s.Row(chosen))
	column := indentOf(line)
	if mark, _, _ := strings.Cut(line[column:], " "); mark != pointer && mark != plainPointer {
		return d
	}
	// A label starts after the pointer's place, and goes on in rows that start further in.
	start := func(y int) int {
		if y == chosen {
			return column + indent
		}
		return indentOf(textOf(s.Row(y)))
	}
	top := chosen
	for top > 0 && start(top-1) >= column+indent {
		top--
	}
	number := regexp.MustCompile(`^\d+\. `)
	for y := top; y < rows && start(y) >= column+indent; y++ {
		text := strings.TrimSpace(textOf(s.Row(y)[column+indent:]))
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

// indentOf counts the spaces that a row opens with. A blank row has none.
func indentOf(row string) int {
	return max(strings.IndexFunc(row, func(r rune) bool { return r != ' ' }), 0)
}
