package notify

import (
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/testworld"
)

var cart = records.Record{Pane: "p1", Name: "cart", Dir: "/shop"}

func TestAMessageHasTheQuestionAndHowToAnswerIt(t *testing.T) {
	m := messageOf(cart, api.EventBlocked, &question.Question{
		ID: "q1", Text: "Run it?", Command: "make\n\x1b[2Jtest",
		Options: []question.Option{{Label: "Yes", Kind: question.Once}, {Label: "No", Kind: question.Deny}},
	})
	testworld.Equal(t, "the line", m.line(),
		"berth: p1 (cart in shop) needs you: Run it? make ?[2Jtest [1. Yes  2. No]")
	testworld.Equal(t, "the text", m.text,
		"Run it?\n\nmake\n?[2Jtest\n\n1. Yes\n2. No\n\nberth answer p1 --id q1 N | allow | deny")
}

func TestALongQuestionFitsAPushServiceAndSaysThatThereIsMore(t *testing.T) {
	long := strings.Repeat("é\t", 1<<16)
	options := slices.Repeat([]question.Option{{Label: long}}, 50)
	m := messageOf(cart, api.EventBlocked, &question.Question{Text: long, Plan: "#" + long, Options: options})
	if size := len(m.title + m.text); size >= 4000 || !strings.Contains(m.text, "not all of it: berth question p1") {
		t.Errorf("%d bytes: %s", size, m.text)
	}
}

func TestAMessageSaysHowATurnEnded(t *testing.T) {
	done, interrupted, failed := cart, cart, cart
	done.Status.LastAnswer = "All green.\n\nTwo files changed."
	interrupted.Status.Outcome = sidecar.Interrupted
	failed.Status.Failure = &sidecar.Failure{Kind: "auth", Message: "Sign in again"}
	testworld.Equal(t, "the lines", []string{
		messageOf(done, api.EventFinished, nil).line(), messageOf(interrupted, api.EventFinished, nil).line(),
		messageOf(failed, api.EventFailed, nil).line(),
	}, []string{
		"berth: p1 (cart in shop) has finished: All green. Two files changed.",
		"berth: p1 (cart in shop) was interrupted", "berth: p1 (cart in shop) has failed (auth): Sign in again",
	})
}

func TestAMessageHasAllThatTheAnswerDependsOnOrSaysThatItHasNot(t *testing.T) {
	q := question.Question{ID: "q1;x", Text: "Run it?", Command: "make", Detail: "Outside the sandbox",
		Options: []question.Option{{Label: "Always", Kind: question.Always, Description: "Every command"}}}
	testworld.Equal(t, "the text", messageOf(cart, api.EventBlocked, &q).text, "Run it?\n\nmake\n\n"+
		"Outside the sandbox\n\n1. Always · Every command\n\nberth answer p1 --id 'q1;x' N | always | deny")
	q.Options[0].Label = strings.Repeat("a rule, ", 100)
	testworld.Equal(t, "it says that there is more",
		strings.Contains(messageOf(cart, api.EventBlocked, &q).text, "not all of it"), true)
}
