package acp

import "time"

const (
	// replayPause is how long a replay may bring no turn before it counts as over.
	replayPause = time.Second
	// replayInterval is how often a replay that is under way is checked.
	replayInterval = 10 * time.Millisecond
)

// awaitReplay waits for the rest of a replay from which the list of turns is to be made. Gemini CLI 0.61 says that
// it has loaded a session while it is still replaying it. The twin's transcript tells how many turns may come.
func (d *driver) awaitReplay() {
	if d.recorder == nil || !d.recorder.unlisted || d.twin == nil {
		return
	}
	saved, _ := readTwin(d.twin, d.Conversation) // Without it, there is nothing to wait for.
	awaitCount(len(saved.Turns), func() int {
		d.mu.Lock()
		defer d.mu.Unlock()
		return len(d.replayed)
	})
}

// awaitCount returns when count has reached want, or has stopped growing. An agent does not replay the turns that
// it has compressed or dropped.
func awaitCount(want int, count func() int) {
	seen := count()
	for grew := time.Now(); seen < want && time.Since(grew) < replayPause; {
		time.Sleep(replayInterval)
		if now := count(); now > seen {
			seen, grew = now, time.Now()
		}
	}
}
