// Package machine is all that the supervisor does to a pane's disk or its
// processes without a sidecar. Each op is written once, and runs where the pane
// is: in this process, or in berth on its host.
package machine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/hosts"
)

// Streams returns the ops, for berth on a host.
func Streams() []hosts.Stream {
	return append(slices.Concat(pastStreams(), trustStreams()),
		Spawn.Stream(), Inquest.Stream(), Bequeath.Stream(), duplicates.Stream(),
		HasFolder.Stream(), CheckLaunch.Stream(), FolderOf.Stream(), RelocateCheckpoints.Stream(),
		ListKept.Stream(), RestoreKept.Stream(), UndoWarning.Stream(),
		AddWorktree.Stream(), DiscardWorktree.Stream(), RemoveFiles.Stream(), Tidy.Stream(),
	)
}

// Spawn starts the sidecar of a pane, and returns its process id.
var Spawn = hosts.Op[string, int]{Name: "spawn", Do: func(_ context.Context, h home.Home, pane string) (int, error) {
	binary, err := os.Executable()
	if err != nil {
		return 0, err
	}
	if h.Hosted() { // No supervisor prunes a host's state folder by the clock.
		go func() { _ = sidecar.PruneRemoved(h) }() // The next "berth rm" logs a failure.
	}
	return sidecar.Spawn(h, binary, pane)
}}

// A Missing is a pane whose sidecar does not answer, with its last launch's mark.
type Missing struct{ Pane, Mark string }

// A Fate is what became of a sidecar.
type Fate struct {
	// Runs is set if it still listens.
	Runs bool
	// Status is its latest, if Known.
	Status sidecar.Status
	Known  bool
}

// Inquest looks for a sidecar, and buries one that is gone. That takes nothing
// listening on its socket, as seen on its own machine; a pid proves nothing.
var Inquest = hosts.Op[Missing, Fate]{Name: "inquest", Do: func(ctx context.Context, h home.Home, m Missing) (fate Fate, _ error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	status, err := sidecar.Client{Socket: h.PaneSocket(m.Pane)}.Status(ctx)
	if !NothingListens(err) {
		return Fate{true, status, err == nil}, nil
	}
	fate.Status, fate.Known = sidecar.Bury(h, m.Pane, m.Mark)
	return fate, nil
}}

// NothingListens reports whether a call failed for want of anyone at its socket.
func NothingListens(err error) bool {
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, fs.ErrNotExist)
}

// A Bequest is one pane's kept arguments, for another.
type Bequest struct {
	From, To string
	Args     []string
}

// Bequeath is [sidecar.Bequeath].
var Bequeath = hosts.Op[Bequest, []string]{Name: "bequeath", Do: func(_ context.Context, h home.Home, b Bequest) ([]string, error) {
	return sidecar.Bequeath(h, b.From, b.To, b.Args)
}}

// A Program is a spec, with the environment that it is looked up in.
type Program struct {
	Spec    launchspec.Envelope
	Environ launchspec.Environ
}

// Remains is what a pane that was removed leaves behind.
type Remains struct {
	Pane          string
	Conversations []launchspec.Conversation
	// Panes, Dirs and Builds are what the machine's other panes still need.
	Panes, Dirs, Builds []string
}

// Tidy removes what no pane has a use for any more.
var Tidy = hosts.Op[Remains, hosts.None]{Name: "tidy", Do: tidy}

func tidy(ctx context.Context, h home.Home, r Remains) (hosts.None, error) {
	for _, conversation := range r.Conversations {
		sidecar.Forget(h, conversation)
	}
	err := errors.Join(sidecar.PruneCheckpoints(h, r.Dirs), sidecar.PruneRemoved(h))
	if h.Hosted() {
		err = errors.Join(err, tidyHost(ctx, h, r))
	}
	return hosts.None{}, err
}

// tidyHost does what a supervisor does for its own state folder. That includes
// the panes which were removed while the host was unreachable.
func tidyHost(ctx context.Context, h home.Home, r Remains) error {
	const tooYoung = time.Hour // It may have been opened since the request was made.
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	entries, _ := os.ReadDir(h.Path("panes"))
	for _, entry := range entries {
		info, _ := entry.Info()
		if entry.Name() == r.Pane || info != nil && time.Since(info.ModTime()) > tooYoung && !slices.Contains(r.Panes, entry.Name()) {
			err = errors.Join(err, removePaneDir(ctx, h, entry.Name()))
		}
	}
	return errors.Join(err, h.PruneBuilds(append(r.Builds, binary)))
}

// removePaneDir deletes a pane's folder, once the copies that undo made are out of it.
func removePaneDir(ctx context.Context, h home.Home, pane string) error {
	if _, err := sidecar.RemoveFiles(ctx, h, sidecar.Removal{Pane: pane}); err != nil {
		return err
	}
	return os.RemoveAll(h.PaneDir(pane))
}
