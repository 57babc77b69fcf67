package codex

import (
	"slices"
	"strings"
	"unicode"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
)

// A view is what the screen and the window's title say about Codex's state. An unknown screen has the zero view.
type view struct {
	// asks is set if Codex waits for an answer. menu is set at any list of options, which the person may have opened.
	asks, menu bool
	// atRest is set if the input box shows, or a dialog that follows a turn.
	atRest bool
	// named is set if the title has the id of a conversation.
	named bool
	// footer is set if the empty box has a status line. Codex draws a box without one before its first dialogs.
	footer bool
	// statusRow is set at a row such as "• Working (2s • esc to interrupt)", which is hidden while a reply streams.
	statusRow bool
	// spinner is set if the title has one, as it also has while MCP servers start.
	spinner bool
}

func readView(s *screen.Screen, title string) view {
	if !s.Modes().BracketedPaste {
		return view{} // This is what an earlier launch has left.
	}
	d, box := readDialog(s), readBox(s)
	v := view{
		atRest: box != draft.Hidden || d.followsTurn(), named: idInTitle(title) != "",
		spinner: hasSpinner(title),
	}
	if !v.atRest {
		v.menu = d.title != ""
		v.asks = d.known() || strings.Contains(title, " ] Action Required")
	}
	_, height := s.Size()
	for y := range height {
		v.statusRow = v.statusRow || line(s.Row(y)).isStatusRow()
	}
	v.footer = box == draft.Empty && slices.ContainsFunc(belowBox(s), func(text string) bool {
		return strings.ContainsFunc(strings.TrimPrefix(text, "? for shortcuts"), unicode.IsLetter)
	})
	return v
}

// isStatusRow goes by the style too. The model's words are not faint, or else in italics, and output is indented.
func (l line) isStatusRow() bool {
	if l.start() != 0 {
		return false
	}
	faint := slices.DeleteFunc(slices.Clone(l), func(c screen.Cell) bool { return !c.Faint || c.Italic })
	_, hint, _ := strings.Cut(agent.TextOf(faint), "s • ")
	return strings.Contains(hint, " to interrupt)")
}

// hasSpinner reports whether a title has the spinner of work. That for a name which is being made up ends an item.
func hasSpinner(title string) bool {
	words := strings.Fields(title)
	for i := 1; i < len(words); i++ {
		if first := []rune(words[i-1])[0]; unicode.Is(unicode.Braille, first) && words[i] != "|" {
			return true
		}
	}
	return false
}
