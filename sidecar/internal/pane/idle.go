package pane

import (
	"context"

	"github.com/berth/berth/sidecar/internal/wire"
)

// stopWhenIdle ends an agent that has been idle and detached, and has had no key, for long enough.
func (r *run) stopWhenIdle() {
	p := r.pane
	unused := func(s wire.Status) bool { return s.State == wire.Idle && s.Clients == 0 }
	for r.life.Err() == nil {
		status, _ := p.journal.await(r.life, unused)
		lastKey := p.console.LastKey()
		wait, stop := context.WithTimeout(r.life, r.stopIdleAfter)
		_, err := p.journal.follow(wait, status.Seq, func(s wire.Status) bool { return !unused(s) })
		stop()
		if err == nil {
			continue
		}
		// A prompt holds its token from when it comes until the agent has it.
		select {
		case p.prompts <- struct{}{}:
		default:
			continue
		}
		r.whileCurrent(func() {
			if unused(p.journal.current()) && p.console.LastKey().Equal(lastKey) {
				p.log.Info("sidecar.stopped_idle", "after", r.stopIdleAfter.String())
				p.journal.update(func(s *wire.Status) { s.Stopped = true })
				r.job.End()
				<-r.life.Done()
			}
		})
		<-p.prompts
	}
}
