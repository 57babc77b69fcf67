package screen

import (
	"slices"
	"strings"
	"testing"
)

// lines writes a screen's text on one line, with | between rows.
func lines(s *Screen, scrollback int) string {
	return strings.ReplaceAll(strings.TrimSuffix(s.Text(scrollback), "\n"), "\n", "|")
}

func TestFeed(t *testing.T) {
	const abc = "a\r\nb\r\nc"
	for _, c := range []struct {
		name, input, want string
		x, y              int
	}{
		{"nothing", "", "", 0, 0},
		{"a full row leaves the wrap pending", "0123456789\r\nx", "0123456789|x", 1, 1},
		{"wrap", "0123456789ab", "0123456789|ab", 2, 1},
		{"no wrap", "\x1b[?7l0123456789ab", "012345678b", 9, 0},
		{"a wide character wraps whole", "012345678世", "012345678|世", 2, 1},
		{"overwriting the first half of a wide character", "世界\rx", "x 界", 1, 0},
		{"overwriting the second half", "世界\x1b[2Gx", " x界", 2, 0},
		{"deleting half", "世界\x1b[2G\x1b[P", " 界", 1, 0},
		{"pushing half off the edge", "01234567世\r\x1b[@", " 01234567", 0, 0},
		{"an emoji that outgrows the last column", "012345678⚙️", "012345678|⚙️", 2, 1},
		{"a mark with nothing before it", "\u0301a", "a", 1, 0},
		{"flags pair up", "🇩🇪🇫🇷", "🇩🇪🇫🇷", 4, 0},
		{"bad UTF-8", "a\xffb\xe4\xb8c\xed\xa0\x80", "a�b�c���", 8, 0},
		{"C1 controls are dropped", "a\u009b1mb", "a1mb", 4, 0},
		{"line drawing", "\x1b(0lqk\x1b(Bq\x1b)0\x0ex\x0fx", "┌─┐q│x", 6, 0},
		{"tabs", "\ta\r\x1b[3g\x1b[4G\x1bH\r\tb\x1b[Zc", "   c    a", 4, 0},
		{"backspace stops at the edge", "0123456789a\b\bb", "0123456789|b", 1, 1},
		{"repeat", "ab\x1b[3b", "abbbb", 5, 0},
		{"insert mode", "abc\r\x1b[4hxy", "xyabc", 2, 0},
		{"insert mode wraps first", "\nabc\x1b[H\x1b[4h0123456789x", "0123456789|xabc", 1, 1},
		{"a large insertion", "abcdefgh\r\x1b[8@", "        ab", 0, 0},
		{"scrolling keeps history", abc + "\r\nd", "a|b|c|d", 1, 2},
		{"so does a region at the top", abc + "\x1b[1;2r\n\nx", "a|b|x|c", 1, 1},
		{"a lower region does not", abc + "\x1b[2;3r\x1b[3H\nx", "a|c|x", 1, 2},
		{"a region to row 0 goes to the end", abc + "\x1b[2;0r\x1b[3H\nx", "a|c|x", 1, 2},
		{"nor does deleting lines", abc + "\x1b[H\x1b[M", "b|c", 0, 0},
		{"nor does clearing", abc + "\x1b[H\x1b[2J", "", 0, 0},
		{"nor does the alternate screen", "\x1b[?1049h" + abc + "\r\nd", "b|c|d", 1, 2},
		{"lines are not inserted outside the region", abc + "\x1b[2;3r\x1b[L", "a|b|c", 0, 0},
		{"erasing the history", abc + "\r\nd\x1b[3J", "b|c|d", 1, 2},
		{"scrolling up between margins", "a1x\r\nb2y\r\nc3z\x1b[?69h\x1b[2;9s\x1b[1;2H\x1b[M", "a2y|b3z|c", 1, 0},
		{"and down", "a世\r\nb2y\x1b[?69h\x1b[1;2s\x1b[T", "|a y|b2", 0, 0},
		{"origin mode", "\x1b[?6h\x1b[2;3rx\x1b[9;1Hy", "|x|y", 1, 2},
		{"leaving the alternate screen", "ab\x1b[?1049h\x1b[3Hxyz\x1b7\x1b[?1049lc", "abc", 3, 0},
		{"full reset", "a\x1b[?1049h\x1b(0\x1bcq", "q", 1, 0},
		{"soft reset", "ab\r\x1b[4h\x1b(0\x1b[!pq", "qb", 1, 0},
		{"alignment test", "\x1b#8", "EEEEEEEEEE|EEEEEEEEEE|EEEEEEEEEE", 0, 0},
		{"a control inside a sequence acts", "ab\x1b[\r1Cx", "ax", 2, 0},
		{"CAN ends a sequence", "\x1b[1\x18a\x1b]2;t\x18b", "ab", 2, 0},
		{"strings are swallowed", "\x1bPq#0\a~\x1b\\\x1b_Gf=1;AA\x1b\\\x1bkname\x1b\\\x1b]52;c;AA\aa", "a", 1, 0},
		{"huge parameters", "\x1b[99999999999999999999;99999999999Hx", "||         x", 9, 2},
		{"too many parameters", "\x1b[" + strings.Repeat("2;", 40) + "Hx", "x", 1, 0},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := fed(10, 3, c.input)
			if x, y, _ := s.Cursor(); lines(s, everything) != c.want || x != c.x || y != c.y {
				t.Errorf("got %q with the cursor at %d,%d; want %q at %d,%d",
					lines(s, everything), x, y, c.want, c.x, c.y)
			}
		})
	}
}

func TestColumnsLineUp(t *testing.T) {
	for text, width := range map[string]int{
		"a": 1, "e\u0301": 1, "世": 2, "⚙": 1, "⚙️": 2, "#️⃣": 2, "a\ufe0f": 1, "😀": 2, "👍🏽": 2, "🇯🇵": 2,
		"👨‍👩‍👧‍👦": 2, "🏳️‍🌈": 2, "❤️‍🔥": 2, "☝🏽": 2, "⛹🏽‍♀️": 2, "🏴󠁧󠁢󠁳󠁣󠁴󠁿": 2,
		"\u1112\u1161\u11ab": 2, "\u00ad": 1, "𠮷": 2,
		"\u0e33": 1, "\u0eb3": 1,
	} {
		input := "\x1b[1;2;3;7m" + text + "\x1b[m|"
		want := []Cell{{text, width, true, true, true, true}, {"", 0, true, true, true, true}}[:width]
		want = append(want, Cell{Text: "|", Width: 1}, Cell{Text: " ", Width: 1})
		for split := range len(input) {
			if got := fed(width+2, 1, input[:split], input[split:]).Row(0); !slices.Equal(got, want) {
				t.Errorf("%+q split at %d: got %+v, want %+v", text, split, got, want)
				break
			}
		}
	}
}

func TestANSI(t *testing.T) {
	for input, want := range map[string]string{
		"ab  \r\n\r\n":                             "ab\n",
		"\x1b[1;31ma\r\nb":                         "\x1b[0;1;31ma\x1b[0m\n\x1b[0;1;31mb\x1b[0m\n",
		"\x1b[92;104ma":                            "\x1b[0;92;104ma\x1b[0m\n",
		"\x1b[38;5;9;48;2;1;2;3;3ma":               "\x1b[0;3;38;5;9;48;2;1;2;3ma\x1b[0m\n",
		"\x1b[38:2::1:2:3;48:2:4:5:6ma":            "\x1b[0;38;2;1;2;3;48;2;4;5;6ma\x1b[0m\n",
		"\x1b[4:3;58;2;1;2;3;53ma\x1b[4:0;59;55mb": "\x1b[0;53;4:3;58:2::1:2:3ma\x1b[0mb\n",
		"\x1b[38;5;300;1ma\x1b[0;38;2;1mb":         "\x1b[0;1ma\x1b[0mb\n",
		"\x1b[44m\x1b[K":                           "\x1b[0;44m    \x1b[0m\n",
		"\x1b]8;;http://a\ab":                      "b\n",
	} {
		// Once on the screen, and once from the history.
		for _, s := range []*Screen{fed(4, 3, input), fed(4, 3, input, "\x1b[m\n\n\n")} {
			if got := s.ANSI(everything); got != want {
				t.Errorf("%q: got %q, want %q", input, got, want)
			}
		}
	}
}

func TestScrollbackLimits(t *testing.T) {
	for _, c := range []struct {
		kept, asked int
		want        string
	}{{0, 9, "4|5"}, {2, 9, "2|3|4|5"}, {9, 1, "3|4|5"}, {9, 0, "4|5"}, {9, -1, "4|5"}} {
		s := New(5, 2, c.kept)
		s.Feed([]byte("1\r\n2\r\n3\r\n4\r\n5"))
		if got := lines(s, c.asked); got != c.want {
			t.Errorf("%d kept, %d asked for: got %q, want %q", c.kept, c.asked, got, c.want)
		}
	}
}

func TestModes(t *testing.T) {
	for input, want := range map[string]Modes{
		"\x1b[?1;1004;2004h\x1b=":            {AppCursor: true, BracketedPaste: true, FocusEvents: true},
		"\x1b[>4;2m":                         {ModifyOtherKeys: 2},
		"\x1b[>4;2m\x1b[>4m":                 {},
		"\x1b[>1u\x1b[>7u\x1b[<u":            {KittyFlags: 1},
		"\x1b[=5u\x1b[=2;2u\x1b[=1;3u":       {KittyFlags: 6},
		"\x1b[=5u\x1b[<u":                    {},
		"\x1b[>1u\x1b[?1049h":                {AltScreen: true},
		"\x1b[>1u\x1b[?47h\x1b[>3u\x1b[?47l": {KittyFlags: 1},
		"\x1b[>1u\x1b[?2004h\x1bc":           {},
	} {
		if got := fed(10, 3, input).Modes(); got != want {
			t.Errorf("%q: got %+v, want %+v", input, got, want)
		}
	}
}

func TestResize(t *testing.T) {
	for _, c := range []struct {
		name, input, then string
		cols, rows        int
		all, visible      string
	}{
		{"narrower", "012345\r\nab", "X", 4, 3, "0123|45|abX", "0123|45|abX"},
		{"wider", "0123456789", "X", 12, 3, "0123456789X", "0123456789X"},
		{"a line that fills the row", "0123", "X", 4, 3, "0123|X", "0123|X"},
		{"the cursor stays on its character", "01234567\x1b[1;6H", "X", 3, 3, "012|34X|67", "012|34X|67"},
		{"wide characters stay whole", "a世界世", "X", 4, 3, "a世|界世|X", "a世|界世|X"},
		{"and leave no gap", "01234世", "X", 9, 3, "01234世X", "01234世X"},
		{"trailing blanks make no rows", "a     \r\nb", "X", 2, 3, "a|bX", "a|bX"},
		{"shorter drops blank rows first", "a\r\nb", "X", 6, 2, "a|bX", "a|bX"},
		{"and then scrolls", "a\r\nb\r\nc", "X", 6, 2, "a|b|cX", "b|cX"},
		{"taller takes history back", "a\r\nb\r\nc\r\nd\r\ne", "X", 6, 4, "a|b|c|d|eX", "b|c|d|eX"},
		{"a cleared screen stays clear", "a\r\nb\r\nc\r\nd\x1b[H\x1b[2J", "X", 9, 3, "a|X", "X"},
		{"and parts from the history", "0123456789\r\na\r\nb\x1b[H\x1b[2J", "X", 9, 3, "012345|X", "X"},
		{"a line across history and screen", "0123456789\r\na\r\nb", "X", 12, 3, "0123456789|a|bX", "0123456789|a|bX"},
		{"the alternate screen is cropped", "\x1b[?1049h0123世\r\nb", "X", 5, 3, "0123|bX", "0123|bX"},
		{"the main screen reflows behind it", "01234\x1b[?1049h\x1b[3H", "\x1b[?1049lX", 3, 3, "012|34X", "012|34X"},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := fed(6, 3, c.input)
			s.Resize(c.cols, c.rows)
			s.Feed([]byte(c.then))
			if all, visible := lines(s, everything), lines(s, 0); all != c.all || visible != c.visible {
				t.Errorf("got %q showing %q, want %q showing %q", all, visible, c.all, c.visible)
			}
		})
	}
}

func TestSizeIsClamped(t *testing.T) {
	s := New(0, -1, -1)
	s.Feed([]byte("a世"))
	if cols, rows := s.Size(); cols != 1 || rows != 1 || s.Text(9) != "a\n" || s.Row(1) != nil {
		t.Errorf("got %dx%d showing %q", cols, rows, s.Text(9))
	}
	s.Resize(65535, 65535)
	if cols, rows := s.Size(); cols != maxSide || rows != maxSide {
		t.Errorf("got %dx%d", cols, rows)
	}
}
