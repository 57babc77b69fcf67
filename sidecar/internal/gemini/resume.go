package gemini

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/berth/berth/sidecar/wait"
)

// Before Gemini 0.61 loads a saved conversation, it begins an empty one with the same id, in a file that is
// named after the minute and that id. This file keeps the saved transcript safe from the two results of that:
//
//   - If the saved transcript has that very name, the empty history is written over its turns.
//   - Otherwise the new file is a stub. Any Gemini that starts in the folder takes it for an abandoned session, and
//     deletes every file with that id, unless the file's first line has the id that this Gemini itself runs.

const (
	// minuteName is the time in the name that Gemini gives to a transcript. With secondName, no name of Gemini's
	// is the same.
	minuteName = "2006-01-02T15-04"
	secondName = minuteName + "-05"
	// cleanupLag is how long after it has seen a stub another Gemini may still delete the transcript.
	cleanupLag = time.Minute
	// keepInterval is how often a transcript that may be deleted is checked.
	keepInterval = 100 * time.Millisecond
)

func transcriptName(layout string, at time.Time, id string) string {
	return fmt.Sprintf("session-%s-%s.jsonl", at.UTC().Format(layout), id[:min(len(id), shortID)])
}

// A keeper guards a saved transcript from the launch until no Gemini can still act on its stub.
// A nil keeper does nothing.
type keeper struct {
	// path is where the transcript is now.
	path   string
	cancel context.CancelFunc
	done   chan struct{}
}

// keep readies a conversation for a Gemini that is about to resume it. It returns nil if that is not saved.
// No Gemini may be running the conversation, since its file may get another name.
func (s store) keep(id string) (*keeper, error) {
	saved := s.find(id)
	if saved == nil {
		return nil, nil
	}
	s.removeStubs(id)
	path, now := saved.path, time.Now()
	if filepath.Base(path) == transcriptName(minuteName, now, id) {
		path = filepath.Join(filepath.Dir(path), transcriptName(secondName, now, id))
		if err := os.Rename(saved.path, path); err != nil {
			return nil, fmt.Errorf("cannot rename the transcript, which Gemini might otherwise empty: %w", err)
		}
	}
	g := &guard{}
	g.protect(path, id)
	ctx, cancel := context.WithCancel(context.Background())
	k := &keeper{path, cancel, make(chan struct{})}
	go func() {
		defer close(k.done)
		for ctx.Err() == nil {
			_ = wait.Sleep(ctx, keepInterval)
			g.restore()
		}
		g.file.Close()
	}()
	return k, nil
}

// stopLater is called once Gemini makes no more stubs.
func (k *keeper) stopLater() {
	if k != nil {
		time.AfterFunc(cleanupLag, k.cancel)
	}
}

// stop puts the transcript back one last time, if need be.
func (k *keeper) stop() {
	if k != nil {
		k.cancel()
		<-k.done
	}
}

// removeStubs removes the empty transcripts that have the id of a saved conversation.
func (s store) removeStubs(id string) {
	if s.find(id) == nil {
		return
	}
	for _, path := range s.files(id) {
		t, err := readTranscript(path)
		if err == nil && t.id == id && !t.hadMessages && t.unknown() == nil {
			_ = os.Remove(path) // If it stays, Gemini does no worse than it would without berth.
		}
	}
}
