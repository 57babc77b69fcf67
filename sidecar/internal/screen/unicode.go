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
	combining runeClass = 4  // has no width, and goes in the cell before the cursor
	joining   runeClass = 8  // with narrow or wide: may continue the character before it
	dropped   runeClass = 16 // a C1 control
)

// unicodeCache remembers the libraries' verdicts, which cost several times
// more than printing does. Both parts are made on first use.
type unicodeCache struct {
	classes *[0x20000]runeClass
	joins   []join
}

// join records that base followed by next makes result, or two characters if that is 0.
type join struct {
	base, result glyph
	next         rune
}

func (u *unicodeCache) class(r rune) runeClass {
	if u.classes == nil {
		u.classes = new([0x20000]runeClass)
	}
	if int(r) >= len(u.classes) {
		return classify(r)
	}
	if u.classes[r] == 0 {
		u.classes[r] = classify(r)
	}
	return u.classes[r]
}

func classify(r rune) runeClass {
	const softHyphen = 0xad
	class := runeClass(displaywidth.Rune(r))
	switch {
	case unicode.IsControl(r):
		return dropped
	case r == softHyphen, unicode.Is(unicode.Mc, r):
		return max(class, narrow) // as in wcwidth, which most terminals follow
	case class == 0:
		return combining
	case pictographic(r), continues("\U0001F1E6", r), continues("가", r):
		return class | joining // emoji and skin tones, flags, Hangul vowels and finals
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

// joined returns the cluster that r makes with base, or 0 if they stay apart.
func (s *Screen) joined(base glyph, r rune) glyph {
	const slots = 512
	if s.unicode.joins == nil {
		s.unicode.joins = make([]join, slots)
	}
	j := &s.unicode.joins[(uint32(base)*31+uint32(r))%slots]
	if j.base != base || j.next != r {
		*j = join{base: base, next: r, result: s.cluster(base, r)}
	}
	return j.result
}

func (s *Screen) cluster(base glyph, r rune) glyph {
	text := utf8.AppendRune(s.rare.appendText(s.rare.scratch[:0], base), r)
	s.rare.scratch = text
	if len(text) > maxCluster || s.unicode.class(r) != combining && !oneCluster(text) {
		return 0
	}
	g := glyphCluster | base&glyphWide | glyph(s.rare.intern(text))
	const emojiStyle = 0xfe0f
	if r == emojiStyle && base&glyphCluster == 0 && hasEmojiStyle(rune(base&glyphValue)) {
		g |= glyphWide
	}
	return g
}

func hasEmojiStyle(r rune) bool {
	return r == '#' || r == '*' || '0' <= r && r <= '9' || pictographic(r)
}
