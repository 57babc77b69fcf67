package ui

// The styles that no theme changes.
const (
	Plain Style = ""
	Bold  Style = "1"
)

// A Theme is the colours for one background. They come from the fixed part of the 256-colour palette, since a
// terminal's own yellow or blue may be unreadable on its background.
type Theme struct {
	Accent, Muted, Border, Selected Style
	Alarm, Good, Bad                Style
}

var (
	// AnyBackground is for a terminal that does not report its background.
	AnyBackground = Theme{
		Accent: "38;5;32", Muted: "38;5;244", Border: "38;5;244",
		Alarm: "38;5;166", Good: "38;5;29", Bad: "38;5;167",
	}
	onDark = Theme{
		Accent: "38;5;75", Muted: "38;5;246", Border: "38;5;240", Selected: "48;5;236",
		Alarm: "38;5;214", Good: "38;5;78", Bad: "38;5;203",
	}
	onLight = Theme{
		Accent: "38;5;26", Muted: "38;5;242", Border: "38;5;249", Selected: "48;5;254",
		Alarm: "38;5;130", Good: "38;5;28", Bad: "38;5;160",
	}
)

// ThemeOn returns the theme for a dark or a light background.
func ThemeOn(dark bool) Theme {
	if dark {
		return onDark
	}
	return onLight
}
