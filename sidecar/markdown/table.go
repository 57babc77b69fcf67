package markdown

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	tables "github.com/yuin/goldmark/v2/extension/ast"
)

const columnGap = 2

// table lays out columns, in which long cells wrap. If they do not fit, it lists each row's cells instead.
func (r renderer) table(table *tables.Table, width int) (lines []Line) {
	header := table.FirstChild()
	rows := [][]Line{r.cells(header, r.styled(bold))}
	if body := header.NextSibling(); body != nil {
		for row := range body.Children() {
			rows = append(rows, r.cells(row, ""))
		}
	}
	widths := columnWidths(rows, width)
	if widths == nil {
		return records(rows, width)
	}
	rule := make([]Line, len(widths))
	for x, width := range widths {
		rule[x] = Line{{r.Muted, strings.Repeat("─", width)}}
	}
	for _, row := range slices.Insert(rows, 1, rule) {
		lines = append(lines, sideBySide(row, widths, header)...)
	}
	return lines
}

func (r renderer) cells(row ast.Node, style Style) (cells []Line) {
	for cell := range row.Children() {
		cells = append(cells, r.inlines(nil, cell, style))
	}
	// The parser drops the cells that the header has no column for.
	if last := row.LastChild().(*tables.TableCell).Source(); len(last) > 0 {
		surplus, _, _ := strings.Cut(r.source[last[0].Stop:], "\n")
		cells[len(cells)-1] = append(cells[len(cells)-1], newSpan(style, strings.TrimRight(surplus, "| \t")))
	}
	return cells
}

// columnWidths narrows the widest columns until all fit. It returns nil if they cannot.
func columnWidths(rows [][]Line, width int) []int {
	widths := make([]int, len(rows[0]))
	total := columnGap * (len(widths) - 1)
	for x := range widths {
		for _, row := range rows {
			widths[x] = max(widths[x], min(row[x].width(), width), 1)
		}
		total += widths[x]
	}
	for ; total > width; total-- {
		widest := slices.Index(widths, slices.Max(widths))
		if widths[widest] <= narrowest {
			return nil
		}
		widths[widest]--
	}
	return widths
}

func sideBySide(cells []Line, widths []int, header ast.Node) (lines []Line) {
	left, column := 0, header.FirstChild()
	for x, cell := range cells {
		for y, part := range cell.wrap(widths[x]) {
			if y == len(lines) {
				lines = append(lines, nil)
			}
			start := left
			switch spare := widths[x] - part.width(); column.(*tables.TableCell).Alignment {
			case tables.AlignRight:
				start += spare
			case tables.AlignCenter:
				start += spare / 2
			}
			lines[y] = append(append(lines[y], blanks(start-lines[y].width())), part...)
		}
		left, column = left+widths[x]+columnGap, column.NextSibling()
	}
	return lines
}

// records gives each cell a line behind the name of its column.
func records(rows [][]Line, width int) (lines []Line) {
	if len(rows) == 1 {
		rows = append(rows, make([]Line, len(rows[0])))
	}
	for y, row := range rows[1:] {
		if y > 0 {
			lines = append(lines, nil)
		}
		for x, cell := range row {
			if y == 0 || cell.String() != "" {
				lines = append(lines, slices.Concat(rows[0][x], Line{{Text: ": "}}, cell).wrap(width)...)
			}
		}
	}
	return lines
}
