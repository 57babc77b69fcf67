package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar"
)

func TestParseTurns(t *testing.T) {
	for text, want := range map[string]string{
		"3": "3 0", "2..4": "2 4", "2..2": "2 2", "2..": "2 -1", "..3": "1 3",
		"0": "numbered from 1", "1..-1": "numbered from 1", "4..2": "write 2..4", "1...3": "whole number",
		"last": "whole number",
	} {
		if got := fmt.Sprint(parseTurns(text)); !strings.Contains(got, want) {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestAStatFitsItsWidthAndKeepsNamesAsText(t *testing.T) {
	got := string(formatStat([]sidecar.FileStat{
		{Path: "a/long/way/down/to/the/cart.js", Added: 300, Removed: 100},
		{Path: "new\x1b[2J", From: "old", Removed: 1},
		{Path: "logo.png", Binary: true},
	}, 44, false))
	const want = ` …own/to/the/cart.js | +300 -100 +++++++--
 old => new�[2J      | +0 -1     -
 logo.png            | binary
 3 files changed, +300 -101
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
