package console

import (
	"context"
	"time"

	"github.com/berth/berth/sidecar/internal/screen"
)

// lookInterval spaces the looks at a screen that changes all the time.
const lookInterval = 10 * time.Millisecond

// Await returns once holds reports true of the screen. It takes a last look
// when ctx ends.
func (c *Console) Await(ctx context.Context, holds func(*screen.Screen) bool) error {
	for {
		over := ctx.Err()
		c.mu.Lock()
		ok := holds(c.screen)
		if c.changed == nil {
			c.changed = make(chan struct{})
		}
		changed := c.changed
		c.mu.Unlock()
		if ok {
			return nil
		}
		if over != nil {
			return context.Cause(ctx)
		}
		select {
		case <-changed:
			time.Sleep(lookInterval)
		case <-ctx.Done():
		}
	}
}

// Quiet returns once the program has written nothing for that long, counted
// from the call: keys that were just sent have then had their chance.
func (c *Console) Quiet(ctx context.Context, pause time.Duration) error {
	for left := pause; left > 0; {
		select {
		case <-time.After(left):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		c.mu.Lock()
		left = pause - time.Since(c.lastOutput)
		c.mu.Unlock()
	}
	return nil
}

func (c *Console) settle(pause, limit time.Duration) {
	ctx, stop := context.WithTimeout(context.Background(), limit)
	defer stop()
	_ = c.Quiet(ctx, pause)
}
