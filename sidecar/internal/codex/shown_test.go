package codex

import (
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
)

// A conversationPane keeps what it is told of the conversation.
type conversationPane struct {
	agent.Pane
	conversation launchspec.Conversation
}

func (*conversationPane) Claim(string) error { return nil }

func (p *conversationPane) UpdateConversation(change func(*launchspec.Conversation)) {
	change(&p.conversation)
}

func TestASideConversationWithoutATranscriptIsNoNewOne(t *testing.T) {
	pane := &conversationPane{conversation: recorded(t, original)}
	const start = "01a2d580-0829-7942-8c7d-4acb7"
	driver := &tui{conversation: original, seen: map[string]bool{}, shown: start, titled: start}
	driver.Pane, driver.Conversation = pane, pane.conversation
	driver.followShown()
	if pane.conversation.ID != "" {
		t.Fatalf("after a new title, the conversation is %+v", pane.conversation)
	}
	side := strings.Replace(boxScreen, "? for shortcuts", " Side from main thread", 1)
	if !readPlace(draw(side)).side || readPlace(draw("  Side from main thread\n"+boxScreen)).side {
		t.Error("the mark of a side conversation is misread")
	}
	driver.turn = &turn{}
	driver.classify(hooks.Event{Name: "UserPromptSubmit", Conversation: start + "d361d49"})
	if c := pane.conversation; c.ID != original || !c.Saved || c.Transcript == "" {
		t.Errorf("in a side conversation, the pane's is %+v", c)
	}
}
