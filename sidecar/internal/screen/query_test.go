package screen

import (
	"reflect"
	"testing"
)

func TestQueries(t *testing.T) {
	for _, c := range []struct{ before, query, answer string }{
		{"", "\x1b[c", "\x1b[?62;22c"},
		{"", "\x1bZ", "\x1b[?62;22c"},
		{"", "\x1b[>0c", "\x1b[>1;10;0c"},
		{"", "\x1b[=c", "\x1bP!|00000000\x1b\\"},
		{"", "\x1b[>0q", "\x1bP>|berth\x1b\\"},
		{"", "\x1b[5n", "\x1b[0n"},
		{"\n世", "\x1b[6n", "\x1b[2;3R"},
		{"0123456789", "\x1b[6n", "\x1b[1;10R"},
		{"\x1b[2;4r\x1b[?6h\n", "\x1b[?6n", "\x1b[?2;1;1R"},
		{"", "\x1b[?996n", "\x1b[?997;1n"},
		{"\x1b]11;#fff\a", "\x1b[?996n", "\x1b[?997;2n"},
		{"\x1b[>5u", "\x1b[?u", "\x1b[?5u"},
		{"\x1b[>4;2m", "\x1b[?4m", "\x1b[>4;2m"},
		{"", "\x1b[?2026$p", "\x1b[?2026;2$y"},
		{"\x1b[?1049h", "\x1b[?1049$p", "\x1b[?1049;1$y"},
		{"", "\x1b[?7$p", "\x1b[?7;1$y"},
		{"", "\x1b[?2048$p", "\x1b[?2048;0$y"},
		{"", "\x1b[?4242$p", "\x1b[?4242;0$y"},
		{"\x1b[4h", "\x1b[4$p", "\x1b[4;1$y"},
		{"", "\x1b[14t", "\x1b[4;64;80t"},
		{"", "\x1b[16t", "\x1b[6;16;8t"},
		{"", "\x1b[18t", "\x1b[8;4;10t"},
		{"", "\x1b]4;1;?;196;?;255;?\a",
			"\x1b]4;1;rgb:cdcd/0000/0000\a\x1b]4;196;rgb:ffff/0000/0000\a\x1b]4;255;rgb:eeee/eeee/eeee\a"},
		{"", "\x1b]10;?;?\x1b\\", "\x1b]10;rgb:e5e5/e5e5/e5e5\x1b\\\x1b]11;rgb:0000/0000/0000\x1b\\"},
		{"\x1b]12;rgb:1/23/456\a", "\x1b]12;?\a", "\x1b]12;rgb:1111/2323/4564\a"},
		{"\x1b]11;#fff\a\x1b]111\a", "\x1b]11;?\a", "\x1b]11;rgb:0000/0000/0000\a"},
		{"\x1b[1;4:3m", "\x1bP$qm\x1b\\", "\x1bP1$r0;1;4:3m\x1b\\"},
		{"", "\x1bP$qr\x1b\\", "\x1bP1$r1;4r\x1b\\"},
		{"\x1b[5 q", "\x1bP$q q\x1b\\", "\x1bP1$r5 q\x1b\\"},
		{"", "\x1bP$qx\x1b\\", "\x1bP0$r\x1b\\"},
		{"", "\x1bP+q436f;4d73;ls\x1b\\", "\x1bP1+r436f=323536\x1b\\\x1bP0+r4d73\x1b\\\x1bP0+r\x1b\\"},

		{"", "\x1b]52;c;?\a", ""},
		{"", "\x1b]17;?\a", ""},
		{"", "\x1b]4;-2;?\a", ""},
		{"", "\x1b]99;i=1:p=?;\x1b\\", ""},
		{"", "\x1b]1337;ReportCellSize\a", ""},
		{"", "\x1b_Gi=1,a=q;AAAA\x1b\\", ""},
		{"", "\x1b_Ga=T,i=1;AAAA\x1b\\", ""},
		{"", "\x1b[?1;1S", ""},
		{"", "\x1b[21t", ""},
		{"", "\x1b[?15n", ""},
	} {
		events := fed(10, 4, c.before).Feed([]byte("\a" + c.query + "x"))
		if len(events) != 1 {
			t.Errorf("%q: got %d events, want 1", c.query, len(events))
		} else if e := events[0]; e.Kind != Query || e.Start != 1 || e.End != 1+len(c.query) ||
			string(e.Answer) != c.answer {
			t.Errorf("%q: got kind %d at %d-%d with %q, want %q", c.query, e.Kind, e.Start, e.End, e.Answer, c.answer)
		}
	}
}

func TestNotQueries(t *testing.T) {
	for _, input := range []string{
		"\x1b]52;c;aGk=\a", "\x1b]2;why?\a", "\x1b]4;1;red\a", "\x1b]99;;p=?\a", "\x1b[22t",
		"\x1b_Ga=T,i=1,q=2;AAAA\x1b\\", "\x1b_Ga=T;AAAA\x1b\\", "\x1b_Ga=d,i=1\x1b\\", "\x1b]11;?\x18",
	} {
		if events := fed(10, 4).Feed([]byte(input)); len(events) > 0 {
			t.Errorf("%q: got %+v", input, events)
		}
	}
}

// A terminal with echo on sends answers back as output, which must not start a loop.
func TestEchoedAnswersAskNothing(t *testing.T) {
	queries := "\x1b[c\x1b[>c\x1b[=c\x1b[>q\x1b[5n\x1b[6n\x1b[?6n\x1b[?996n" +
		"\x1b[?u\x1b[?4m\x1b[?1$p\x1b[14t\x1b[18t\x1b]11;?\a\x1bP$qm\x1b\\"
	for _, e := range fed(10, 4).Feed([]byte(queries)) {
		if events := fed(10, 4).Feed(e.Answer); len(events) > 0 && len(events[0].Answer) > 0 {
			t.Errorf("the answer %q is answered in turn", e.Answer)
		}
	}
}

func TestStatusAcrossFeeds(t *testing.T) {
	s := fed(10, 4, "ab\x1b]75", "01;state=")
	got := s.Feed([]byte("idle\x1b\\c\x1b]7501;?\a"))
	want := []Event{{Kind: Status, Start: -13, End: 6, Payload: "state=idle"},
		{Kind: Status, Start: 7, End: 16, Payload: "?"}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
