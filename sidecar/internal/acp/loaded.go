package acp

import (
	"errors"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
)

// replayTimeout is how long after it has loaded a session an agent may begin to replay it.
const replayTimeout = 2 * time.Second

// confirmHistory makes sure that an agent has replayed a conversation that has
// turns. Only the tested agents are known to replay, so others are taken at their word.
func (o *opener) confirmHistory() error {
	if o.tested == "" || !o.can.LoadSession || !o.memory.hasTurns() {
		return nil
	}
	select {
	case <-o.spoke:
		return nil
	case <-time.After(replayTimeout):
		return errors.New(agent.NotLoaded(string(o.session)))
	}
}

// noteSpoke records that the agent has shown a part of the conversation. The caller must hold mu.
func (d *driver) noteSpoke() {
	select {
	case <-d.spoke:
	default:
		close(d.spoke)
	}
}

func hasTurns(transcript agent.Transcript, err error) bool {
	return err == nil && len(transcript.Turns()) > 0 && !transcript.Turns()[0].Void
}
