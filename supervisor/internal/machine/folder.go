package machine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/hosts"
)

// HasFolder reports whether there is a folder at a path. One that a program cannot
// be started in is an error.
var HasFolder = hosts.Op[string, bool]{Name: "has-folder", Do: hasFolder}

func hasFolder(_ context.Context, _ home.Home, dir string) (bool, error) {
	info, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && !info.IsDir() {
		return false, nil
	}
	if err == nil {
		err = unix.Access(dir, unix.X_OK)
	}
	if err != nil {
		return false, fmt.Errorf("cannot enter the folder %s: %w", dir, err)
	}
	return true, nil
}

// CheckLaunch is [sidecar.CheckLaunch].
var CheckLaunch = hosts.Op[Program, hosts.None]{
	Name: "check-launch",
	Do: func(_ context.Context, _ home.Home, p Program) (hosts.None, error) {
		return hosts.None{}, sidecar.CheckLaunch(p.Spec.Spec, p.Environ)
	},
}

// FolderOf is [sidecar.FolderOf].
var FolderOf = hosts.Op[Program, string]{
	Name: "folder-of",
	Do: func(ctx context.Context, _ home.Home, p Program) (string, error) {
		return sidecar.FolderOf(ctx, p.Spec.Spec, p.Environ), nil
	},
}

// A Renaming is the old and the new name of a working folder.
type Renaming struct{ From, To string }

// RelocateCheckpoints is [sidecar.RelocateCheckpoints].
var RelocateCheckpoints = hosts.Op[Renaming, hosts.None]{
	Name: "relocate-checkpoints",
	Do: func(_ context.Context, h home.Home, r Renaming) (hosts.None, error) {
		return hosts.None{}, sidecar.RelocateCheckpoints(h, r.From, r.To)
	},
}
