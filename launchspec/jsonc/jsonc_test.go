package jsonc

import (
	"strings"
	"testing"
)

func TestUnmarshal(t *testing.T) {
	for text, want := range map[string]string{
		`{"a": "//x"}`:                       "//x",
		"\uFEFF" + `{"a": "b"}`:              "b",
		`{/* " */ "a": "/*b*/",} // the end`: "/*b*/",
	} {
		var got struct{ A string }
		given := []byte(text)
		if err := Unmarshal(given, &got); err != nil || got.A != want || string(given) != text {
			t.Errorf("%s gives %q, %v, and has become %s", text, got.A, err, given)
		}
	}
}

func TestWhatDoesNotParseIsRefused(t *testing.T) {
	for _, text := range []string{"", `{"a":`, `{a: 1}`, strings.Repeat(`["]",`, 10_000_000)} {
		if err := Unmarshal([]byte(text), new(any)); err == nil {
			t.Errorf("%.20q was accepted", text)
		}
	}
}
