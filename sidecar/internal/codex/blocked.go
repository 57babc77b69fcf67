package codex

import (
	"cmp"
	"context"
	"fmt"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
)

// unreadQuestion stands for a dialog that could not be read.
const unreadQuestion = "Codex waits for an answer"

// summary returns a question in a line.
func summary(q question.Question) agent.Blocked {
	text := q.Text
	if q.Type == question.Permission {
		text += " " + q.Detail
	}
	if q.Command != "" {
		text += " $ " + q.Command
	}
	return agent.Blocked{Text: cmp.Or(fmt.Sprintf("%.1000s", flatten(text)), unreadQuestion), Choice: !q.CanAllow()}
}

// followDialog reports what the screen asks, until the next report.
func (t *tui) followDialog(current context.Context) {
	var shown dialog
	changed := func(s *screen.Screen) bool {
		d := readDialog(s)
		found := d.title != "" && fmt.Sprint(d) != fmt.Sprint(shown)
		if found {
			shown = d
		}
		return found
	}
	agent.Sees(current, t.Terminal, typist.BoxTimeout, changed)
	var last agent.Blocked
	for current.Err() == nil {
		now := summary(t.questionOf(shown))
		t.mu.Lock()
		if current.Err() == nil && (squeeze(now.Text) != squeeze(last.Text) || now.Choice != last.Choice) {
			t.Pane.Block(now)
			last = now
		}
		t.mu.Unlock()
		_ = t.Terminal.Await(current, changed)
	}
}

// noteOffer reports the dialogs that follow a turn, while Codex itself says that it is idle.
func (t *tui) noteOffer() {
	d := agent.Look(t.Terminal, readDialog)
	blocked := summary(t.questionOf(d))
	t.mu.Lock()
	defer t.mu.Unlock()
	idle, was := t.state == wire.Idle && t.turn == nil, t.offers
	t.offers = idle && d.followsTurn()
	if t.failure != "" && d.has(atLimit) {
		blocked.Limit = d.title + ": " + t.failure
	}
	if t.offers {
		t.Pane.Block(blocked)
	} else if was && idle {
		t.Pane.SetState(wire.Idle)
	}
}
