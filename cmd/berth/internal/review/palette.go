package review

import (
	"github.com/charmbracelet/colorprofile"

	"github.com/berth/berth/cmd/berth/internal/ui"
)

// A tint is the backgrounds of a changed line, and of the words that changed in it. A line without a background has
// the colour text instead.
type tint struct{ line, words, text ui.Style }

// A palette is a theme with the colours of a diff.
type palette struct {
	ui.Theme
	added, removed tint
}

// paletteFor returns the colours for a terminal. dark is nil if it has not reported its background, and lines then
// get no tint, since any might hide the text. The signs + and - tell them apart even without colour.
func paletteFor(dark *bool, profile colorprofile.Profile) palette {
	const underlined, green, red ui.Style = "4", "32", "31" // The terminal's own colours, as git uses them.
	p := palette{ui.AnyBackground, tint{words: underlined, text: green}, tint{words: underlined, text: red}}
	if dark != nil {
		p.Theme = ui.ThemeOn(*dark)
	}
	switch {
	case dark == nil, profile < colorprofile.ANSI256:
	case !*dark:
		p.added, p.removed = tint{line: "48;5;194", words: "48;5;157"}, tint{line: "48;5;224", words: "48;5;217"}
	case profile == colorprofile.TrueColor:
		p.added = tint{line: "48;2;20;48;31", words: "48;2;28;84;48"}
		p.removed = tint{line: "48;2;60;26;31", words: "48;2;112;38;45"}
	default: // Of 256 colours, the next lighter green and red are too bright behind text.
		p.added.line, p.removed.line = "48;5;22", "48;5;52"
	}
	return p
}
