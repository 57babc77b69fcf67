package machine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/internal/credential"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/plan"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// Ops returns all the ops, for berth on a host.
func Ops() []hosts.Handler {
	return []hosts.Handler{
		ReadReview, RevertHunk, RestoreHunk, Blame,
		spawn, CheckSidecar, CopyArgs, Tidy, onPast, readEntries, duplicates,
		HasFolder, RelocateCheckpoints, UndoWarning, ListKept, RestoreKept, RemoveFiles, AddWorktree, DiscardWorktree,
		FindMergeTarget, Merge, MergeOutcome, MergedWorktrees,
		DiffBranch, CountChanges, TryMerges,
		CheckLaunch, FolderOf, Untrusted, TrustRequests, AllowRequests, ListAllowed, RevokeAllowed,
		ProjectCommands, Installed,
		ListStores, Search, ProjectOf,
		MainCheckouts, StampFile, ListSpent,
		WorktreeVariables, TakenBranch, ScoreWork,
	}
}

// These run the function of the package sidecar that has the same name.
var (
	CheckLaunch         = hosts.NewOp("check-launch", sidecar.CheckLaunch)
	FolderOf            = hosts.NewOp("folder-of", sidecar.FolderOf)
	CopyArgs            = hosts.NewOp("copy-args", sidecar.CopyArgs)
	Untrusted           = hosts.NewOp("untrusted", sidecar.Untrusted)
	TrustRequests       = hosts.NewOp("trust-requests", sidecar.TrustRequests)
	Installed           = hosts.NewOp("installed", sidecar.Installed)
	ProjectCommands     = hosts.NewOp("project-commands", sidecar.ProjectCommands)
	UndoWarning         = hosts.NewOp("undo-warning", sidecar.UndoWarning)
	RelocateCheckpoints = hosts.NewOp("relocate-checkpoints", sidecar.RelocateCheckpoints)
	AddWorktree         = hosts.NewOp("add-worktree", sidecar.AddWorktree)
	DiscardWorktree     = hosts.NewOp("discard-worktree", sidecar.DiscardWorktree)
	RemoveFiles         = hosts.NewStreamOp("remove-files", sidecar.RemoveFiles)
	ListStores          = hosts.NewOp("list-stores", sidecar.ListStores)
	Search              = hosts.NewStreamOp("search", sidecar.Search)
	ProjectOf           = hosts.NewOp("project-of", sidecar.ProjectOf)
	Blame               = hosts.NewOp("blame", sidecar.Blame)
	MainCheckouts       = hosts.NewOp("main-checkouts", sidecar.MainCheckouts)
	ListSpent           = hosts.NewOp("list-spent", sidecar.ListSpent)
	ListKept            = hosts.NewOp("list-kept", sidecar.ListKept)
	RestoreKept         = hosts.NewOp("restore-kept", sidecar.RestoreKept)
)

// The ops on the machine's [sidecar.TrustStore].
var (
	AllowRequests = hosts.NewOp("allow-requests",
		func(_ context.Context, h home.Home, requests []sidecar.TrustRequest) (hosts.None, error) {
			return hosts.None{}, sidecar.TrustStore{Home: h}.Allow(requests)
		})
	ListAllowed = hosts.NewOp("list-allowed",
		func(_ context.Context, h home.Home, _ hosts.None) ([]sidecar.TrustRequest, error) {
			return sidecar.TrustStore{Home: h}.List()
		})
	RevokeAllowed = hosts.NewOp("revoke-allowed",
		func(_ context.Context, h home.Home, dir string) ([]sidecar.TrustRequest, error) {
			return sidecar.TrustStore{Home: h}.Revoke(dir)
		})
)

// spawn starts the sidecar of a pane on a host, and returns its process id.
var spawn = hosts.NewOp("spawn", func(_ context.Context, h home.Home, pane string) (int, error) {
	binary, err := os.Executable()
	if err != nil {
		return 0, err
	}
	// No supervisor prunes a host's state folder daily. The next "berth rm" logs a failure.
	go func() { _ = sidecar.PruneRemoved(h) }()
	return sidecar.Spawn(h, binary, pane)
})

// A LastLaunch is a pane, with the mark that the processes of its last launch carry.
type LastLaunch struct{ Pane, Mark string }

// LastLaunchOf returns a pane's last launch.
func LastLaunchOf(pane records.Record) LastLaunch { return LastLaunch{pane.Pane, pane.Launch.Mark} }

// A Fate is what became of a sidecar.
type Fate struct {
	// Runs is set if it still listens.
	Runs bool
	// Status is its latest, if Known is set.
	Status sidecar.Status
	Known  bool
}

// CheckSidecar looks for a sidecar from its own machine, and cleans up after one that
// is dead. Only a socket on which nothing listens proves that; a process id may be reused.
//
// A supervisor calls it on a host before it upgrades the berth there, so its name on the wire must stay.
var CheckSidecar = hosts.NewOp("inquest", func(ctx context.Context, h home.Home, last LastLaunch) (Fate, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	status, err := sidecar.Client{Socket: h.PaneSocket(last.Pane)}.Status(ctx)
	if !NothingListens(err) {
		return Fate{Runs: true, Status: status, Known: err == nil}, nil
	}
	status, known := sidecar.Bury(h, last.Pane, last.Mark)
	return Fate{Status: status, Known: known}, nil
})

// NothingListens reports whether a call failed because no process listens on its socket.
func NothingListens(err error) bool {
	return errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, fs.ErrNotExist)
}

// HasFolder reports whether there is a folder at a path. One that a program cannot be started in is an error.
var HasFolder = hosts.NewOp("has-folder", func(_ context.Context, _ home.Home, dir string) (bool, error) {
	info, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || err == nil && !info.IsDir() {
		return false, nil
	}
	if err == nil {
		const mayEnter = 1 // X_OK
		err = syscall.Access(dir, mayEnter)
	}
	if err != nil {
		return false, fmt.Errorf("cannot enter the folder %s: %w", dir, err)
	}
	return true, nil
})

// StampFile returns a text that changes when a file does. It is empty if there is no such file.
var StampFile = hosts.NewOp("stamp-file", func(_ context.Context, _ home.Home, path string) (stamp string, _ error) {
	if info, err := os.Stat(path); err == nil {
		stamp = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	return stamp, nil
})

// A duplicatesRequest is as much of a launch as tells which files its agent reads.
type duplicatesRequest struct {
	Settings        settings.Settings
	Request         plan.Request
	AllowedServices []string
}

var duplicates = hosts.NewOp("duplicates",
	func(_ context.Context, _ home.Home, r duplicatesRequest) ([]plan.Duplicate, error) {
		draft, err := plan.New(r.Settings, r.Request)
		if err != nil {
			return nil, err
		}
		draft.AllowedServices = r.AllowedServices
		return draft.Duplicates(r.Settings), nil
	})

// Duplicates is [plan.Draft.Duplicates], on the machine that has the agent's files.
// Of a service, that machine learns only the name and the origin of its URL.
func Duplicates(
	ctx context.Context, on Machine, config settings.Settings, request plan.Request, draft plan.Draft,
) ([]plan.Duplicate, error) {
	if len(draft.Services) == 0 {
		return nil, nil
	}
	told := settings.Defaults()
	told.Profiles[request.Profile] = &draft.Profile
	if own, found := config.OwnAgents[draft.Profile.Kind]; found {
		told.OwnAgents[draft.Profile.Kind] = own
	}
	for _, name := range draft.AllowedServices {
		if address, err := credential.ParseURL(config.Services[name].URL); err == nil {
			origin := settings.Remote{URL: credential.Origin(address)}
			told.Services[name] = &settings.Service{Name: name, Remote: origin}
		}
	}
	return duplicates.Call(ctx, on, duplicatesRequest{told, request, draft.AllowedServices})
}

// Remains is what a removed pane leaves behind on its machine.
type Remains struct {
	Pane          string
	Conversations []launchspec.Conversation
	// Panes, Dirs and Builds are what the machine's other panes still need.
	Panes, Dirs, Builds []string
}

// Tidy removes what no pane uses any more.
var Tidy = hosts.NewOp("tidy", func(ctx context.Context, h home.Home, r Remains) (hosts.None, error) {
	sidecar.RemoveReportedTurns(h, r.Pane)
	err := errors.Join(sidecar.Prune(h, r.Conversations, r.Dirs), sidecar.PruneRemoved(h))
	if h.Hosted() {
		err = errors.Join(err, tidyHost(ctx, h, r))
	}
	return hosts.None{}, err
})

// tidyHost does on a host what a supervisor does for its own state folder. That
// includes the panes which were removed while the host was unreachable.
func tidyHost(ctx context.Context, h home.Home, r Remains) error {
	const leastAge = time.Hour // A younger pane may have been opened since the request was made.
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	entries, _ := os.ReadDir(h.Path("panes"))
	for _, entry := range entries {
		info, _ := entry.Info()
		forgotten := info != nil && time.Since(info.ModTime()) > leastAge && !slices.Contains(r.Panes, entry.Name())
		if entry.Name() == r.Pane || forgotten {
			err = errors.Join(err, removePaneDir(ctx, h, entry.Name()))
		}
	}
	if len(r.Panes) == 0 { // Nothing would come back to prune the index.
		err = errors.Join(err, sidecar.RemoveSearchIndex(h))
	}
	return errors.Join(err, h.PruneBuilds(append(r.Builds, binary)))
}

// removePaneDir deletes a pane's folder, once the copies that undo made are out of it.
func removePaneDir(ctx context.Context, h home.Home, pane string) error {
	if _, err := sidecar.RemoveFiles(ctx, h, sidecar.Removal{Pane: pane}, io.Discard); err != nil {
		return err
	}
	return os.RemoveAll(h.PaneDir(pane))
}
