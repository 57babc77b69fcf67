package top

import (
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/question"
)

var (
	permission = question.Question{ID: "q1", Type: question.Permission, Text: "Run it?", Command: "make migrate",
		Options: []question.Option{
			{Label: "Yes", Kind: question.Once}, {Label: "Yes, for all of make", Kind: question.Always},
			{Label: "Yes, and ask no more", Kind: question.Always, Drastic: true}, {Label: "No", Kind: question.Deny},
		}}
	form = question.Question{ID: "q2", Type: question.Form, Text: "Which sizes?", Part: 1, Parts: 2,
		Multiple: true, FreeText: true, Optional: true,
		Options: []question.Option{{Label: "Small"}, {Label: "Medium"}, {Label: "Large"}}}
)

func long(q question.Question) question.Question {
	q.Command += strings.Repeat("\necho 日本語", 40) + "\nrm -r data"
	return q
}

// answeringOn returns a dashboard of a phone's size, on which the person has opened and read a question.
func answeringOn(t *testing.T, q question.Question) *harness {
	d := newHarness(t, 40, 20, agent(1, sidecar.Blocked, time.Minute))
	d.asks(q)
	d.keys("a")
	d.read()
	return d
}

func TestEachKeyAnswersTheQuestionByItsID(t *testing.T) {
	for key, pick := range map[rune]string{'y': "allow", 'A': "always", 'n': "deny", '2': "2.", '4': "4."} {
		d := answeringOn(t, permission)
		d.shows("$ make migrate", "2. Yes, for all of make (always)",
			"y allow once", "1-4 pick", "A always", "n deny", "m deny, say why", "esc cancel")
		d.send(key, "p1/answer", `"id":"q1","picks":["`+pick+`"]`)
		d.shows("p1 claude.")
	}
	d := answeringOn(t, permission)
	d.keys("muse staging")
	d.send(tea.KeyEnter, `"id":"q1","picks":["deny"],"message":"use staging"`)
}

func TestAKeyAgreesOnlyToWhatWasRead(t *testing.T) {
	d, next := answeringOn(t, permission), permission
	next.ID = "q2"
	d.asks(next)
	d.read()
	d.ignores("y1Af")
	d.shows("Called off")

	d.key(tea.KeyEscape)
	d.ignores("ay")
	d.read()
	d.send('y', `"id":"q2"`)
}

func TestAQuestionBehindTheScreenWasNotRead(t *testing.T) {
	d := newHarness(t, 80, 24, agent(1, sidecar.Blocked, time.Minute))
	d.asks(permission)
	d.keys("v")
	d.read()
	d.ignores("11")
	d.read()
	d.send('1', `"picks":["1."]`)
}

func TestApprovingWhatWasNotSeenTakesASecondKey(t *testing.T) {
	truncated := permission
	truncated.Truncated = true
	for warning, test := range map[string]struct {
		question.Question
		key rune
	}{"not seen all": {long(permission), 'y'}, "only part": {truncated, '1'}, "far beyond": {permission, '3'}} {
		d := answeringOn(t, test.Question)
		d.ignores(string(test.key))
		d.shows(warning)
		d.ignores(string(test.key))
		d.read()
		d.send(test.key, `"id":"q1"`)
	}
	d := answeringOn(t, long(permission))
	d.shows("more lines", "4. No")
	d.keys("G")
	d.shows("rm -r data")
	d.send('y')
	answeringOn(t, long(permission)).send('n')
}

func TestAFormGoesOnToItsNextPart(t *testing.T) {
	d := answeringOn(t, form)
	d.ignores("y3212tHuge")
	d.shows("(1 of 2) Which sizes?", "1. [x] Small", "2. [ ] Medium", "3. [x] Large")
	d.send(tea.KeyEnter, `"id":"q2","picks":["3.","1."],"message":"Huge"`)

	d.ignores("f")
	second := question.Question{ID: "q3", Part: 2, Parts: 2, Optional: true, Options: make([]question.Option, 12)}
	d.asks(second)
	d.ignores("s")
	d.read()
	d.ignores("12")
	d.refusal = "not now"
	d.send(tea.KeyEnter, `"id":"q3","picks":["12."]`)
	d.refusal = ""
	d.send('s', `"id":"q3","picks":["skip"]`)
	d.shows("Answered p1 claude.")
}

func TestATypedAnswerIsNeverLost(t *testing.T) {
	d, next := answeringOn(t, permission), permission
	d.keys("mnot there")
	d.refusal = "no link"
	d.send(tea.KeyEnter)
	d.shows("your text is kept")

	d.keys("m")
	next.ID = "q2"
	d.asks(next)
	d.keys(", here")
	d.key(tea.KeyEnter)
	d.ignores("")
	d.shows("the question changed")

	d.receive(agent(1, sidecar.Idle, 0))
	d.keys("qp")
	d.shows("› not there, here")
}
