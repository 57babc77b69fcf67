package top

import (
	"fmt"
	"slices"

	"github.com/berth/berth/cmd/berth/internal/ui"
)

// A layout breaks some text into rows.
type layout func(t ui.Theme, width int) []ui.Line

// cached returns a layout that does its work again only for another theme or width.
func cached(layOut layout) layout {
	var rows []ui.Line
	var theme ui.Theme
	width := 0
	return func(t ui.Theme, w int) []ui.Line {
		if t != theme || w != width {
			rows, theme, width = slices.Clip(layOut(t, w)), t, w
		}
		return rows
	}
}

// wrapped returns the layout of plain lines.
func wrapped(lines ...ui.Line) layout {
	return cached(func(_ ui.Theme, width int) []ui.Line { return ui.WrapAll(lines, width) })
}

// fewestRows is the least room that a footer leaves for its text.
const fewestRows = 5

// A page is a text that may be longer than its box, over a footer that stays in view.
type page struct {
	text, footer []ui.Line
	// first is the topmost row of the text in view. cut sets shown and below, which count the rows in view and after.
	first, shown, below int
}

func (p *page) height() int { return len(p.text) + len(p.footer) + min(len(p.footer), 1) }

// cut returns the rows that fit. The row under a text that goes on says so, and ends with the advice.
func (p *page) cut(t ui.Theme, height int, advice string) []ui.Line {
	text, footer := p.text, p.footer
	if p.height() > height && height-len(footer) < max(height/3, fewestRows) { // Then the footer scrolls too.
		text, footer = ui.Stack(text, footer), nil
	}
	if len(text)+len(footer) <= height {
		p.first, p.shown, p.below = 0, len(text), 0
		if len(text)+len(footer) == height {
			return slices.Concat(text, footer)
		}
		return ui.Stack(text, footer)
	}
	p.shown = max(height-len(footer)-1, 1)
	p.first = max(min(p.first, len(text)-p.shown), 0)
	p.below = max(len(text)-p.first-p.shown, 0)
	var more ui.Line
	if p.below > 0 {
		more = ui.Join(ui.Bold.And(t.Alarm).Of("↓ "+count(p.below, "more line")), t.Muted.Of(" · "+advice))
	}
	return slices.Concat(text[p.first:len(text)-p.below], []ui.Line{more}, footer)
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
