package agent

import (
	"testing"

	"github.com/berth/berth/launchspec"
)

func TestANoticeIsNoPartOfThePersonsPrompt(t *testing.T) {
	notice := Notice{Model: "It is away."}.Tagged()
	for saved, want := range map[string]string{
		"fix it" + notice:          "fix it",
		"fix it\n\n" + notice:      "fix it",
		"what is " + notice + " ?": "what is " + notice + " ?",
		notice:                     notice,
	} {
		read := WithoutNotices(func(launchspec.Conversation) (Transcript, error) {
			return Transcript{Turns: []Turn{{Prompt: saved}}}, nil
		})
		if got, _ := read(launchspec.Conversation{}); got.Turns[0].Prompt != want {
			t.Errorf("%q is read as %q", saved, got.Turns[0].Prompt)
		}
	}
}
