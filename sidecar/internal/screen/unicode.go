package screen

import (
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
	"github.com/clipperhouse/uax29/v2/graphemes"
)

// maxCluster bounds the bytes of one cell. The longest emoji takes 35.
const maxCluster = 64

// runeClass is how a rune is laid out; 0 means not looked up yet.
type runeClass uint8

const (
	narrow    runeClass = 1 // these two are also the width
	wide      runeClass = 2
	combining runeClass = 4 // has no width, and goes in the cell before the cursor
	dropped   runeClass = 8 // a C1 control

	// These go with narrow or wide.
	joinsRune    runeClass = 16 // may continue any character: a skin tone, half a flag, a Hangul vowel
	joinsCluster runeClass = 32 // may continue a cluster that ends in a joiner: an emoji
	joining                = joinsRune | joinsCluster
)

// standsAlone reports whether the rune is known to take cells of its own, wherever it comes.
func (c runeClass) standsAlone() bool { return c == narrow || c == wide }

func (c runeClass) glyph(r rune) glyph {
	g := glyph(r)
	if c&wide != 0 {
		g |= glyphWide
	}
	return g
}

const (
	cachedRunes = 0x20000 // the first two planes
	joinSlots   = 512
)

// unicodeCache remembers the libraries' verdicts, which cost several times
// more than printing does. Both parts are made on first use.
type unicodeCache struct {
	classes *[cachedRunes]runeClass
	joins   []join
}

// join records that base followed by next makes result, or two characters if that is 0.
type join struct {
	base, result glyph
	next         rune
}

func (u *unicodeCache) class(r rune) runeClass {
	if u.classes == nil {
		u.classes, u.joins = new([cachedRunes]runeClass), make([]join, joinSlots)
	}
	if int(r) >= len(u.classes) {
		return classify(r)
	}
	if u.classes[r] == 0 {
		u.classes[r] = classify(r)
	}
	return u.classes[r]
}

// JoinMark draws a spacing mark in the cell before it from now on, for a program that gives the mark no width.
func (s *Screen) JoinMark(mark rune) {
	if s.unicode.class(mark) != combining && mark < cachedRunes {
		s.unicode.classes[mark] = combining
		clear(s.unicode.joins)
	}
}

func classify(r rune) runeClass {
	// The vowel AM is a spacing mark in all but its category.
	const softHyphen, thaiAM, laoAM = 0xad, 0xe33, 0xeb3
	class := runeClass(displaywidth.Rune(r))
	switch {
	case unicode.IsControl(r):
		return dropped
	case r == softHyphen, r == thaiAM, r == laoAM, unicode.Is(unicode.Mc, r):
		return max(class, narrow) // as in wcwidth, which most terminals follow
	case class == 0:
		return combining
	case continues("\U0001F1E6", r), continues("가", r):
		return class | joinsRune
	case pictographic(r):
		return class | joinsCluster
	}
	return class
}

func pictographic(r rune) bool { return continues("\U0001F600\u200d", r) }

func continues(prefix string, r rune) bool {
	var buf [16]byte
	return oneCluster(utf8.AppendRune(append(buf[:0], prefix...), r))
}

func oneCluster(text []byte) bool {
	n, _, _ := graphemes.SplitFunc(text, true) // it cannot fail at the end of its input
	return n == len(text)
}

// slot returns the only place where the join of base and next can be. It may hold another.
func (u *unicodeCache) slot(base glyph, next rune) *join {
	return &u.joins[(uint32(base)*31+uint32(next))%joinSlots]
}

// joined returns the cluster that r makes with base, or 0 if they stay apart.
func (s *Screen) joined(base glyph, r rune) glyph {
	j := s.unicode.slot(base, r)
	if j.base != base || j.next != r {
		*j = join{base: base, next: r, result: s.cluster(base, r)}
	}
	return j.result
}

func (s *Screen) cluster(base glyph, r rune) glyph {
	text := utf8.AppendRune(s.rare.appendText(s.rare.scratch[:0], base), r)
	s.rare.scratch = text
	class := s.unicode.class(r)
	if len(text) > maxCluster || class != combining && !oneCluster(text) ||
		class&joinsCluster != 0 && base&glyphCluster == 0 {
		return 0
	}
	if first, _ := utf8.DecodeRune(text); skinTone(r) && !pictographic(first) {
		return 0 // after anything else it shows as a swatch
	}
	g := glyphCluster | base&glyphWide | glyph(s.rare.intern(text))
	const emojiStyle = 0xfe0f
	if (r == emojiStyle || skinTone(r)) && base&glyphCluster == 0 && hasEmojiStyle(rune(base&glyphValue)) {
		g |= glyphWide
	}
	return g
}

func skinTone(r rune) bool { return 0x1f3fb <= r && r <= 0x1f3ff }

func hasEmojiStyle(r rune) bool {
	return r == '#' || r == '*' || '0' <= r && r <= '9' || pictographic(r)
}
