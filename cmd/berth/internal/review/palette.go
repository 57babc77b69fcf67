package review

import (
	"github.com/charmbracelet/colorprofile"

	"github.com/berth/berth/cmd/berth/internal/ui"
)

// A tint is the backgrounds of a changed line, and of the words that changed in it.
type tint struct{ line, words ui.Style }

// A palette is a theme with the colours of a diff.
type palette struct {
	ui.Theme
	added, removed tint
}

// paletteFor returns the colours for a terminal. dark is nil if it has not reported its background, and lines then
// get no tint, since any might hide the text. The signs + and - tell them apart without any colour.
func paletteFor(dark *bool, profile colorprofile.Profile) palette {
	const underlined ui.Style = "4"
	p := palette{ui.AnyBackground, tint{words: underlined}, tint{words: underlined}}
	if dark != nil {
		p.Theme = ui.ThemeOn(*dark)
	}
	switch {
	case dark == nil, profile < colorprofile.ANSI256:
	case !*dark:
		p.added, p.removed = tint{"48;5;194", "48;5;157"}, tint{"48;5;224", "48;5;217"}
	case profile == colorprofile.TrueColor:
		p.added, p.removed = tint{"48;2;20;48;31", "48;2;28;84;48"}, tint{"48;2;60;26;31", "48;2;112;38;45"}
	default: // Of 256 colours, the next lighter green and red are too bright behind text.
		p.added.line, p.removed.line = "48;5;22", "48;5;52"
	}
	return p
}
