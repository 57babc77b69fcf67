package gemini

import (
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/screen"
)

// A loading is a saved conversation that Gemini has yet to load.
//
// Gemini marks a transcript that it loads, and then brings the file in line with
// what it holds. Some versions first write an empty history to the same file.
type loading struct {
	id string
	// hadTurns is set if the conversation has prompts, which Gemini must end up with.
	hadTurns bool
	// unread is the rest of the file, and marked is set once the mark has been read.
	unread jsonl.Section
	marked bool
	// whole is set if the file had the turns when it was last read.
	whole bool
	// due is when Gemini must have loaded it, once Gemini has started.
	due time.Time
}

func newLoading(id, path string) *loading {
	return &loading{id: id, hadTurns: hasPrompts(path), unread: jsonl.FromEnd(path), whole: true}
}

// hasPrompts reports whether there is an answered prompt that Gemini keeps as it resumes.
func hasPrompts(path string) bool {
	t, _ := readTranscript(path) // One that cannot be read has no prompts.
	return slices.ContainsFunc(t.turns, func(turn pastTurn) bool {
		return turn.isHeld() && t.messages[turn.holder].has(resumes) && !t.awaitsReply(turn)
	})
}

// done reads the new lines, and reports whether Gemini holds the history.
func (l *loading) done() bool {
	if size := jsonl.Size(l.unread.Path); size != l.unread.From {
		if size < l.unread.From { // Gemini has rewritten the file.
			l.unread.From, l.marked = 0, true
		}
		_ = readRecords(&l.unread, func(r *record) { l.marked = l.marked || r.marksLoad() })
		l.whole = !l.hadTurns || hasPrompts(l.unread.Path)
	}
	return l.marked && l.whole
}

// marksLoad reports whether this is the record that Gemini adds to a transcript as it loads it.
func (r *record) marksLoad() bool { return !r.set.Get("sessionId").Is("") }

// reviewLoading ends the wait for a saved conversation, or ends a Gemini that
// has shown its input box for too long without it. The caller must hold mu.
func (t *tui) reviewLoading() {
	switch l := t.loading; {
	case l == nil:
	case l.done():
		t.loading = nil
		t.store.removeStubs(l.id)
		t.keeper.stopLater()
		t.pane.HistoryLoaded()
	case !t.view.box, t.hookDue && !t.unchangedFor(expectTimeout):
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

// /resume fires no hook. But Gemini marks the transcript that it loads, so the
// one that gets a mark as the list of sessions closes is the one that was picked.

const (
	// pickerInterval is how often the transcripts are polled, since no event tells of the mark.
	pickerInterval = 100 * time.Millisecond
	// pickWindow is how long before or after the list closes the mark may be written.
	pickWindow = 2 * time.Second
)

func showsPicker(s *screen.Screen) bool {
	if readBox(s).found {
		return false
	}
	text := s.Text(0)
	return strings.Contains(text, "Chat Sessions (") && strings.Contains(text, " total")
}

// followPicker runs from when the list of sessions opens until shortly after it has closed.
func (t *tui) followPicker() {
	t.mu.Lock()
	chats := filepath.Join(t.store.project(t.dir), "chats")
	t.mu.Unlock()
	var unread []jsonl.Section
	for _, path := range configfile.Glob(chats, "session-*.jsonl") {
		unread = append(unread, jsonl.FromEnd(path))
	}
	var picked string
	var markedAt time.Time
	for openAt := time.Now(); time.Since(openAt) < pickWindow && t.life.Err() == nil; time.Sleep(pickerInterval) {
		for i, file := range unread {
			if jsonl.Size(file.Path) <= file.From {
				continue
			}
			_ = readRecords(&unread[i], func(r *record) {
				if r.marksLoad() {
					picked, markedAt = r.set.Get("sessionId").Text(), time.Now()
				}
			})
		}
		t.mu.Lock()
		if t.picking {
			openAt = time.Now()
		} else if time.Since(markedAt) < pickWindow {
			t.switchTo(picked)
			openAt = time.Time{}
		}
		t.mu.Unlock()
	}
}

// switchTo makes another conversation the pane's, or ends Gemini if another pane
// runs it. The caller must hold mu.
func (t *tui) switchTo(id string) {
	if t.failed || id == t.id || t.life.Err() != nil {
		return
	}
	if err := t.pane.Claim(id); err != nil {
		t.fail(agent.ClaimRefused(err))
		return
	}
	t.reportConversation(id)
}
