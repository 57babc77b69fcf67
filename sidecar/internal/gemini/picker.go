package gemini

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
)

// /resume fires no hook. But Gemini marks the transcript that it loads, so the
// one that gets a mark as the list of sessions closes is the one that was picked.

const (
	// pickerInterval spaces the looks at the transcripts.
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
	offsets := map[string]int64{}
	for _, path := range matching(chats, "session-*.jsonl") {
		offsets[path] = sizeOf(path)
	}
	var picked string
	var markedAt time.Time
	for openAt := time.Now(); time.Since(openAt) < pickWindow && t.life.Err() == nil; time.Sleep(pickerInterval) {
		for path, offset := range offsets {
			if sizeOf(path) <= offset {
				continue
			}
			offsets[path], _ = readRecords(path, offset, func(r record) {
				if r.marksLoad() {
					picked, markedAt = r.Set.Session, time.Now()
				}
			})
		}
		t.mu.Lock()
		if t.picking {
			openAt = time.Now()
		} else if time.Since(markedAt) < pickWindow {
			t.turnTo(picked)
			openAt = time.Time{}
		}
		t.mu.Unlock()
	}
}

// turnTo makes another conversation the pane's, or ends Gemini if another pane
// runs it. The caller must hold mu.
func (t *tui) turnTo(id string) {
	if t.failed || id == t.id || t.life.Err() != nil {
		return
	}
	if err := t.pane.Claim(id); err != nil {
		t.fail(agent.PickRefused(err))
		return
	}
	t.converse(id)
}
