package ui

import (
	"slices"
	"testing"
	"time"
)

func TestWrappingLosesNothing(t *testing.T) {
	const text = "rm -rf 日本語のフォルダ && echo a_very_long_word_without_any_space  end"
	for width := 2; width < 30; width++ {
		rows := Plain.Of(text).Wrap(width)
		if got := Render([]Line{Join(rows...)}); got != text ||
			slices.ContainsFunc(rows, func(l Line) bool { return l.Width() > width }) {
			t.Fatalf("at %d:\n%s", width, Render(rows))
		}
	}
}

func plain(l Line) (text string) {
	for _, s := range l {
		text += s.Text
	}
	return text
}

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		"a\tb\nc":                 "a b c",
		"\x1b[2J\u009b\u202e":     "�[2J��",
		"日本 e\u0301":              "日本 e\u0301",
		"\u0301a":                 "a",
		"🇯🇵":                      "JP",
		"👨\u200d👩\u200d👧 ⚙\ufe0f": "👨 ⚙ ",
	} {
		if got := Clean(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestALineIsFittedToAWidth(t *testing.T) {
	line := Join(Bold.Of("a日"), Plain.Of("本b"))
	for _, test := range []struct {
		width           int
		clip, fit, tail string
	}{
		{0, "", "", ""},
		{2, "a ", "a…", "…b"},
		{3, "a日", "a… ", "…b "},
		{4, "a日 ", "a日…", "…本b"},
		{6, "a日本b", "a日本b", "a日本b"},
		{7, "a日本b ", "a日本b ", "a日本b "},
	} {
		clip, fit, tail := plain(line.Clip(test.width)), plain(line.Fit(test.width)), plain(line.Tail(test.width))
		if clip != test.clip || fit != test.fit || tail != test.tail {
			t.Errorf("%+v: got %q, %q and %q", test, clip, fit, tail)
		}
	}
}

func TestRenderResetsEachStyle(t *testing.T) {
	line := Join(Bold.Of("a"), Plain.Of("b"))
	if got := Render([]Line{line.Over("7"), line}); got != "\x1b[1;7ma\x1b[m\x1b[7mb\x1b[m\n\x1b[1ma\x1b[mb" {
		t.Errorf("got %q", got)
	}
}

func TestTheLastHintIsAlwaysDrawn(t *testing.T) {
	hints := []string{"enter open", "r go", "q quit"}
	for width, want := range map[int]string{26: "  enter open  r go  q quit", 14: "  r go  q quit", 1: "  q quit"} {
		if got := plain(AnyBackground.Hints(hints, width)); got != want {
			t.Errorf("at %d: got %q, want %q", width, got, want)
		}
	}
}

func TestAge(t *testing.T) {
	for age, want := range map[time.Duration]string{
		-time.Hour: "0s", time.Minute - 1: "59s", time.Hour - 1: "59m", 47 * time.Hour: "47h", 48 * time.Hour: "2d",
	} {
		if got := Age(age); got != want {
			t.Errorf("%v is %s, want %s", age, got, want)
		}
	}
}
