package screen

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var seeds = flag.Int("seeds", 1000, "how many random streams to try for each property")

// vocabulary is what random streams are made of; each # becomes a small number.
var vocabulary = slices.Concat(
	strings.Fields(`a hello 0123456789 lqk é ─ 世界 가 😀 ⚙️ 1️⃣ 👨‍👩‍👧 🇩🇪 🇫 👍 🏽`),
	[]string{
		" ", "   ", "the quick brown fox", "\u0301", "\u200d", "\ufe0f",
		"\u200b", "\u1161", "\u0085", "\xff", "\xe4\xb8", "\xf0\x9f",
		"\r", "\n", "\r\n", "\r\n", "\b", "\t", "\a", "\x0e", "\x0f", "\x18",
		"\x7f", "\x1b", "\x1b[", "\x1b]", "\x1b[1\n;2H",
	},
	prefixed("\x1b", `7 8 = > D E H M (0 (B )0 )B c ]2;t#`+"\a"+` ]8;;http://a/#`+st+` ]8;;`+st+
		` ]4;#;red`+"\a"+` ]104`+"\a"+
		` ]11;rgb:#/#/#`+st+` ]111`+st+` ]11;?`+"\a"+` ]7501;state=idle`+"\a"+` P$qm`+st+` _Ga=q`+st+` kname`+st),
	prefixed("\x1b[", `#A #B #C #D #E #F #G #;#H #;#H H #d #I #Z g 3g J 1J 2J 3J K 1K 2K
		#X #@ #P #L #M #S #T #b #;#r r s u
		m m #m 3#m 4#m 2#m 4:#m 38;5;#m 48;2;#;#;#m 58:2::#:#:#m 4h 4l 22t 23t !p c 6n ?u ?2026$p
		?1h ?6h ?6l ?7h ?7l ?25h ?25l ?47h ?47l ?1047h ?1049h ?1049l ?1049l ?1048h ?1048l ?12h ?69h ?69l #;#s
		?1000;1006h ?1002h ?1003h ?1000l ?1004h ?2004h ?2004l ?2026h ?2026l ?2031h >#u <u =#;1u >4;2m >4m`),
	[]string{"\x1b[# q", "\x1b[?69h\x1b[#;#s", "👍🏽", "\u0d4e"},
)

func prefixed(prefix, list string) []string {
	words := strings.Fields(list)
	for i := range words {
		words[i] = prefix + words[i]
	}
	return words
}

// randomWords draws from a random part of words, so that some streams dwell on a few features.
func randomWords(r *rand.Rand, words []string, n int) []string {
	var chosen []string
	for range 5 + r.IntN(60) {
		chosen = append(chosen, words[r.IntN(len(words))])
	}
	chosen = append(chosen, "some text", "\r\n")
	stream := make([]string, n)
	for i := range stream {
		word := chosen[r.IntN(len(chosen))]
		for strings.Contains(word, "#") {
			word = strings.Replace(word, "#", fmt.Sprint(r.IntN(10)), 1)
		}
		stream[i] = word
	}
	return stream
}

// trial is a screen's size and a stream in two parts, split at any byte.
type trial struct {
	cols, rows int
	head, tail string
}

// properties return a description of what is wrong, or "".
var properties = map[string]func(testing.TB, trial) string{
	"any split gives the same screen and events":  anySplit,
	"a snapshot replays to the same screen":       snapshotReplays,
	"a repaint repairs a terminal that fell back": repaintRepairs,
	"release leaves a clean terminal":             releaseCleans,
	"reenter undoes release":                      reenterRestores,
	"resizing keeps the text":                     resizeKeepsText,
}

func TestProperties(t *testing.T) {
	for name, property := range properties {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(*seeds) {
				r := rand.New(rand.NewPCG(seed, 0))
				stream := strings.Join(randomWords(r, vocabulary, 1+r.IntN(80)), "")
				split := r.IntN(len(stream) + 1)
				c := trial{1 + r.IntN(20), 1 + r.IntN(8), stream[:split], stream[split:]}
				if property(t, c) != "" {
					c = shrink(c, func(c trial) bool { return property(t, c) != "" })
					t.Fatalf("seed %d, shrunk to %#v: %s", seed, c, property(t, c))
				}
			}
		})
	}
}

func FuzzScreen(f *testing.F) {
	for seed := range uint64(20) {
		words := randomWords(rand.New(rand.NewPCG(seed, 1)), vocabulary, 40)
		f.Add(uint8(seed), uint8(seed), strings.Join(words[:30], ""), strings.Join(words[30:], ""))
	}
	f.Fuzz(func(t *testing.T, cols, rows uint8, head, tail string) {
		c := trial{1 + int(cols%40), 1 + int(rows%10), head, tail}
		if len(head)+len(tail) > maxSequence {
			checkInvariants(t, fed(c.cols, c.rows, head, tail))
			return // beyond the limits on size, a replay need not be exact
		}
		for name, property := range properties {
			if problem := property(t, c); problem != "" {
				t.Fatalf("%s: %s", name, problem)
			}
		}
	})
}

// shrink removes bytes from a failing trial for as long as it still fails.
func shrink(c trial, fails func(trial) bool) trial {
	for _, part := range []*string{&c.tail, &c.head, &c.tail, &c.head} {
		for n := 16; n > 0; n-- {
			for i := 0; i+n <= len(*part); i++ {
				whole := *part
				*part = whole[:i] + whole[i+n:]
				if fails(c) {
					i--
				} else {
					*part = whole
				}
			}
		}
	}
	return c
}

func anySplit(t testing.TB, c trial) string {
	stream := []byte(c.head + c.tail)
	run := func(step int) string {
		s, log := New(c.cols, c.rows, 1000), ""
		for at := 0; at < len(stream); at += step {
			for _, e := range s.Feed(stream[at:min(at+step, len(stream))]) {
				log += fmt.Sprintf("%d %d-%d %q %q\n", e.Kind, at+e.Start, at+e.End, e.Answer, e.Payload)
			}
		}
		checkInvariants(t, s)
		return log + describe(s, everything)
	}
	whole := run(len(stream))
	return firstDifference(run(1), whole) + firstDifference(run(len(c.head)+1), whole)
}

func snapshotReplays(_ testing.TB, c trial) string {
	s := fed(c.cols, c.rows, c.head)
	terminal := fed(c.cols, c.rows, string(s.Snapshot(everything)))
	if problem := firstDifference(describe(terminal, s.history.len()), describe(s, everything)); problem != "" {
		return problem
	}
	if !s.ownsMain() {
		return "" // the terminal keeps its own main screen and cursor
	}
	s.Feed([]byte(c.tail))
	terminal.Feed([]byte(c.tail))
	return firstDifference(describeVisible(terminal), describeVisible(s))
}

func repaintRepairs(_ testing.TB, c trial) string {
	s, terminal := fed(c.cols, c.rows, c.head, c.tail), fed(c.cols, c.rows, c.head)
	lines := terminal.history.len()
	terminal.Feed(s.Repaint())
	if terminal.history.len() != lines {
		return "the repaint scrolled"
	}
	return firstDifference(describeVisible(terminal), describeVisible(s))
}

func releaseCleans(_ testing.TB, c trial) string {
	s := fed(c.cols, c.rows, c.head)
	before := describe(s, everything)
	release := s.Release()
	if problem := firstDifference(describe(s, everything), before); problem != "" {
		return "Release changed the screen: " + problem
	}
	s.Feed(release)
	if again := s.Release(); len(again) > 0 {
		return fmt.Sprintf("after %q there is still %q to release", release, again)
	}
	return firstDifference(describeModes(s), describeModes(New(c.cols, c.rows, 0)))
}

func reenterRestores(_ testing.TB, c trial) string {
	s := fed(c.cols, c.rows, c.head)
	terminal := fed(c.cols, c.rows, c.head, string(s.Release()), "$ fg\r\n")
	shell := describeRows(terminal, everything, terminal.main.rows)
	terminal.Feed(s.Reenter())
	if problem := firstDifference(describeRows(terminal, everything, terminal.main.rows), shell); problem != "" {
		return "the main screen changed: " + problem
	}
	if s.Modes().AltScreen {
		return firstDifference(describeVisible(terminal), describeVisible(s))
	}
	return firstDifference(describeModes(terminal), describeModes(s))
}

func resizeKeepsText(t testing.TB, c trial) string {
	s := fed(c.cols, c.rows, c.head)
	s.history.limit = everything
	letters := func() string {
		var b []byte
		for r := range s.lines(everything, s.main.rows) {
			for _, c := range r.cells {
				if !c.glyph.blank() {
					b = s.rare.appendText(b, c.glyph)
				}
			}
		}
		return string(b)
	}
	before := letters()
	s.Resize(2+len(c.head)%23, 1+len(c.tail)%9)
	checkInvariants(t, s)
	// Text is lost only below a cursor that would otherwise leave the top.
	anchor := s.y
	if s.Modes().AltScreen {
		anchor = s.main.saved.y
	}
	if after := letters(); after != before && (anchor != 0 || !strings.HasPrefix(before, after)) {
		return fmt.Sprintf("the text was %q and is %q", before, after)
	}
	s.Feed([]byte(c.tail))
	s.Resize(1+len(c.tail)%3, c.rows)
	checkInvariants(t, s)
	return ""
}
