package markdown

import (
	"strings"

	"github.com/yuin/goldmark/v2/ast"
)

// inlines appends a node's children to a line.
func (r renderer) inlines(line Line, parent ast.Node, style Style) Line {
	for node := range parent.Children() {
		switch node := node.(type) {
		case *ast.Text:
			line = append(line, newSpan(style, node.Value.Value(r.bytes)+r.lineEnd(node)))
		case *ast.CodeSpan:
			line = append(line, newSpan(style.and(r.Accent), r.mark("`")+node.Value.Value(r.bytes)+r.mark("`")))
		case *ast.Emphasis:
			line = r.emphasis(line, node, style, italic, "*")
		case *ast.Strong:
			line = r.emphasis(line, node, style, bold, "**")
		case *ast.Link:
			line = r.link(line, node, style, node.Destination.Value(r.bytes), node.Title.Value(r.bytes))
		case *ast.Image:
			line = r.link(line, node, style, node.Destination.Value(r.bytes), node.Title.Value(r.bytes))
		}
	}
	return line
}

// lineEnd keeps the backslash at the end of a line, which is mostly that of a shell command.
func (r renderer) lineEnd(text *ast.Text) string {
	switch {
	case text.HardLineBreak() && strings.HasPrefix(r.source[text.Value.Index().Stop:], `\`):
		return "\\\n"
	case text.HardLineBreak(), text.SoftLineBreak():
		return "\n"
	default:
		return ""
	}
}

// mark returns a mark of Markdown's if no style can stand for it.
func (r renderer) mark(mark string) string {
	if r.Theme != (Theme{}) {
		return ""
	}
	return mark
}

func (r renderer) emphasis(line Line, node ast.Node, style, added Style, mark string) Line {
	if !strings.Contains(";"+string(style)+";", ";"+string(added)+";") {
		style = style.and(r.styled(added))
	}
	edge := Span{Text: r.mark(mark)}
	return append(r.inlines(append(line, edge), node, style), edge)
}

// link shows where a link leads, so that its words cannot pass for another address.
func (r renderer) link(line Line, node ast.Node, style Style, address, title string) Line {
	target := strings.TrimSpace(address + " " + title)
	if at := node.Pos(); at > 0 && inName(rune(r.source[at-1])) {
		return append(r.inlines(append(line, Span{style, "["}), node, style), newSpan(style, "]("+target+")"))
	}
	words := r.inlines(nil, node, style.and(r.styled(underline)))
	line = append(line, words...)
	if words.String() != target {
		line = append(line, newSpan(r.Muted, " ("+target+")"))
	}
	return line
}
