package opencode

import (
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/screen"
)

// followMode notes the agent that is chosen, such as plan, and whether OpenCode approves by
// itself. A plugin learns of neither before the next prompt, so they are read from the screen.
func (d *driver) followMode() {
	var shown launchspec.Mode
	changed := func(s *screen.Screen) bool {
		before := shown
		shown = readMode(s)
		return shown != before
	}
	for d.run.Terminal.Await(d.run.Life, changed) == nil && d.run.Life.Err() == nil {
		d.run.Pane.Converse(func(c *launchspec.Conversation) {
			if shown.PermissionMode == "" {
				return
			}
			// The screen has the name with capitals.
			if c.AutoOff = shown.AutoOff; !strings.EqualFold(c.PermissionMode, shown.PermissionMode) {
				c.PermissionMode = shown.PermissionMode
			}
		})
	}
}

// readMode reads the input box's last row, such as "┃  Plan auto · MODEL PROVIDER".
func readMode(s *screen.Screen) launchspec.Mode {
	_, cursor, _ := s.Cursor()
	lines := strings.Split(s.Text(0), "\n")
	lines = lines[min(cursor, len(lines)):]
	end := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "╹") })
	if end < 1 {
		return launchspec.Mode{}
	}
	name, _, whole := strings.Cut(strings.TrimLeft(lines[end-1], " ┃"), " ·")
	if !whole { // In shell mode it has neither.
		return launchspec.Mode{}
	}
	name, auto := strings.CutSuffix(name, " auto")
	return launchspec.Mode{PermissionMode: strings.ToLower(name), AutoOff: !auto}
}
