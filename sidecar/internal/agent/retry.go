package agent

import (
	"context"

	"github.com/berth/berth/sidecar/internal/screen"
)

// FollowRetries reports the retries of an agent that tells of them only on its screen,
// until ctx ends. read returns the reason that shows, without any countdown, or "".
func FollowRetries(ctx context.Context, terminal Terminal, pane Pane, read func(*screen.Screen) string) {
	reason := ""
	changed := func(s *screen.Screen) bool {
		before := reason
		reason = read(s)
		return reason != before
	}
	for terminal.Await(ctx, changed) == nil && ctx.Err() == nil {
		pane.Retrying(reason)
	}
}
