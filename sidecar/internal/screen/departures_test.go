package screen

import (
	"strings"

	"github.com/clipperhouse/displaywidth"
)

// departures finds the words of a stream that meet one of the differences from
// tmux that docs/internals/screen.md lists.
type departures struct {
	*Screen
	saved, switched bool // whether DECSC, and the alternate screen, were used
	tabCells        bool // whether this tmux keeps a tab as a character
}

func (d *departures) meets(word string) bool {
	final, n := byte(0), 1
	if params, ok := strings.CutPrefix(word, "\x1b["); ok {
		final = params[len(params)-1]
		n, _ = decimal([]byte(params[:len(params)-1]))
		n = max(n, 1)
	}
	onTail := func(x int) bool { return d.buf.rows[d.y].at(x).glyph == glyphTail }
	switch {
	case word == "\b":
		return d.x == 0 && d.y > 0
	case final == 'r':
		return d.origin || strings.HasSuffix(word, ";0r")
	case final == 'L', final == 'M':
		return !d.inRegion()

	case word == "\x1b7", word == "\x1b8":
		d.saved = !d.switched
		return d.switched || word == "\x1b8" && d.restored(d.buf.saved) != d.buf.saved
	case strings.HasPrefix(word, "\x1b[?1049"):
		d.switched = !d.saved
		return d.saved || d.origin || final == 'l' && d.buf == &d.main

	case final == 'J', final == 'K':
		return onTail(d.x) || onTail(d.x+1)
	case final == 'X', final == 'P':
		return onTail(d.x) || onTail(d.x+n)
	case final == '@':
		return onTail(d.x) || onTail(max(d.cols-n, 0)) || 2*n > d.cols-d.x
	case word == "\t":
		return d.tabCells
	case word[0] >= ' ':
		width := displaywidth.String(word)
		if strings.Contains(word, "\x1b[") { // a character and its REP
			width = 10
		}
		overflows := max(d.x, len(d.buf.rows[d.y].cells))+width > d.cols
		return onTail(d.x) || d.insert && overflows || d.underline != 0 && (d.insert || !d.mode(modeAutowrap))
	}
	return false
}

// agreed drops the words that meet a known difference.
func (m *tmux) agreed(cols, rows int, words []string) (kept []string) {
	d := departures{Screen: New(cols, rows, 0), tabCells: m.tabCells}
	for _, word := range words {
		if !d.meets(word) {
			d.Feed([]byte(word))
			kept = append(kept, word)
		}
	}
	return kept
}
