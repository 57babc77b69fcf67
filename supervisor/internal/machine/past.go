package machine

import (
	"context"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/hosts"
)

// A Past is a [sidecar.Past] on any machine.
type Past interface {
	Read(sidecar.Status) (sidecar.Transcript, error)
	CanCut(transcript sidecar.Transcript, keep int) error
	Discard(launchspec.Conversation)
	Named(sidecar.Status) ([]string, error)
	Checkpointed(...sidecar.PastTurn) []string
	Files(context.Context, sidecar.PastTurn) sidecar.Files
	Diff(ctx context.Context, turn sidecar.PastTurn, colour bool) ([]byte, error)
	PlanRevert(context.Context, sidecar.RevertRequest) (sidecar.Revert, error)
	Apply(ctx context.Context, revert sidecar.Revert, name string, cause sidecar.Cause) (copies string, _ error)
	RollBack(ctx context.Context, name, pane string) error
}

// Whose says whose past it is, as [sidecar.OpenPast] takes it.
type Whose struct {
	Kind    string
	Environ launchspec.Environ
	sidecar.Folders
}

func (w Whose) open(h home.Home) (sidecar.Past, error) {
	kind, err := launchspec.KindNamed(w.Kind)
	if err != nil {
		return sidecar.Past{}, err
	}
	return sidecar.OpenPast(h, kind, w.Environ, w.Folders)
}

// OpenPast returns an agent's past. ctx bounds the methods that take none.
func OpenPast(ctx context.Context, on hosts.Link, whose Whose) (Past, error) {
	past, err := whose.open(on.Home) // It reads nothing, and refuses a plain program.
	if err != nil || on.Name == "" {
		return past, err
	}
	return &hostedPast{ctx: ctx, link: on, whose: whose}, nil
}
