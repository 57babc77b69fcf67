package screen

import (
	"math/bits"
	"strconv"
)

// sgrEffects has the SGR codes that only set or clear bits of the ink.
var sgrEffects = [...]struct{ set, clear ink }{
	1: {set: bold}, 2: {set: faint}, 22: {clear: bold | faint},
	3: {set: italic}, 23: {clear: italic},
	5: {set: blink}, 6: {set: blink}, 25: {clear: blink},
	7: {set: reverse}, 27: {clear: reverse},
	8: {set: hidden}, 28: {clear: hidden},
	9: {set: strike}, 29: {clear: strike},
	21: {set: 2 * underlineUnit, clear: underlineMask}, 24: {clear: underlineMask},
	39: {clear: fgMask}, 49: {clear: bgMask},
	53: {set: overline}, 55: {clear: overline},
}

// sgr applies Select Graphic Rendition to the pen.
func (s *Screen) sgr() {
	k, underline := s.ink, s.underline
	params := s.params[:s.last+1]
	for i := 0; i < len(params); i++ {
		code := params[i]
		subs := params[i+1:][:bits.TrailingZeros64(^(s.colons >> (i + 1)))]
		i += len(subs)
		switch code {
		case 0:
			k, underline = 0, 0
		case 4:
			if len(subs) == 0 {
				k = k.withUnderline(1)
			} else if subs[0] <= 5 {
				k = k.withUnderline(int(subs[0]))
			}
		case 30, 31, 32, 33, 34, 35, 36, 37:
			k = k.withFG(colorBasic | color(code-30))
		case 40, 41, 42, 43, 44, 45, 46, 47:
			k = k.withBG(colorBasic | color(code-40))
		case 59:
			underline = 0
		case 90, 91, 92, 93, 94, 95, 96, 97:
			k = k.withFG(colorBasic | color(code-90+8))
		case 100, 101, 102, 103, 104, 105, 106, 107:
			k = k.withBG(colorBasic | color(code-100+8))
		case 38, 48, 58:
			c, n := extendedColor(subs, params[i+1:])
			i += n
			switch {
			case c == 0:
			case code == 38:
				k = k.withFG(c)
			case code == 48:
				k = k.withBG(c)
			default:
				underline = c
			}
		default:
			if int(code) < len(sgrEffects) {
				k = k&^sgrEffects[code].clear | sgrEffects[code].set
			}
		}
	}
	s.ink = k
	if underline != s.underline {
		s.underline = underline
		s.penChanged()
	}
}

// extendedColor reads a colour from the sub-parameters or, if there are none,
// from the parameters that follow, of which it takes n. A bad colour is 0.
func extendedColor(subs, rest []uint16) (c color, n int) {
	args := subs
	if len(subs) == 0 {
		args = rest
	}
	switch {
	case len(args) >= 2 && args[0] == 5:
		n = 2
		if args[1] <= 255 {
			c = colorIndexed | color(args[1])
		}
	case len(args) >= 4 && args[0] == 2:
		if len(subs) > 4 {
			args = args[1:] // a colour space comes first
		}
		n = 4
		if args[1]|args[2]|args[3] <= 255 {
			c = colorRGB | color(args[1])<<16 | color(args[2])<<8 | color(args[3])
		}
	default:
		n = len(rest)
	}
	if len(subs) > 0 {
		n = 0
	}
	return c, n
}

var attributeCodes = [...]struct {
	attribute ink
	code      string
}{
	{bold, ";1"}, {faint, ";2"}, {italic, ";3"}, {blink, ";5"},
	{reverse, ";7"}, {hidden, ";8"}, {strike, ";9"}, {overline, ";53"},
}

// appendRendition appends the SGR parameters that set a pen, whatever it was before.
func appendRendition(b []byte, k ink, underline color) []byte {
	b = append(b, '0')
	for _, a := range attributeCodes {
		if k&a.attribute != 0 {
			b = append(b, a.code...)
		}
	}
	if style := k.underline(); style == 1 {
		b = append(b, ";4"...)
	} else if style > 1 {
		b = appendParams(append(b, ";4"...), ':', style)
	}
	b = appendColor(b, 30, k.fg())
	b = appendColor(b, 40, k.bg())
	return appendColor(b, 50, underline)
}

func appendColor(b []byte, base int, c color) []byte {
	v := int(c &^ colorKind)
	switch kind := c & colorKind; {
	case kind == colorBasic:
		return appendParams(b, ';', base+v/8*60+v%8)
	// Colons keep a terminal without underline colours from reading the
	// numbers as attributes; semicolons are the better known form elsewhere.
	case kind == colorIndexed && base == 50:
		return appendParams(append(b, ";58:5"...), ':', v)
	case kind == colorRGB && base == 50:
		return appendParams(append(b, ";58:2:"...), ':', v>>16, v>>8&255, v&255)
	case kind == colorIndexed:
		return appendParams(b, ';', base+8, 5, v)
	case kind == colorRGB:
		return appendParams(b, ';', base+8, 2, v>>16, v>>8&255, v&255)
	}
	return b
}

func appendParams(b []byte, separator byte, params ...int) []byte {
	for _, v := range params {
		b = strconv.AppendInt(append(b, separator), int64(v), 10)
	}
	return b
}
