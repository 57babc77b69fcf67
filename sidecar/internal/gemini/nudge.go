package gemini

import (
	"context"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

// If the model says nothing after a tool call, Gemini nudges it with a message in the person's name. Gemini 0.61 also
// does so when that request has failed or was interrupted, so a turn that looks over may go on a moment later.

const (
	// nudge is how the message starts.
	nudge = "[System: You successfully executed a tool"
	// mostNudges is how many Gemini sends in one turn.
	mostNudges = 2
)

// followNudges takes the transcript's next record.
func (t *turn) followNudges(r *record) {
	switch {
	case r.kind.Is("user") && r.opening().HasPrefix(nudge):
		t.outcome, t.afterTool = wire.Turn{}, true
		t.nudges++
	case r.kind.Is("user"):
		for part := range r.content.Elements() {
			t.afterTool = t.afterTool || part.Get("functionResponse").Exists()
		}
	case r.kind.Is("gemini") && r.resumable():
		t.afterTool = false
	case r.rewindTo.Exists(): // A later version drops the turn, and does not go on.
		t.afterTool = false
	}
}

// mayBeNudged reports whether Gemini may go on with a turn that has failed or was interrupted.
func (t *turn) mayBeNudged() bool { return t != nil && t.afterTool && t.nudges < mostNudges }

// takeNudge is told of a nudge by the hook for prompts. It is no prompt, and so not the one that berth has typed.
func (t *tui) takeNudge() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.beginTurn(nudge)
	t.readTranscriptTail()
	t.turn.outcome, t.turn.hookAnswer, t.since = wire.Turn{}, "", time.Now()
	t.review()
}

// goesOn reports whether Gemini, which has just been interrupted and looks idle, goes back to work.
func (t *tui) goesOn(ctx context.Context) bool {
	t.mu.Lock()
	t.readTranscriptTail()
	may := t.turn.mayBeNudged()
	t.mu.Unlock()
	return may && agent.Sees(ctx, t.terminal, idleLag, func(s *screen.Screen) bool { return readView(s).busy })
}
