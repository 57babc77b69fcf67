package screen

// cell is one column of a row. It holds no pointer, so the collector never
// scans a screen. The zero cell is blank.
type cell struct {
	glyph glyph
	extra ref // an underline colour and a hyperlink, which few cells have
	ink   ink
}

// head returns the glyph and the extra as one word, which compiles to one load.
func (c *cell) head() uint64 { return uint64(c.glyph) | uint64(c.extra)<<32 }

// set is the inverse of head, and takes two stores where a literal takes three.
func (c *cell) set(head uint64, k ink) {
	c.glyph, c.extra = glyph(head), ref(head>>32)
	c.ink = k
}

// empty reports whether the cell looks as if nothing had been written to it.
func (c cell) empty() bool { return c.glyph.blank() && c.ink&^fgMask == 0 && c.extra == 0 }

// glyph is a rune, or a ref to a cluster of several, and flags. It is 0 in an
// erased cell.
type glyph uint32

const (
	glyphValue   glyph = 1<<29 - 1
	glyphCluster glyph = 1 << 29
	glyphWide    glyph = 1 << 30
	glyphTail    glyph = 1 << 31 // the second half of a wide character
)

func (g glyph) blank() bool { return g == 0 || g == ' ' }

func (g glyph) width() int {
	switch {
	case g == glyphTail:
		return 0
	case g&glyphWide != 0:
		return 2
	}
	return 1
}

// color is a kind and a 24-bit value; 0 is the terminal's default. Basic and
// indexed colours stay apart because terminals brighten only the first in bold.
type color uint32

const (
	colorBasic   color = 1 << 24 // SGR 30–37 and 90–97, as 0–15
	colorIndexed color = 2 << 24
	colorRGB     color = 3 << 24
	colorKind    color = 3 << 24
	colorBits          = 26
)

// ink is a foreground, a background and attributes in one comparable word.
type ink uint64

const (
	fgMask ink = 1<<colorBits - 1
	bgMask ink = fgMask << colorBits
)

const (
	bold ink = 1 << (2*colorBits + iota)
	faint
	italic
	blink
	reverse
	hidden
	strike
	overline
	underlineUnit // times the style: 1 single, 2 double, 3 curly, 4 dotted, 5 dashed

	underlineMask = 7 * underlineUnit
)

func (k ink) fg() color          { return color(k & fgMask) }
func (k ink) bg() color          { return color(k & bgMask >> colorBits) }
func (k ink) underline() int     { return int(k & underlineMask / underlineUnit) }
func (k ink) withFG(c color) ink { return k&^fgMask | ink(c) }
func (k ink) withBG(c color) ink { return k&^bgMask | ink(c)<<colorBits }

func (k ink) withUnderline(style int) ink { return k&^underlineMask | ink(style)*underlineUnit }
