package gemini

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

const backspace = "\x7f"

var draftBox = draft.Box{
	State: func(s *screen.Screen) draft.State {
		switch box := readBox(s); {
		case !box.found:
			return draft.Hidden
		case box.empty && !box.shell:
			return draft.Empty
		default:
			return draft.Filled
		}
	},
	Resized: func(s *screen.Screen) bool {
		cols, _ := s.Size()
		text := s.Text(0)
		return slices.ContainsFunc([]string{"─", "▄", "▀"}, func(border string) bool {
			return strings.Contains(text, strings.Repeat(border, cols*3/4))
		})
	},
	Tab: "    ",
	Folds: draft.Folds{
		Placeholder: regexp.MustCompile(`\[Pasted Text: (\d+) (lines|chars)(?: #\d+)?\]`),
		Holds: func(match []string, paste string) bool {
			if match[2] == "lines" {
				return match[1] == strconv.Itoa(strings.Count(paste, "\n")+1)
			}
			return match[1] == strconv.Itoa(len(utf16.Encode([]rune(paste))))
		},
	},
	// Gemini puts "@" before a paste that names files. With one more character it names none.
	Inline: func(text string) (input []byte) {
		for _, piece := range draft.Pieces(text) {
			if strings.Contains(piece, "\t") { // It must be remembered as it is.
				input = append(input, draft.Paste(piece)...)
			} else {
				input = append(append(input, draft.Paste(piece+"¤")...), backspace...)
			}
		}
		return input
	},
}

// ReadDraft implements [draft.Driver].
func (*tui) ReadDraft(ctx context.Context, c *console.Console) (wire.Draft, error) {
	return draftBox.Read(ctx, c)
}

// WriteDraft implements [draft.Driver].
func (t *tui) WriteDraft(ctx context.Context, c *console.Console, d wire.Draft) error {
	if err := t.awaitEmptyBox(ctx); err != nil {
		return err
	}
	if err := t.awaitEcho(ctx); err != nil {
		return err
	}
	for empty := false; !empty; { // This takes the spaces of awaitEcho back.
		if err := agent.Press(ctx, c, "BSpace"); err != nil || ctx.Err() != nil {
			return agent.ErrBoxGone
		}
		_, empty = t.seesBox(ctx, drawLag, func(box inputBox) bool { return box.empty })
	}
	return draftBox.Write(ctx, c, d)
}
