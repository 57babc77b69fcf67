package gemini

import (
	"os"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
)

// A loading is a saved conversation that Gemini has yet to load.
//
// Gemini marks a transcript that it loads, and then brings the file in line with
// what it holds. Some versions first write an empty history to the same file.
type loading struct {
	id, path string
	// hadTurns is set if the conversation has prompts, which Gemini must end up with.
	hadTurns bool
	// offset is how far the file has been read, and marked is set once the mark was in it.
	offset int64
	marked bool
	// whole is set if the file had the turns when it was last read.
	whole bool
	// due is when Gemini must have loaded it, once Gemini has started.
	due time.Time
}

func newLoading(id, path string) *loading {
	return &loading{id: id, path: path, hadTurns: hasPrompts(path), offset: sizeOf(path), whole: true}
}

// hasPrompts reports whether there is an answered prompt that Gemini keeps as it resumes.
func hasPrompts(path string) bool {
	t, _ := readTranscript(path) // One that cannot be read has no prompts.
	for _, turn := range t.Turns() {
		if !turn.Void && !opensWith(turn.Prompt, ignored) {
			return true
		}
	}
	return false
}

// done reads on, and reports whether Gemini holds the history.
func (l *loading) done() bool {
	if size := sizeOf(l.path); size != l.offset {
		if size < l.offset { // Gemini has rewritten the file.
			l.offset, l.marked = 0, true
		}
		l.offset, _ = readRecords(l.path, l.offset, func(r record) { l.marked = l.marked || r.marksLoad() })
		l.whole = !l.hadTurns || hasPrompts(l.path)
	}
	return l.marked && l.whole
}

// marksLoad reports whether this is the record that Gemini adds to a transcript as it loads it.
func (r record) marksLoad() bool { return r.Set != nil && r.Set.Session != "" }

// reviewLoading ends the wait for a saved conversation, or ends a Gemini that
// has shown its input box for too long without it. The caller must hold mu.
func (t *tui) reviewLoading() {
	switch l := t.loading; {
	case l == nil:
	case l.done():
		t.loading = nil
		t.store.removeStubs(l.id)
		t.pane.Loaded()
	case !t.view.box, t.hookDue && !t.steady(signPatience):
		l.due = time.Time{} // Gemini is still starting, or asks something first.
	case l.due.IsZero():
		l.due = time.Now().Add(loadTimeout)
	case time.Now().After(l.due):
		t.fail(agent.NotLoaded(l.id))
	}
}

// fail ends Gemini. Nothing that it does from then on concerns the pane's conversation.
func (t *tui) fail(reason string) {
	t.failed = true
	t.pane.Fail(reason)
}

// removeStubs removes the empty transcripts that have the id of a saved
// conversation. Gemini 0.61 leaves one at each resume. Its next start takes that
// for an abandoned session, and deletes every file with the id, the real one too.
func (s store) removeStubs(id string) {
	if s.find(id) == nil {
		return
	}
	for _, path := range s.files(id) {
		t, err := readTranscript(path)
		if err == nil && t.id == id && !t.spoken {
			_ = os.Remove(path) // If it stays, Gemini does no worse than it would without berth.
		}
	}
}
