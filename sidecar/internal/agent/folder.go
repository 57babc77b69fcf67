package agent

import (
	"context"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A Locator can tell from the agent's own files where a conversation ran. It is
// asked for the agent's ACP lane too, so the spec may be of either kind.
type Locator interface {
	// Folder returns the folder in which the plan's conversation last ran, or "".
	Folder(context.Context, launchspec.Plan, launchspec.Environ) string
}

// A Mover is an agent that ties a conversation to a folder, in its ACP lane too.
type Mover interface {
	// Move ties the plan's conversation to the plan's folder, unless it is there
	// already, and returns it. What was said in it stays as it is.
	Move(context.Context, launchspec.Plan, launchspec.Environ) (launchspec.Conversation, error)
}

// A Checker is an agent whose [TerminalLane.Drive] can refuse a launch.
type Checker interface {
	// Check returns that refusal ahead of the launch, and changes nothing.
	Check(wire.Start) error
}
