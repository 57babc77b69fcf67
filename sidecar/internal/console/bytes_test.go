package console

import (
	"slices"
	"testing"

	"github.com/berth/berth/sidecar/internal/screen"
)

func TestTypedTellsKeysFromReports(t *testing.T) {
	for want, inputs := range map[bool][]string{
		true: {
			"a", "\r", "\x1b", "\x1b[", "\x1b[1;", "\x1b[A", "\x1bOP", "\x1b[99;5u", "\x1b[200~",
			"\x1b[<0;3;4M", "\x1b[<64;3;4M", "\x1b[Ia", "\x1b]11;rgb:0/0/0\aa", "\x1bP>|term\x1b\\a",
		},
		false: {
			"", "\x1b[I", "\x1b[O", "\x1b[12;40R", "\x1b[0n", "\x1b[?62;22c", "\x1b[>1;2c",
			"\x1b[?1u", "\x1b[?2026;2$y",
			"\x1b[8;40;120t", "\x1b[<35;3;4M", "\x1b]11;rgb:0/0/0\a", "\x1b]11;rgb:0", "\x1b_Gi=1;OK\x1b\\\x1b[I",
		},
	} {
		for _, input := range inputs {
			if typed([]byte(input)) != want {
				t.Errorf("%q counts as typed: %t", input, !want)
			}
		}
	}
}

func TestWithoutQueries(t *testing.T) {
	asks := func(event screen.Event) bool { return event.Kind == screen.Query || isStatusQuery(event) }
	const report = "\x1b]7501;state=idle\x1b\\"
	for _, test := range []struct {
		name        string
		reads, want []string
	}{
		{"no query", []string{"a\x1b[1mb"}, []string{"a\x1b[1mb"}},
		{"several", []string{"\x1b[ca\x1b[6n\x1b]11;?\ab"}, []string{"ab"}},
		{"a status query, not a report", []string{"\x1b]7501;?\x1b\\" + report}, []string{report}},
		{"one that has begun is cancelled", []string{"a\x1b[6", "nb"}, []string{"a\x1b[6", "\x18b"}},
	} {
		s := screen.New(80, 24, 0)
		var got []string
		for _, read := range test.reads {
			got = append(got, string(without([]byte(read), s.Feed([]byte(read)), asks)))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}

func TestLineLengths(t *testing.T) {
	for _, test := range []struct {
		line          int
		input         string
		longest, last int
	}{
		{3, "", 3, 3},
		{3, "ab", 5, 5},
		{3, "ab\rc", 5, 1},
		{0, "a\nbcd\r\nef", 3, 2},
		{0, "ab\x03ab\x04ab\x15", 2, 0},
		{0, "é\xff", 3, 3},
	} {
		if longest, last := lineLengths(test.line, []byte(test.input)); longest != test.longest || last != test.last {
			t.Errorf("%q after %d bytes: got %d and %d, want %d and %d",
				test.input, test.line, longest, last, test.longest, test.last)
		}
	}
}
