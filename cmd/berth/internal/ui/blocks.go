package ui

// WrapAll wraps each of the lines.
func WrapAll(lines []Line, width int) (rows []Line) {
	for _, l := range lines {
		rows = append(rows, l.Wrap(width)...)
	}
	return rows
}

// Hang wraps the lines beside a mark, such as the number of an item in a list.
func Hang(mark Line, lines []Line, width int) []Line {
	rows := WrapAll(lines, width-mark.Width())
	for i := range rows {
		rows[i], mark = Join(mark, rows[i]), Blanks(mark.Width())
	}
	return rows
}

// Stack puts a blank row between the blocks that are not empty.
func Stack(blocks ...[]Line) (rows []Line) {
	for _, block := range blocks {
		if len(rows) > 0 && len(block) > 0 {
			rows = append(rows, nil)
		}
		rows = append(rows, block...)
	}
	return rows
}
