package machine

import (
	"context"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/hosts"
)

// ListKept is [sidecar.Recovery.List].
var ListKept = hosts.Op[sidecar.Recovery, []sidecar.KeptSet]{
	Name: "list-kept",
	Do:   func(_ context.Context, h home.Home, r sidecar.Recovery) ([]sidecar.KeptSet, error) { return r.List(h) },
}

// RestoreKept is [sidecar.Recovery.Restore].
var RestoreKept = hosts.Op[sidecar.Recovery, sidecar.Restored]{
	Name: "restore-kept",
	Do: func(_ context.Context, h home.Home, r sidecar.Recovery) (sidecar.Restored, error) {
		return r.Restore(h)
	},
}

// A Workplace is a working folder, with the environment of a launch there.
type Workplace struct {
	Dir     string
	Environ launchspec.Environ
}

// UndoWarning is [sidecar.UndoWarning].
var UndoWarning = hosts.Op[Workplace, string]{
	Name: "undo-warning",
	Do: func(ctx context.Context, h home.Home, w Workplace) (string, error) {
		return sidecar.UndoWarning(ctx, h, w.Dir, w.Environ), nil
	},
}
