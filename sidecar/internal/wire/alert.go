package wire

import (
	"encoding/base64"
	"strings"
	"unicode"

	"github.com/berth/berth/launchspec"
)

// An Alert is a desktop notification, which an attached terminal is to show.
type Alert struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	// Own is set if it is about the pane that the terminal shows, which needs none while it has the focus.
	Own bool `json:"own,omitempty"`
}

// An AlertStyle names the escape sequence that a terminal turns into a desktop notification.
type AlertStyle string

// The styles. A terminal that berth does not know gets the most common sequence, and the bell in case it ignores that.
const (
	AlertUnknown AlertStyle = ""
	AlertBell    AlertStyle = "bell"
	AlertOSC9    AlertStyle = "osc9"
	AlertOSC99   AlertStyle = "osc99"
	AlertOSC777  AlertStyle = "osc777"
)

// AlertStyleOf returns the style of the terminal that a command with that environment runs in.
// TERM and LC_TERMINAL also pass through ssh.
func AlertStyleOf(environ launchspec.Environ) AlertStyle {
	names := environ.Get("TERM") + " " + environ.Get("TERM_PROGRAM") + " " + environ.Get("LC_TERMINAL")
	for _, known := range []struct {
		name  string
		style AlertStyle
	}{
		{"linux", AlertBell}, {"screen", AlertBell}, {"kitty", AlertOSC99}, {"ghostty", AlertOSC777},
		{"foot", AlertOSC777}, {"rxvt", AlertOSC777}, {"wezterm", AlertOSC777}, {"warp", AlertOSC777},
		{"iterm", AlertOSC9},
	} {
		if strings.Contains(strings.ToLower(names), known.name) {
			return known.style
		}
	}
	return AlertUnknown
}

// Sequence returns the bytes that show an alert. Its texts cannot end the sequence, or start another.
func (s AlertStyle) Sequence(alert Alert) string {
	const osc, end = "\x1b]", "\x1b\\"
	title, body := withoutControls(alert.Title), withoutControls(alert.Body)
	switch s {
	case AlertBell:
		return "\a"
	case AlertOSC99:
		encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
		return osc + "99;i=berth:d=0:e=1;" + encode(title) + end + osc + "99;i=berth:p=body:e=1;" + encode(body) + end
	case AlertOSC777: // A semicolon would end either text. The Greek question mark looks the same.
		field := strings.NewReplacer(";", "\u037e").Replace
		return osc + "777;notify;" + field(title) + ";" + field(body) + end
	case AlertOSC9:
		return osc + "9;" + strings.TrimSuffix(title+": "+body, ": ") + end
	default:
		return AlertOSC9.Sequence(alert) + "\a"
	}
}

func withoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}
