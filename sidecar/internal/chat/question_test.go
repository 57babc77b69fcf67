package chat

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/sidecar/question"
)

var permission = question.Question{Type: question.Permission, Text: "p", Options: []question.Option{
	{Label: "Yes", Kind: question.Once}, {Label: "Always", Kind: question.Always}, {Label: "No", Kind: question.Deny},
}}

func form(labels ...string) question.Question {
	q := question.Question{Type: question.Form, Text: "f"}
	for _, label := range labels {
		q.Options = append(q.Options, question.Option{Label: label, Kind: question.Choice})
	}
	return q
}

// types sends one key at a time, without a pause but at each "|".
func (d *desk) types(keys string) {
	for _, k := range keys {
		if k == '|' {
			time.Sleep(answerPause)
		} else {
			d.keys(string(k))
		}
	}
}

func TestAllOfAQuestionIsShown(t *testing.T) {
	d := newDesk(t, 30, 30)
	q := form("Red", "Blue")
	q.Text, q.Part, q.Parts, q.Truncated, q.FreeText = "run: a\nb", 1, 2, true, true
	q.Command, q.Detail, q.Plan = "a\nb", "why", "# Plan\n1. **go**\x1b"
	q.Diff = "@@ -1 +1 @@\n-old\n+a new line that has to wrap -here\n same\n"
	q.Options[0].Description = "the colour of a ripe tomato"
	d.Ask(q)
	d.shows("? run (1 of 2)", "  $ a", "    b", "  why",
		"  @@ -1 +1 @@", "  -old", "  +a new line that has to", "   wrap -here", "   same", "",
		"  Plan", "  1. go␛", "! This is only a part of it.", "",
		"  1. Red", "     the colour of a ripe", "     tomato", "  2. Blue", "",
		"Answer: a number, your own", `answer or "deny", then Enter`, "»")
	if shown := d.screen.ANSI(0); !strings.Contains(shown, string(removed)+"m  -old") {
		t.Errorf("the removed line is not red in %q", shown)
	}
}

func TestAnswers(t *testing.T) {
	free, several, optional := form("a", "10"), form("a", "b", "c"), form("Yes", "No")
	free.FreeText, several.Multiple, several.FreeText, optional.Optional = true, true, true, true
	lasting := question.Question{Text: "p", Options: []question.Option{{Label: "Yes", Kind: question.Always}}}
	for _, test := range []struct {
		name               string
		asked              question.Question
		draft, keys        string
		want, wantInPrompt string
	}{
		{"a number", permission, "", "|2", "answer p true [1]", ""},
		{"a number with Enter", permission, "", "3\r", "answer p false [2]", ""},
		{"no such number", permission, "", "|4", "", "4"},
		{"a digit of the draft allows nothing for good", permission, "add ", "|2", "", "add 2"},
		{"but after Tab it does", permission, "add ", "|\t2\r", "answer p true [1]", "add "},
		{"a reason", permission, "draft", "|\talways\r", "answer p false [] always", "draft"},
		{"Tab goes back", permission, "dra", "|\t\tft", "", "draft"},
		{"a Tab of the draft", permission, "a", "\tb", "", "a\tb"},
		{"an unsent reason is kept", permission, "draft", "|\twait", "", "draft\nwait"},
		{"own words", free, "", "|no, 2\r", "answer f true [] no, 2", ""},
		{"own word", free, "", "|n\r", "answer f true [] n", ""},
		{"own number", free, "", "|42\r", "answer f true [] 42", ""},
		{"a pick in place of words", free, "", "|2\r", "answer f true [1]", ""},
		{"a label", free, "", "|10\r", "answer f true [1]", ""},
		{"declined", free, "", "|deny: ask later\r", "answer f false [] ask later", ""},
		{"a prompt that was begun too soon", free, "", "go| on\r", "submit go on", "go on"},
		{"a prompt that was begun before", free, "go", "| on\r", "submit go on", "go on"},
		{"own words beside a draft", free, "draft", "|\tmine\r", "answer f true [] mine", "draft"},
		{"several", several, "", "|3 1\r", "answer f true [0 2]", ""},
		{"a wrong list can be mended", several, "", "|1,4\r\x7f2\r", "answer f true [0 1]", ""},
		{"no is an option", optional, "", "|n", "answer f true [1]", ""},
		{"n does not drop a form", form("a", "b"), "", "|n", "", "n"},
		{"but deny does", form("a", "b"), "", "|\tdeny\r", "answer f false []", ""},
		{"y allows nothing for good", lasting, "", "|y", "", "y"},
		{"the rest of yes is no prompt", permission, "", "|yes\r", "answer p true [0]", ""},
		{"a yes for the question before", permission, "yes", "\r", "", "yes"},
		{"counts once this one has been seen", permission, "yes", "\r|\r", "answer p true [0]", ""},
		{"skip", optional, "", "|s", "answer f true []", ""},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				d := newDesk(t, 40, 20)
				d.types(test.draft)
				d.Ask(test.asked)
				d.types(test.keys)
				d.Withdraw()
				if got := strings.Join(d.actions, "; "); got != test.want || d.Draft() != test.wantInPrompt {
					t.Errorf("got %q with the draft %q, want %q with %q", got, d.Draft(), test.want, test.wantInPrompt)
				}
			})
		})
	}
}

func TestAFieldTakesTheKeysAfterAnAnswerWithEnter(t *testing.T) {
	for _, rest := range []string{"\r", "es\r"} {
		synctest.Test(t, func(t *testing.T) {
			d, name := newDesk(t, 40, 20), form()
			d.Ask(form("Yes", "No"))
			d.types("|y")
			name.Text, name.FreeText, name.Part = "name", true, 2
			d.Ask(name)
			d.types(rest + "|Ann\r")
			d.asked("answer f true [0]", "answer name true [] Ann")
		})
	}
}

func TestAHalfTypedAnswerNeverGoesToTheNextQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, q := newDesk(t, 40, 20), form()
		q.FreeText, q.Part = true, 1
		d.types("draft")
		d.Ask(q)
		d.types("|\tone\r")
		q.Text, q.Part = "second", 2
		d.Ask(q)
		d.types("two\r")
		q.Text, q.Part = "third", 3
		d.Ask(q)
		d.types("thr")
		q.Text, q.Part = "fourth", 4 // Someone else has answered.
		d.Ask(q)
		d.types("ee\r")
		d.asked("answer f true [] one", "answer second true [] two", "submit draft\nthree")
	})
}
