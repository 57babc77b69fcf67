package claude

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/screen"
)

// followMode notes the permission mode as it shows, until ctx ends. No hook tells of a
// change between two turns, and before the first turn no transcript does.
func (t *tui) followMode(ctx context.Context) {
	mode := ""
	changed := func(s *screen.Screen) bool {
		before := mode
		mode = readMode(s)
		return mode != before
	}
	t.terminal.Read(func(s *screen.Screen) { changed(s) }) // That is the last launch's.
	for t.terminal.Await(ctx, changed) == nil && ctx.Err() == nil {
		if mode != "" {
			t.pane.Converse(func(c *launchspec.Conversation) { c.PermissionMode = mode })
		}
	}
}

// modeNames has the first word of each mode on the screen, and its name in hooks and flags.
var modeNames = map[string]string{
	"manual": "default", "plan": "plan", "accept": "acceptEdits", "auto": "auto", "bypass": "bypassPermissions", "don't": "dontAsk",
}

// readMode reads only below the input box, where the model cannot write.
func readMode(s *screen.Screen) string {
	if _, found := readBox(s); !found {
		return ""
	}
	_, cursor, _ := s.Cursor()
	_, rows := s.Size()
	for y := rows - 1; y > cursor && s.Row(y)[0].Text != rule; y-- {
		if words := strings.Fields(textOf(s.Row(y))); len(words) > 1 && strings.Trim(words[0], "⏸⏵") == "" {
			return modeNames[words[1]]
		}
	}
	return ""
}

var retryLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^[^ ⏺●❯>] (.+?) · retrying in \d`)
})

// readRetry returns the reason in a row such as "✻ API error · retrying in 16s · attempt 1/10".
func readRetry(s *screen.Screen) string {
	_, cursor, _ := s.Cursor()
	const rowsAboveBox = 8
	for y := cursor - 1; y >= max(cursor-rowsAboveBox, 0); y-- {
		if s.Row(y)[0].Text == " " {
			continue
		}
		if match := retryLine().FindStringSubmatch(textOf(s.Row(y))); match != nil {
			return match[1]
		}
	}
	return ""
}
