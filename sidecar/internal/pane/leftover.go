package pane

import (
	"context"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// leftoverTimeout is how long the person's keys wait for the text of a failed prompt to show, or to go.
	leftoverTimeout = time.Second
	// drawnTime is the pause after which an agent has drawn all that was typed.
	drawnTime = 200 * time.Millisecond
	// doublePress is the longest time within which a second Ctrl-C makes an agent exit.
	doublePress = 3 * time.Second
	// mostErases ends the tries at a box that the key does not clear.
	mostErases = 3
)

// eraseLeftover takes the text of a failed prompt out of the input box. The caller has the terminal.
// A slow agent shows the text only later, and one whose hook refuses it puts it back, so the box is
// watched until someone else types.
func (r *run) eraseLeftover(eraser agent.Eraser, failed *attempt) {
	c := r.pane.console
	if agent.Sees(r.life, c, leftoverTimeout, eraser.HoldsText) {
		r.erase(eraser)
	}
	lastKey := c.LastKey()
	untouched := func() bool { return r.life.Err() == nil && c.LastKey().Equal(lastKey) }
	r.erasing.Add(1)
	go func() {
		defer r.erasing.Add(-1)
		defer r.attempt.CompareAndSwap(failed, nil) // From then on, the same words are the person's own prompt.
		for tries := 0; tries < mostErases && untouched(); {
			if !agent.Sees(r.life, c, leftoverTimeout, eraser.HoldsText) {
				continue
			}
			tries++
			agent.Pause(r.life, c.LastCtrlC().Add(doublePress))
			_, _ = r.pane.journal.await(r.life, func(s wire.Status) bool { return s.State == wire.Idle })
			r.whileCurrent(func() {
				if untouched() {
					r.erase(eraser)
					lastKey = c.LastKey()
				}
			})
		}
	}()
}

// erase presses the key that clears the box, if that can do nothing else.
func (r *run) erase(eraser agent.Eraser) {
	c := r.pane.console
	if time.Since(c.LastCtrlC()) < doublePress {
		return
	}
	drawn, stop := context.WithTimeout(r.life, 2*leftoverTimeout)
	defer stop()
	_ = c.Quiet(drawn, drawnTime)
	idle := r.pane.journal.current().State != wire.Blocked && !r.turns.working()
	if idle && agent.Sees(r.life, c, 0, eraser.HoldsText) && agent.Press(r.life, c, eraser.ClearKey()) == nil {
		agent.Sees(r.life, c, leftoverTimeout, func(s *screen.Screen) bool { return !eraser.HoldsText(s) })
	}
}

// awaitErased keeps the text of a failed prompt from being taken for the person's draft, or
// mixed with the next prompt. An agent puts one that a hook has refused back a moment later.
func (r *run) awaitErased(ctx context.Context) {
	eraser, erases := r.driver.(agent.Eraser)
	if !erases || r.erasing.Load() == 0 {
		return
	}
	ctx, stop := context.WithTimeout(ctx, mostErases*doublePress)
	defer stop()
	c := r.pane.console
	for r.erasing.Load() > 0 && agent.Sees(ctx, c, leftoverTimeout, eraser.HoldsText) && ctx.Err() == nil {
		agent.Sees(ctx, c, leftoverTimeout, func(s *screen.Screen) bool { return !eraser.HoldsText(s) })
	}
}
