package jsonl

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestAHugeMessageKeepsItsShapeAndWhatFollows(t *testing.T) {
	many := func(piece string) string { return strings.Repeat(piece, LongestMessage/len(piece)+1) }
	for name, huge := range map[string]string{
		"a string":     `"` + many(`é\"\u00e9\\]}`) + `"`,
		"an array":     `[` + many(`{"a":["]",1]},`) + `2]`,
		"an object":    `{` + many(`"key":"value",`) + `"last":1}`,
		"nested":       many("[") + many("]"),
		"white space":  many(" ") + "1",
		"long strings": `[` + many(`"`+strings.Repeat("x", 1<<20)+`",`) + `1]`,
	} {
		line := `{"params":{"call":{"input":` + huge + `,"id":"c1"},"options":["yes","no"]},"id":7}`
		all := slices.Collect(Messages(strings.NewReader(line + "\n{}\n")))
		var got struct {
			ID     int
			Params struct {
				Call    struct{ ID string }
				Options []string
			}
		}
		m := all[0]
		err := json.Unmarshal(m.Raw, &got)
		if err != nil || got.ID != 7 || got.Params.Call.ID != "c1" || len(got.Params.Options) != 2 {
			t.Errorf("%s: read %+v, %v", name, got, err)
		}
		if !m.Shortened || len(m.Raw) > LongestMessage || !utf8.Valid(m.Raw) {
			t.Errorf("%s: %d bytes are left, and Shortened is %v", name, len(m.Raw), m.Shortened)
		}
		if strings.Contains(name, "string") && !strings.Contains(string(m.Raw), Omission+`"`) {
			t.Errorf("%s: nothing marks what was left out", name)
		}
		if len(all) != 2 || string(all[1].Raw) != "{}\n" || all[1].Shortened {
			t.Errorf("%s: the next message is lost", name)
		}
	}
}

func TestALineIsWholeUpToTheLimitAndNeverPastIt(t *testing.T) {
	for size, want := range map[int]bool{LongestMessage - 1: false, 2 * LongestMessage: true} {
		for m := range Messages(strings.NewReader(strings.Repeat("x", size) + "\n")) {
			if m.Shortened != want || len(m.Raw) != LongestMessage {
				t.Errorf("a line of %d bytes has become one of %d", size, len(m.Raw))
			}
		}
	}
}
