package markdown

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	tables "github.com/yuin/goldmark/v2/extension/ast"
)

// narrowest is the width under which text is not indented further, and a table's column does not shrink.
const narrowest = 10

// A renderer lays out one piece of Markdown.
type renderer struct {
	Theme
	source string
	bytes  []byte
	// from is where the piece starts in the source. What comes before only opens the blocks that it continues.
	from int
}

func render(opening, text string, width int, theme Theme) []Line {
	source := opening + strings.TrimSuffix(text, "\n") + "\n"
	r := renderer{Theme: theme, source: source, bytes: []byte(source), from: len(opening)}
	return r.blocks(sharedParser().Parse(r.bytes), width)
}

// blocks lays out a node's children, with a blank line wherever the source has any.
func (r renderer) blocks(parent ast.Node, width int) (lines []Line) {
	for node := range parent.Children() {
		start := lineStart(r.source, position(node))
		if node.PreviousSibling() != nil && blankBefore(r.source, start) < start {
			lines = append(lines, nil)
		}
		lines = append(lines, r.block(node, width)...)
	}
	return lines
}

func (r renderer) block(node ast.Node, width int) []Line {
	switch node := node.(type) {
	case *ast.List:
		return r.blocks(node, width)
	case *ast.ListItem:
		return r.item(node, width)
	case *ast.Blockquote:
		bar := Span{r.Muted, "│ "}
		return r.nested(node, width, bar, bar)
	case *ast.Heading:
		return r.heading(node, width)
	case *ast.CodeBlock:
		return r.code(node, width)
	case *ast.ThematicBreak:
		return []Line{{{r.Muted, strings.Repeat("─", max(width, 1))}}}
	case *tables.Table:
		return r.table(node, width)
	default:
		return r.inlines(nil, node, "").wrap(width)
	}
}

func (r renderer) item(item *ast.ListItem, width int) []Line {
	indent := blanks(item.Offset())
	if item.Pos() < r.from {
		return r.nested(item, width, indent, indent)
	}
	mark := "- "
	if list := item.Parent().(*ast.List); list.IsOrdered() {
		number, _, _ := strings.Cut(r.source[item.Pos():], string(list.Marker))
		mark = strings.TrimLeft(number, "> \t") + string(list.Marker) + " "
	}
	mark = blanks(item.Offset()-len(mark)).Text + mark
	return r.nested(item, width, newSpan(r.Accent, mark), blanks(len(mark)))
}

// nested lays out a node's children behind a mark, and their further lines behind another of the same width.
func (r renderer) nested(node ast.Node, width int, first, further Span) []Line {
	inner := width - Line{first}.width()
	if inner < narrowest || !node.HasChildren() {
		if node.Pos() < r.from {
			return r.blocks(node, width)
		}
		return append(Line{{first.Style, strings.TrimSpace(first.Text)}}.wrap(width), r.blocks(node, width)...)
	}
	return behind(first, further, r.blocks(node, inner))
}

func behind(first, further Span, lines []Line) []Line {
	for i, line := range lines {
		lines[i], first = slices.Insert(line, 0, first), further
	}
	return lines
}

func (r renderer) heading(heading *ast.Heading, width int) []Line {
	if heading.Pos() < r.from {
		return nil
	}
	style := r.styled(bold)
	if heading.Level <= 2 {
		style = style.and(r.Accent)
	}
	var line Line
	if style == "" || !heading.HasChildren() {
		line = Line{{style, strings.Repeat("#", heading.Level) + " "}}
	}
	return r.inlines(line, heading, style).wrap(width)
}

func (r renderer) code(code *ast.CodeBlock, width int) (lines []Line) {
	indent := blanks(min(2, width-narrowest))
	width -= len(indent.Text)
	if info := code.Info.Str(r.bytes); info != "" {
		lines = Line{newSpan(r.Muted, info)}.wrap(width)
	}
	for _, segment := range code.Value.Segments() {
		text := strings.TrimSuffix(segment.Str(r.bytes), "\n")
		lines = append(lines, behind(indent, indent, Line{newSpan(r.Accent, text)}.wrap(width))...)
	}
	if len(lines) == 0 && code.Pos() >= r.from && code.Parent().Kind() == ast.KindListItem {
		return []Line{nil} // The item's mark needs a line.
	}
	return lines
}

// styled returns a style, unless the theme has none.
func (r renderer) styled(style Style) Style {
	if r.Theme == (Theme{}) {
		return ""
	}
	return style
}
