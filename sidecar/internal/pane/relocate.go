package pane

import (
	"context"
	"fmt"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/wire"
)

// folderTimeout bounds an agent's own commands for finding or moving a conversation.
const folderTimeout = 20 * time.Second

// keeperOf returns the agent whose files hold the conversations of a kind. For an
// ACP connector, that is the same agent in its own interface.
func keeperOf(kind launchspec.Kind) agent.Agent {
	if _, ok := kind.(launchspec.ACP); ok {
		return AgentOf(kind.Traits().Twin)
	}
	return AgentOf(kind)
}

// FolderOf returns the folder in which the spec's conversation last ran, or "" if
// the agent's files do not say.
func FolderOf(ctx context.Context, spec launchspec.Spec, environ launchspec.Environ) string {
	locator, ok := keeperOf(spec.Kind()).(agent.Locator)
	if !ok {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, folderTimeout)
	defer cancel()
	return locator.Folder(ctx, spec.Plan(), environ)
}

// moveToFolder ties a saved conversation to the folder of its launch. Every launch
// does so, which also takes the conversation back after a launch elsewhere has
// failed. The caller must hold the conversation's claim.
func (p *pane) moveToFolder(prepared agent.Prepared, environ launchspec.Environ) (agent.Prepared, error) {
	kind, plan := prepared.Spec.Kind(), prepared.Spec.Plan()
	mover, ok := keeperOf(kind).(agent.Mover)
	if !ok || !plan.Conversation.Saved {
		return prepared, nil
	}
	ctx, cancel := context.WithTimeout(p.life, folderTimeout)
	defer cancel()
	moved, err := mover.Move(ctx, plan, environ)
	if err != nil {
		return prepared, fmt.Errorf("cannot move conversation %s to %s: %w", plan.Conversation.ID, plan.Dir, err)
	}
	prepared.Conversation = moved
	return prepared, nil
}

// Check returns the reason for which a sidecar would refuse to launch the spec
// again, as far as that can be told beforehand. It changes nothing.
func Check(spec launchspec.Spec, environ launchspec.Environ) error {
	request, _ := fromACP(wire.Start{Spec: launchspec.Envelope{Spec: spec}, Environ: environ, Relaunch: true})
	if _, err := programOf(launchspec.Launch{Dir: spec.Plan().Dir}, request); err != nil {
		return err
	}
	cli := AgentOf(spec.Kind())
	if cli == nil {
		return nil
	}
	if _, err := cli.Prepare(request); err != nil {
		return err
	}
	if checker, ok := cli.(agent.Checker); ok {
		return checker.Check(request)
	}
	return nil
}
