package claude

import (
	"cmp"
	"context"
	"regexp"
	"strconv"
	"strings"

	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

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
	Folds: draft.Folds{
		Placeholder: regexp.MustCompile(`\[Pasted text #\d+(?: \+(\d+) lines?)?\]`),
		Holds: func(match []string, paste string) bool {
			breaks := strings.Count(paste, "\n")
			return cmp.Or(match[1], "0") == strconv.Itoa(breaks) && (breaks > 0 || len(paste) > longestPaste)
		},
	},
	Inline: pastesOf,
}

// ReadDraft implements [draft.Driver].
func (t *tui) ReadDraft(ctx context.Context, c *console.Console) (wire.Draft, error) {
	found, err := draftBox.Read(ctx, c)
	t.mu.Lock()
	defer t.mu.Unlock()
	// Esc puts a prompt back in the box. One that berth delivered is nobody's draft.
	if t.cutShort && strings.TrimSpace(found.Text()) == strings.TrimSpace(t.delivered) {
		return wire.Draft{}, err
	}
	return found, err
}

// WriteDraft implements [draft.Driver].
func (*tui) WriteDraft(ctx context.Context, c *console.Console, d wire.Draft) error {
	return draftBox.Write(ctx, c, d)
}
