package top

import (
	"slices"

	"github.com/berth/berth/cmd/berth/internal/ui"
)

// boxSides is the width of a box's borders, with the space inside them.
const boxSides = 4

// A box is a border, with a title and a remark in its top and a caption in its bottom.
type box struct {
	border                 ui.Style
	title, remark, caption ui.Line
}

func (b box) around(lines []ui.Line, width, height int) []ui.Line {
	inner := max(width-boxSides, 0)
	out := []ui.Line{b.edge("╭─", b.title, b.remark, "─╮", inner)}
	left, right := b.border.Of("│ "), b.border.Of(" │")
	for _, l := range exactly(slices.Clone(lines), max(height-2, 0)) {
		out = append(out, ui.Join(left, l.Clip(inner), right))
	}
	return append(out, b.edge("╰─", nil, b.caption, "─╯", inner))
}

// edge draws a rule between two corners, with words at each end.
func (b box) edge(from string, left, right ui.Line, to string, inner int) ui.Line {
	spaced := func(l ui.Line, most int) ui.Line {
		if l.Width() == 0 || most < 4 {
			return nil
		}
		return ui.Join(ui.Blanks(1), l.Shorten(most-2), ui.Blanks(1))
	}
	right = spaced(right, max(inner/2, inner-left.Width()-2))
	left = spaced(left, inner-right.Width())
	return ui.Join(b.border.Of(from), left, b.border.Rule(inner-left.Width()-right.Width()), right, b.border.Of(to))
}
