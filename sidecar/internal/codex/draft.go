package codex

import (
	"context"
	"regexp"
	"strconv"
	"unicode/utf8"

	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

var draftBox = draft.Box{
	State: func(s *screen.Screen) draft.State {
		return map[box]draft.State{noBox: draft.Hidden, emptyBox: draft.Empty, filledBox: draft.Filled}[readBox(s)]
	},
	RedrawsOnResize: true,
	Tab:             " ",
	Folds: draft.Folds{
		Placeholder: regexp.MustCompile(`\[Pasted Content (\d+) chars\](?: #\d+)?`),
		Holds: func(match []string, paste string) bool {
			return match[1] == strconv.Itoa(utf8.RuneCountInString(paste))
		},
	},
	// A paste that is the path of an image would be attached, so its ending goes apart.
	Inline: func(text string) (input []byte) {
		for _, piece := range draft.Pieces(text) {
			if end := imageEnding.FindStringIndex(piece); end != nil {
				input = append(input, draft.Paste(piece[:end[0]+1])...)
				piece = piece[end[0]+1:]
			}
			input = append(input, draft.Paste(piece)...)
		}
		return input
	},
}

var imageEnding = regexp.MustCompile(`(?i)\.(png|jpe?g|gif|webp|bmp)['"]?\s*$`)

// ReadDraft implements [draft.Driver].
func (*tui) ReadDraft(ctx context.Context, c *console.Console) (wire.Draft, error) {
	return draftBox.Read(ctx, c)
}

// WriteDraft implements [draft.Driver].
func (*tui) WriteDraft(ctx context.Context, c *console.Console, d wire.Draft) error {
	return draftBox.Write(ctx, c, d)
}
