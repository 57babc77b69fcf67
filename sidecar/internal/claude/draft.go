package claude

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

// unstashTimeout is how long Claude has to put a stashed draft back in its box.
const unstashTimeout = 10 * time.Second

var draftBox = draft.Box{
	State: func(s *screen.Screen) draft.State {
		switch box, found := readBoxOpenedBy(s, pointer, plainPointer, shellPointer); {
		case !found:
			return draft.Hidden
		case box.atStart && box.text == "" && !box.shell:
			return draft.Empty
		default:
			return draft.Filled
		}
	},
	Resized: func(s *screen.Screen) bool {
		cols, _ := s.Size()
		return strings.Contains(s.Text(0), strings.Repeat(rule, cols*3/4))
	},
	PlacesWords: true,
	Overlay:     "Showing detailed transcript",
	Folds: draft.Folds{
		Placeholder: `\[Pasted text #\d+(?: \+(\d+) lines?)?\]`,
		Holds: func(match []string, paste string) bool {
			breaks := strings.Count(paste, "\n")
			return cmp.Or(match[1], "0") == strconv.Itoa(breaks) && (breaks > 0 || len(paste) > longestPaste)
		},
	},
	Inline: pastesOf,
}

// ReadDraft is [agent.Driver.ReadDraft].
func (t *tui) ReadDraft(ctx context.Context, c *console.Console) (wire.Draft, error) {
	if err := unstash(ctx, c); err != nil {
		return wire.Draft{}, err
	}
	found, err := draftBox.Read(ctx, c)
	t.mu.Lock()
	defer t.mu.Unlock()
	// Esc puts a prompt back in the box. If berth delivered that prompt, it is not the person's draft.
	if t.escaped && strings.TrimSpace(found.Text()) == strings.TrimSpace(t.delivered) {
		return wire.Draft{}, err
	}
	return found, err
}

// unstash brings back the draft that Ctrl-S has put aside, which only this Claude holds.
func unstash(ctx context.Context, c *console.Console) error {
	var stashed bool
	var box draft.State
	c.Read(func(s *screen.Screen) { stashed, box = showsStash(s), draftBox.State(s) })
	if !stashed {
		return nil
	}
	if box != draft.Empty { // The key would put this draft in the other's place.
		return errors.New("a second one is stashed, and a move carries only one")
	}
	if err := agent.Press(ctx, c, "C-s"); err != nil {
		return err
	}
	if !agent.Sees(ctx, c, unstashTimeout, func(s *screen.Screen) bool { return draftBox.State(s) == draft.Filled }) {
		return errors.New("it is stashed, and Ctrl-S does not bring it back")
	}
	return nil
}

// showsStash reports Claude's notice of a stashed draft, which ends at the right margin.
func showsStash(s *screen.Screen) bool {
	cols, rows := s.Size()
	for y := range rows {
		line := agent.TextOf(s.Row(y)[:max(cols-indent, 0)])
		if strings.HasSuffix(line, "draft stashed") || strings.HasSuffix(line, "› stashed") {
			return true
		}
	}
	return false
}
