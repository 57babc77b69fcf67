package gemini

import (
	"context"

	"github.com/berth/berth/launchspec"
)

// Folder implements [agent.Locator].
func (Agent) Folder(_ context.Context, plan launchspec.Plan, environ launchspec.Environ) string {
	t := storeOf(plan.Dir, environ).find(plan.Conversation.ID)
	if t == nil {
		return ""
	}
	return rootOf(projectOf(t.path))
}

// Move implements [agent.Mover]. It files the transcript under the other folder.
func (Agent) Move(
	_ context.Context, plan launchspec.Plan, environ launchspec.Environ,
) (launchspec.Conversation, error) {
	c, s := plan.Conversation, storeOf(plan.Dir, environ)
	t := s.find(c.ID)
	if t == nil {
		return c, nil // The launch says that it is missing.
	}
	path, err := s.move(t.path, plan.Dir)
	if c.Transcript == t.path { // In the ACP lane it is berth's own list of turns.
		c.Transcript = path
	}
	return c, err
}
