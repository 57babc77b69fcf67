package screen

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

// colorSlot is an index of the palette or, above that, a colour of OSC 10 to 19.
type colorSlot int

const (
	paletteSize  = 256
	maxColorSpec = 64

	slotBackground = paletteSize + 11
)

func dynamicSlot(code int) colorSlot { return colorSlot(paletteSize + code) }

// address returns how an OSC that sets or reports the colour begins.
func (c colorSlot) address() string {
	if c < paletteSize {
		return "4;" + strconv.Itoa(int(c))
	}
	return strconv.Itoa(int(c) - paletteSize)
}

// resetCommand returns the OSC that gives the colour back to the terminal.
func (c colorSlot) resetCommand() string {
	if c < paletteSize {
		return "104;" + strconv.Itoa(int(c))
	}
	return strconv.Itoa(int(c) - paletteSize + 100)
}

// paletteColors acts on OSC 4, a list of indexes and colours.
func (s *Screen) paletteColors(list []byte, terminator string) {
	from, asked := len(s.answers), false
	for len(list) > 0 {
		var index, spec []byte
		index, list = splitField(list)
		spec, list = splitField(list)
		asked = asked || string(spec) == "?"
		if n, ok := decimal(index); ok && n < paletteSize {
			s.setOrReportColor(colorSlot(n), spec, terminator)
		}
	}
	if asked {
		s.answered(from)
	}
}

// dynamicColors acts on OSC 10 to 19, where each further field is for the next code.
func (s *Screen) dynamicColors(code int, list []byte, terminator string) {
	from, asked := len(s.answers), false
	for ; len(list) > 0 && code <= 19; code++ {
		var spec []byte
		spec, list = splitField(list)
		asked = asked || string(spec) == "?"
		s.setOrReportColor(dynamicSlot(code), spec, terminator)
	}
	if asked {
		s.answered(from)
	}
}

func (s *Screen) setOrReportColor(slot colorSlot, spec []byte, terminator string) {
	switch {
	case string(spec) == "?":
		if slot <= dynamicSlot(12) {
			c := s.rgb(slot)
			s.answers = fmt.Appendf(s.answers, "\x1b]%s;rgb:%04x/%04x/%04x%s",
				slot.address(), c[0], c[1], c[2], terminator)
		}
	case len(spec) > 0 && len(spec) <= maxColorSpec:
		if s.colors == nil {
			s.colors = map[colorSlot]string{}
		}
		s.colors[slot] = string(spec)
	}
}

func (s *Screen) resetColor(slot colorSlot) {
	if s.colors[slot] != "" {
		s.colors[slot] = ""
	}
}

// resetPalette acts on OSC 104: the listed indexes, or all of them.
func (s *Screen) resetPalette(list []byte) {
	if len(list) == 0 {
		for slot := range colorSlot(paletteSize) {
			s.resetColor(slot)
		}
	}
	for index := range bytes.SplitSeq(list, []byte(";")) {
		if n, ok := decimal(index); ok && n < paletteSize {
			s.resetColor(colorSlot(n))
		}
	}
}

// rgb returns a colour in 16 bits a channel: the program's, or that of a dark xterm.
func (s *Screen) rgb(slot colorSlot) [3]int {
	if c, ok := parseColor(s.colors[slot]); ok {
		return c
	}
	c := defaultColor(slot)
	return [3]int{c >> 16 * 0x101, c >> 8 & 0xff * 0x101, c & 0xff * 0x101}
}

var basicColors = [16]int{
	0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5,
	0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
}

func defaultColor(slot colorSlot) int {
	switch n := int(slot); {
	case n < 16:
		return basicColors[n]
	case n < 232:
		levels := [6]int{0, 95, 135, 175, 215, 255}
		n -= 16
		return levels[n/36]<<16 | levels[n/6%6]<<8 | levels[n%6]
	case n < paletteSize:
		return (8 + 10*(n-232)) * 0x010101
	case n == slotBackground:
		return basicColors[0]
	}
	return basicColors[7]
}

// parseColor reads "rgb:R/G/B" and "#RGB", with one to four digits a channel.
func parseColor(spec string) (c [3]int, ok bool) {
	var channels []string
	if list, ok := strings.CutPrefix(spec, "rgb:"); ok {
		channels = strings.Split(list, "/")
	} else if digits, ok := strings.CutPrefix(spec, "#"); ok && len(digits)%3 == 0 {
		n := len(digits) / 3
		channels = []string{digits[:n], digits[n : 2*n], digits[2*n:]}
	}
	if len(channels) != len(c) {
		return c, false
	}
	for i, digits := range channels {
		v, err := strconv.ParseUint(digits, 16, 16)
		if err != nil || len(digits) > 4 {
			return c, false
		}
		c[i] = int(v * 0xffff / (1<<(4*len(digits)) - 1))
	}
	return c, true
}
