package described

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
)

func TestOnlyAnEmptyBoxOfKiloOrPiTakesAPrompt(t *testing.T) {
	const label, line = "  ┃  Code  · model\n  ╹▀▀▀▀", "────────────\n"
	sidebar := strings.Repeat(" ", 40) + "▼ Models (1)"
	for _, c := range []struct {
		agent, text string
		empty       bool
	}{
		{"kilo", "\n  ┃\n  ┃  Ask anything... \"Fix\"\n  ┃\n" + label, true},
		{"kilo", sidebar + "\n  ┃\n  ┃" + sidebar + "\n  ┃\n" + label, true},
		{"kilo", "\n  ┃\n  ┃  draft\n  ┃\n" + label, false},
		{"kilo", "\n  ┃\n  ┃  draft\n  ┃\n  ┃\n  ┃\n" + label, false},
		{"kilo", "\n  ┃\n  ┃\n  ┃\n  ┃  Shell\n  ╹▀▀▀▀", false},
		{"pi", line + "\n" + line + "/work", true},
		{"pi", line + "draft\n" + line + "/work", false},
	} {
		s := screen.New(80, 24, 0)
		s.Feed([]byte(strings.ReplaceAll(c.text, "\n", "\r\n")))
		if got := newScreenRules(shippedDescription(t, c.agent)).box(s); (got == draft.Empty) != c.empty {
			t.Errorf("the box of %s is %v in:\n%s", c.agent, got, c.text)
		}
	}
}

func TestWithOnlyHooksAnAgentIsNotIdleBeforeItSaysThatItHasStarted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newHookBooth(t, "kilo", launchspec.Conversation{ForkOf: "original"})
		b.expect("", hook("PreToolUse", `"tool_name": "bash"`), hook("PostToolUse", `"tool_name": "bash"`))
		b.expect("idle", hook("SessionStart", ""))
	})
}
