package question

import (
	"fmt"
	"strings"
	"testing"
)

func choices(labels ...string) (options []Option) {
	for _, label := range labels {
		options = append(options, Option{Label: label, Kind: Choice})
	}
	return options
}

func TestWhatAnAnswerMeans(t *testing.T) {
	permission := Question{ID: "q1", Type: Permission, Options: []Option{
		{Label: "Yes", Kind: Once}, {Label: "Yes, and don't  ask again", Kind: Always},
		{Label: "Never ask", Kind: Always, Drastic: true}, {Label: "No", Kind: Deny},
	}}
	twoOnce := Question{Options: []Option{{Label: "production", Kind: Once}, {Label: "staging", Kind: Once}}}
	drastic := Question{Options: permission.Options[2:]}
	form := Question{Type: Form, Options: choices("Allow", "red", "Red"), FreeText: true}
	several := Question{Type: Form, Options: choices("a", "b", "c, d"), Multiple: true, FreeText: true, Optional: true}
	numbers := Question{Type: Form, Options: choices("1", "4", "8", "16")}
	picks := func(picks ...string) Answer { return Answer{Picks: picks} }
	for _, test := range []struct {
		asked  Question
		answer Answer
		want   string
	}{
		{permission, Answer{Allow: true}, "{[0] false }"},
		{permission, Answer{}, "{[] true }"},
		{permission, picks("always"), "{[1] false }"},
		{permission, picks("3"), "{[2] false }"},
		{permission, picks("yes, and don't ask AGAIN"), "{[1] false }"},
		{permission, Answer{Picks: []string{"no"}, Message: " why\n"}, "{[3] true why}"},
		{permission, Answer{ID: "q1", Picks: []string{"deny"}, Message: "why"}, "{[] true why}"},
		{permission, Answer{ID: "q0", Allow: true}, "the question changed"},
		{permission, Answer{Picks: []string{"allow"}, Message: "but"}, "it takes a message only with deny"},
		{permission, Answer{Message: "yes"}, "it takes a message only with deny"},
		{permission, Answer{Picks: []string{"deny"}, Message: " "}, "the message is blank"},
		{permission, picks("1", "2"), "it takes only one option"},
		{permission, picks("0"), `it has no option "0"`},
		{permission, picks("5"), `it has no option "5"`},
		{permission, picks("skip"), `it has no option "skip"`},
		{permission, picks("Ye"), `it has no option "Ye"`},
		{twoOnce, picks("allow"),
			"berth cannot tell which option allows only this once; " +
				"answer with a number\n  1. production\n  2. staging"},
		{drastic, picks("always"), "each option that allows this from now on also allows far more"},
		{form, picks("allow"), "it asks a question, not for permission"},
		{form, picks("Allow"), "{[0] false }"},
		{form, picks("red"), `several options have the label "red"`},
		{form, Answer{Message: "blue"}, "{[] false blue}"},
		{form, Answer{Picks: []string{"1"}, Message: "blue"}, "it takes an option or a message, not both"},
		{several, picks("3,1", "a"), "{[0 2] false }"},
		{several, Answer{Picks: []string{"c, d"}, Message: "e"}, "{[2] false e}"},
		{several, picks("1,9"), `it has no option "1,9"`},
		{several, picks("skip"), "{[] false }"},
		{numbers, picks("1"), "{[0] false }"},
		{numbers, picks("8"), "{[2] false }"},
		{numbers, picks("4"), `"4" is the number of one option and the label of another; say "4." for the first`},
		{Question{Options: choices("Keep\n  2. Drop")}, picks("2"),
			`it has no option "2"; answer with a number` + "\n  1. Keep 2. Drop"},
		{numbers, picks("4."), "{[3] false }"},
	} {
		reply, err := test.asked.Resolve(test.answer)
		got := fmt.Sprintf("{%v %v %s}", reply.Picks, reply.Deny, reply.Text)
		if err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, test.want) {
			t.Errorf("%+v at %q: got %q, want %q", test.answer, test.asked.Labels(), got, test.want)
		}
	}
}

func TestASeriesAsksOneQuestionAtATime(t *testing.T) {
	series := Series{Questions: []Question{{Text: "Which?"}, {Text: "Which?"}}}
	first := series.Current()
	if series.Take(Reply{Text: "a"}) || len(first.Later) != 1 || first.Heading() != "(1 of 2) Which?" {
		t.Errorf("the first of two: %+v", first)
	}
	if second := series.Current(); second.Same(first) || len(second.Later) != 0 || !series.Take(Reply{Text: "b"}) {
		t.Errorf("the second of two: %+v", second)
	}
}

func TestAShortenedQuestionSaysSo(t *testing.T) {
	got := Question{Text: "ok", Diff: "aéé"}.Shortened(4)
	if got.Diff != "aé…" || got.Text != "ok" || !got.Truncated {
		t.Errorf("got %+v", got)
	}
}
