package screen

import (
	"bytes"
	"slices"
	"strconv"
)

const (
	st = "\x1b\\" // the string terminator

	maxTitles = 10
	maxLink   = 4 << 10
)

// osc acts on an Operating System Command. Answers end in the same terminator.
func (s *Screen) osc(body []byte, terminator string) {
	head, rest := splitField(body)
	code, ok := decimal(head)
	if !ok {
		return
	}
	switch {
	case code == 7501:
		s.events = append(s.events, Event{Kind: Status, Start: s.start, End: s.end, Payload: string(rest)})
	case code == 133 && bytes.HasPrefix(rest, []byte("A")):
		s.events = append(s.events, Event{Kind: ShellPrompt, Start: s.start, End: s.end})
	case code == 8:
		s.setLink(rest)
	case s.truncated:
	case code == 0, code == 2:
		s.title, s.titleSet = append(s.title[:0], rest...), true
	case code == 4:
		s.paletteColors(rest, terminator)
	case 10 <= code && code <= 19:
		s.dynamicColors(code, rest, terminator)
	case code == 104:
		s.resetPalette(rest)
	case 110 <= code && code <= 119:
		s.resetColor(dynamicSlot(code - 100))
	case oscAsks(code, rest):
		s.answer("")
	}
}

// Title returns the window's title, as the program last set it.
func (s *Screen) Title() string { return string(s.title) }

// setLink opens a hyperlink, or closes it if the address is empty or too long.
func (s *Screen) setLink(link []byte) {
	if _, uri := splitField(link); len(uri) == 0 || len(link) > maxLink {
		link = nil
	}
	s.link = append(s.link[:0], link...)
	s.penChanged()
}

// windowOp acts on XTWINOPS, of which only the title stack changes anything here.
func (s *Screen) windowOp() {
	const push, pop, iconOnly = 22, 23, 1
	switch op := s.arg(0); {
	case op != push && op != pop:
		s.queryWindow(op)
	case s.arg(1) == iconOnly:
	case op == push:
		if len(s.titleStack) == maxTitles {
			s.titleStack = slices.Delete(s.titleStack, 0, 1)
		}
		s.titleStack = append(s.titleStack, string(s.title))
	case len(s.titleStack) > 0:
		top := len(s.titleStack) - 1
		s.title, s.titleStack = append(s.title[:0], s.titleStack[top]...), s.titleStack[:top]
		// An empty entry stands for the terminal's own title, which is unknown here.
		s.titleSet = len(s.title) > 0
	}
}

func splitField(b []byte) (field, rest []byte) {
	field, rest, _ = bytes.Cut(b, []byte(";"))
	return field, rest
}

func decimal(b []byte) (n int, ok bool) {
	number, err := strconv.ParseUint(string(b), 10, 16)
	return int(number), err == nil
}
