package markdown

import (
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	tables "github.com/yuin/goldmark/v2/extension/ast"
)

const (
	// longestBlock is how many bytes of one paragraph, table or line are held. A longer one is laid out in pieces,
	// which keeps the cost linear.
	longestBlock = 16 << 10
	// longestOpening is about how many bytes of nested marks are carried from one piece to the next.
	longestOpening = 100
	// emptyHeading is drawn as nothing, and no later line can continue it.
	emptyHeading = "#\n"
)

// A Stream lays out Markdown that arrives in pieces. It holds only the text whose look may still change.
type Stream struct {
	Theme Theme

	held string
	// opening is Markdown that opens the quotes, list items and fence in which the held text starts.
	opening string
}

// Write adds text, and returns the lines that are now final.
func (s *Stream) Write(text string, width int) (lines []Line) {
	for text = strings.ReplaceAll(text, "\r", ""); text != ""; {
		piece := text[:min(len(text), longestBlock+1-min(len(s.held), longestBlock))]
		s.held, text = s.held+piece, text[len(piece):]
		if strings.Contains(piece, "\n") {
			lines = append(lines, s.releaseFinal(width)...)
		}
		if len(s.held) > longestBlock {
			lines = append(lines, s.releaseMost(width)...)
		}
	}
	return lines
}

// Rest returns the lines of the held text, as they are if no more comes.
func (s *Stream) Rest(width int) []Line { return render(s.opening, s.held, width, s.Theme) }

// Held returns the size of the held text, on which the cost of a call depends.
func (s *Stream) Held() int { return len(s.held) }

// releaseFinal releases all before the last block, or before the last line of code. It judges only by whole lines,
// since "-" may yet become "-1".
func (s *Stream) releaseFinal(width int) []Line {
	source := s.opening + s.held[:lineStart(s.held, len(s.held))]
	last := lastBlock(source)
	end := blankBefore(source, lineStart(source, position(last)))
	if code, ok := last.(*ast.CodeBlock); !ok {
		if blank := blankBefore(source, len(source)); blank > position(last) && blank < len(source) {
			end = blank
		}
	} else if lines := code.Value.Segments(); len(lines) > 1 && isFenced(code) {
		end = lineStart(source, lines[len(lines)-1].Start)
	}
	if end <= len(s.opening) {
		return nil
	}
	opening, _ := reopen(source, last, end)
	return s.release(end-len(s.opening), opening, width)
}

// releaseMost releases the start of a block that is too long: whole lines if it can, or else whole words.
func (s *Stream) releaseMost(width int) []Line {
	const half = longestBlock / 2
	end := lineStart(s.held, len(s.held))
	midLine := end < half
	if midLine {
		end = strings.LastIndexByte(s.held, ' ') + 1
	}
	if end < half {
		end = len(s.held) - 1
		for end > len(s.held)-utf8.UTFMax && !utf8.RuneStart(s.held[end]) {
			end--
		}
	}
	source := s.opening + s.held
	opening, indent := reopen(source, lastBlock(source), len(s.opening)+end)
	lines := s.release(end, opening, width)
	if midLine {
		s.held = indent + s.held
	}
	return lines
}

func (s *Stream) release(size int, nextOpening string, width int) []Line {
	lines := render(s.opening, s.held[:size], width, s.Theme)
	s.held, s.opening = s.held[size:], nextOpening
	return lines
}

// lastBlock returns the innermost of the blocks at the end of the source.
func lastBlock(source string) ast.Node {
	node := sharedParser().ParseStringSource(source)
	for node.Kind() != tables.KindTable {
		child, ok := node.LastChild().(ast.BlockNode)
		if !ok {
			break
		}
		node = child
	}
	return node
}

// reopen returns Markdown that opens those of a block's containers that start before the offset, and the indent of
// a further line in them.
func reopen(source string, block ast.Node, offset int) (opening, indent string) {
	opening = emptyHeading
	for node := block; node != nil && len(indent) < longestOpening; node = node.Parent() {
		if node.Pos() >= offset {
			continue
		}
		switch node := node.(type) {
		case *ast.Blockquote:
			opening, indent = "> "+opening, "> "+indent
		case *ast.ListItem:
			opening, indent = itemMark(node.Offset())+opening, blanks(node.Offset()).Text+indent
		}
	}
	if isFenced(block) && block.Pos() < offset {
		line := source[lineStart(source, block.Pos()):]
		column := strings.IndexAny(line, "`~")
		size := len(line) - column - len(strings.TrimLeft(line[column:], line[column:][:1]))
		opening += indent + blanks(min(column-len(indent), 3)).Text + line[column:][:min(size, longestOpening)] + "\n"
	}
	return opening, indent
}

func isFenced(block ast.Node) bool {
	code, ok := block.(*ast.CodeBlock)
	return ok && code.CodeBlockKind == ast.CodeBlockKindFenced
}

// itemMark returns the mark of a list item whose text starts in that column.
func itemMark(width int) string {
	if width <= len("- ") {
		return "- "
	}
	return strings.Repeat("0", min(width-len(". "), 9)) + ". "
}
