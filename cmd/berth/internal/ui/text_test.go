package ui

import (
	"slices"
	"testing"
)

func TestWrappingLosesNothing(t *testing.T) {
	const text = "rm -rf 日本語のフォルダ && echo a_very_long_word_without_any_space  end"
	for width := 2; width < 30; width++ {
		rows := Plain.Of(text).Wrap(width)
		if got := Render([]Line{Join(rows...)}); got != text || slices.ContainsFunc(rows, func(l Line) bool { return l.Width() > width }) {
			t.Fatalf("at %d:\n%s", width, Render(rows))
		}
	}
}
