package acp

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/turnlist"
)

func TestAReplayThatGoesOnAfterTheLoadIsAwaited(t *testing.T) {
	const saved = 3
	read := func(launchspec.Conversation) (agent.Transcript, error) {
		return agent.Transcript{Turns: make([]agent.Turn, saved)}, nil
	}
	for _, coming := range []int{saved, saved - 1} {
		synctest.Test(t, func(t *testing.T) {
			d := &driver{recorder: &recorder{unlisted: true}}
			d.twin = &agent.Agent{Transcripts: &agent.Transcripts{Read: read}}
			go func() {
				for range coming {
					time.Sleep(replayPause / 2)
					d.mu.Lock()
					d.replayed = append(d.replayed, turnlist.Entry{})
					d.mu.Unlock()
				}
			}()
			d.awaitReplay()
			d.mu.Lock()
			defer d.mu.Unlock()
			if len(d.replayed) != coming {
				t.Errorf("the wait ended after %d of %d turns", len(d.replayed), coming)
			}
		})
	}
}
