package markdown

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

var colours = Theme{Accent: "36", Muted: "2"}

func plainText(lines []Line) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func streamed(text string, size, width int) (lines []Line) {
	s := Stream{Theme: colours}
	for ; text != ""; text = text[min(size, len(text)):] {
		lines = append(lines, s.Write(text[:min(size, len(text))], width)...)
	}
	return append(lines, s.Rest(width)...)
}

func TestLayout(t *testing.T) {
	for _, test := range []struct{ name, text, want string }{
		{"heading", "# Plan\n\n\n\nDo **this** and `that`.\r\nThen *rest\nwell*.",
			"Plan\n\nDo this and that.\nThen rest\nwell."},
		{"list", "* one that is too long for a single line\n  * two\n\n    more\n* three",
			"- one that is too long for a\n  single line\n  - two\n\n    more\n- three"},
		{"numbers", "9. a\n10. b\n\n    c\n\n3. d\n4.", "9. a\n10. b\n\n    c\n\n3. d\n4."},
		{"quote", "> a\n>\n> - b\n>   c\n\nd", "│ a\n│\n│ - b\n│   c\n\nd"},
		{"code", "```go\nif *a* {\n\n\t# b\n}\n```\nc", "go\n  if *a* {\n\n      # b\n  }\nc"},
		{"code in a list", "1. a\n   ```\n   b\n    c\n   d\n   ```\n2. e", "1. a\n     b\n      c\n     d\n2. e"},
		{"indented fence", "  ```\n  a\n  b\n  c\n  ```", "  a\n  b\n  c"},
		{"rule", "a\n---\nb", "a\n" + strings.Repeat("─", 30) + "\nb"},
		{"links", "[a](http://b \"c\") ![d](e)\n[f.go](f.go)", "a (http://b c) d (e)\nf.go"},
		{"table", "a:\n| n | name |\n|--:|---|\n| 100 | a name that has to wrap in its cell |\n| 2 | `x` | y |",
			"a:\n  n  name\n───  " + strings.Repeat("─", 25) +
				"\n100  a name that has to wrap\n     in its cell\n  2  x | y"},
		{"wide table", "a|b|c\n-|-|-\nfirst value|second value|third value\n1|2|3",
			"a: first value\nb: second value\nc: third value\n\na: 1\nb: 2\nc: 3"},
		{"control characters", "\x1b[2J&#27;[2J&#x202e;`\a`[a](&#27;)\n```\x1b\n\x9b",
			"␛[2J␛[2J�␇a (␛)\n␛\n  �"},
	} {
		for _, size := range []int{1, 7, len(test.text)} {
			if got := plainText(streamed(test.text, size, 30)); got != test.want {
				t.Errorf("%s, in pieces of %d bytes:\n%s\nwant\n%s", test.name, size, got, test.want)
			}
		}
	}
}

func TestCodeInProseIsKept(t *testing.T) {
	for _, text := range []string{
		"Vec<T> and <b>x</b>", "<div>\n<!-- a -->", "a_b_c __init__.py", "2*3*4", "src/**/*.go lib/**/*.go",
		"calls[i](x)", "[1]: http://a", "~/a:~/b", "- [x] done", "make \\\nall",
	} {
		if got := plainText(Render(text, 80, colours)); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestStylesOrMarks(t *testing.T) {
	const text = "## A\n**b *c*** `d`"
	var spans []Span
	for _, line := range Render(text, 80, colours) {
		spans = append(spans, line...)
	}
	const want = `[{"1;36" "A"} {"1" "b "} {"1;3" "c"} {"" " "} {"36" "d"}]`
	if got := fmt.Sprintf("%q", spans); got != want {
		t.Errorf("the spans are %s, want %s", got, want)
	}
	if got := plainText(Render(text, 80, Theme{})); got != text {
		t.Errorf("without styles the text is %q", got)
	}
}

func TestNoLetterIsLostAndEveryLineFits(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"a", "word", "日本", " ", "  ", "\t", "\n", "\n", "\n\n", "- ", "1. ",
		"> ", "# ", "```", "`", "*", "**", "_", "[", "](", ")", "!", "\\", "|", "\n-|-\n", "---", "<", "\x1b", "\""})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 60).Draw(t, "text"), "")
		width := rapid.IntRange(4, 40).Draw(t, "width")
		lines := streamed(text, rapid.IntRange(1, 100).Draw(t, "size"), width)
		for _, line := range lines {
			if line.width() > width || strings.ContainsFunc(line.String(), unicode.IsControl) {
				t.Fatalf("the line %q is too wide or has a control character", line)
			}
		}
		for _, letter := range []string{"a", "w", "本"} {
			// A link to its own words shows them once.
			if strings.Count(plainText(lines), letter) < strings.Count(text, letter) && !strings.Contains(text, "](") {
				t.Fatalf("%q lost %s in\n%s", text, letter, plainText(lines))
			}
		}
	})
}

var hugeTexts = map[string]struct{ start, repeated string }{
	"paragraphs": {"", "Some **bold** é and `code` in a sentence.\n\n"},
	"lines":      {"", "é\n"},
	"words":      {"> - ", "é word "},
	"word":       {"", "é"},
	"list":       {"- a\n", "  - é\n"},
	"code":       {"```\n", "# é\n"},
	"table":      {"a|b\n-|-\n", "é|c\n"},
	"quotes":     {"", strings.Repeat(">", 500) + "é"},
	"brackets":   {"", "[*é"},
}

func TestAHugeTextIsNotHeld(t *testing.T) {
	for name, huge := range hugeTexts {
		count := 5 * longestBlock / len(huge.repeated)
		s := Stream{Theme: colours}
		lines := s.Write(huge.start+strings.Repeat(huge.repeated, count), 80)
		got := strings.Count(plainText(append(lines, s.Rest(80)...)), "é")
		if got != count || s.Held() > longestBlock {
			t.Errorf("%s: %d of %d letters are shown, and %d bytes held", name, got, count, s.Held())
		}
	}
}

// A fault here would end a pane. The filler puts the text on the edge between two pieces of a long block.
func FuzzStream(f *testing.F) {
	f.Add("> 1.\t```go\n>\t", "a ", "\n- [b](c) *d*\\\ne|f\n-|-\n`\\|`|g|h\n", uint8(3))
	f.Add("# a\n\n    b\n\t- c\n", "", "&#27;\xff", uint8(0))
	f.Fuzz(func(t *testing.T, start, filler, end string, size uint8) {
		s := Stream{Theme: colours}
		lines := s.Write(start+strings.Repeat(filler, longestBlock/max(len(filler), 1)), 20)
		for piece := range slices.Chunk([]byte(end), int(size)+1) {
			lines = append(lines, s.Write(string(piece), 20)...)
		}
		for _, line := range append(lines, s.Rest(20)...) {
			if strings.ContainsFunc(line.String(), unicode.IsControl) {
				t.Fatalf("the line %q has a control character", line)
			}
		}
	})
}

func BenchmarkHugeText(b *testing.B) {
	for name, huge := range hugeTexts {
		for _, size := range []int{1 << 18, 1 << 20} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				text := huge.start + strings.Repeat(huge.repeated, size/len(huge.repeated))
				b.SetBytes(int64(size))
				for b.Loop() {
					Render(text, 80, colours)
				}
			})
		}
	}
}
