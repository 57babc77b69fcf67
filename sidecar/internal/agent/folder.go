package agent

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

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

// ClearLedgerDir makes a list of turns stop saying where its conversation is, until
// the next launch that gets as far as writing it.
func ClearLedgerDir(path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(content, &members); err != nil {
		return err
	}
	delete(members, "dir")
	content, _ = json.Marshal(members) // It has just been parsed.
	return renameio.WriteFile(path, content, launchspec.FileMode, renameio.WithTempDir(filepath.Dir(path)))
}

// A Checker is an agent whose [TerminalLane.Drive] can refuse a launch.
type Checker interface {
	// Check returns that refusal ahead of the launch, and changes nothing.
	Check(wire.Start) error
}
