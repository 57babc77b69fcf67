package markdown

import (
	"bytes"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// sharedParser is made when it is first needed, because every call of a hook starts this program.
var sharedParser = sync.OnceValue(func() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(
			util.Prioritized(parser.NewThematicBreakParser(), 1),
			util.Prioritized(parser.NewListParser(), 2),
			util.Prioritized(parser.NewListItemParser(), 3),
			util.Prioritized(parser.NewCodeBlockParser(), 4),
			util.Prioritized(parser.NewATXHeadingParser(), 5),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 6),
			util.Prioritized(parser.NewBlockquoteParser(), 7),
			util.Prioritized(parser.NewParagraphParser(), 8),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(parser.NewEmphasisParser(parser.WithParseDelimiterFunc(parseEmphasis)), 3),
		),
		parser.WithExtensions(extension.NewTableParser()),
	)
})

// parseEmphasis leaves the marks inside a word or a path as text, and also two underscores.
func parseEmphasis(block text.Reader, minimum int, processor parser.DelimiterProcessor, pc parser.Context) ast.Node {
	line, _ := block.PeekLine()
	before := block.PrecedingCharacter()
	after, _ := utf8.DecodeRune(bytes.TrimLeft(line, string(line[:1])))
	inside := inName(before) && inName(after) || before == '/' && after == '.'
	if inside || before == rune(line[0]) || bytes.HasPrefix(line, []byte("__")) {
		return nil
	}
	return parser.ParseDelimiter(block, minimum, processor, pc)
}

// inName reports whether a character can be part of a name or a path in code.
func inName(r rune) bool { return r < utf8.RuneSelf && util.IsAlphaNumeric(byte(r)) || r == '/' }

// position is [ast.Node.Pos], which is -1 for a paragraph of one line.
func position(block ast.Node) int {
	if paragraph, ok := block.(*ast.Paragraph); ok {
		return paragraph.Source()[0].Start
	}
	return block.Pos()
}

// lineStart returns the start of the line that has the byte at that offset.
func lineStart(source string, offset int) int {
	return strings.LastIndexByte(source[:offset], '\n') + 1
}

// blankBefore returns the start of the line before the one at start if it is blank, or else start.
func blankBefore(source string, start int) int {
	if start > 0 {
		if previous := lineStart(source, start-1); strings.Trim(source[previous:start], "> \t\n") == "" {
			return previous
		}
	}
	return start
}
