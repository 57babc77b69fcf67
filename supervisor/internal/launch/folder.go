package launch

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
)

// This file decides the folder in which a pane or a conversation goes on.

// CheckFolder refuses a folder that was renamed or removed. target is what the
// person would give to "berth resume".
func (s Site) CheckFolder(ctx context.Context, dir, target string) error {
	exists, err := machine.HasFolder.Call(ctx, s, dir)
	if err != nil || exists {
		return err
	}
	return fmt.Errorf(`its folder %s is gone; bring that back, or name the new place with "berth resume %s --cwd DIR"`,
		dir, target)
}

// AskedFolder returns the folder of --cwd as a path on the site. It is relative to
// the caller's folder, or on another machine to the folder where its panes start.
func (s Site) AskedFolder(ctx context.Context, request api.Resume) (string, error) {
	if s.Host() == s.From.Caller.Host {
		s.Dir = request.Dir
	} else {
		s.Dir = s.StartDir()
	}
	dir := s.Folder(request.NewDir)
	if !filepath.IsAbs(dir) {
		return "", api.Errorf(api.Invalid, "the folder %q is not an absolute path", dir)
	}
	exists, err := machine.HasFolder.Call(ctx, s, dir)
	if err == nil && !exists {
		err = fmt.Errorf("there is no folder %s; give --cwd one that exists", dir)
	}
	return dir, err
}

// ChangeFolder returns a record as it is to be in another folder. If the old one is gone,
// the new one takes its place, and is given its checkpoints. Otherwise the checkpoints
// of the turns so far stay with the folder in which they were made.
func (s Site) ChangeFolder(ctx context.Context, record records.Record, dir string) (records.Record, error) {
	next, renamed, err := s.PlanFolder(ctx, record, dir)
	for from, to := range renamed {
		if err == nil {
			_, err = machine.RelocateCheckpoints.Call(ctx, s, sidecar.Renaming{From: from, To: to})
		}
	}
	return next, err
}

// PlanFolder works [Site.ChangeFolder] out, and changes nothing. renamed has the new
// name of each of the record's folders that has one.
func (s Site) PlanFolder(
	ctx context.Context, record records.Record, dir string,
) (next records.Record, renamed map[string]string, err error) {
	next = record
	next.Dir = dir
	if record.Dir == dir || record.Dir == "" {
		return next, nil, nil
	}
	exists, err := machine.HasFolder.Call(ctx, s, record.Dir)
	if exists || err != nil { // A folder that cannot be entered is still there.
		next.Lineage = next.Lineage.Leaving(record.Dir)
		return next.WithoutVisited(), nil, nil
	}
	renaming, err := s.findRenaming(ctx, record, dir)
	next, renamed = record.Renamed(renaming.From, renaming.To)
	next.FollowAgent(dir)
	return next, renamed, err
}

// findRenaming returns what was renamed, given that the record's folder is gone and
// the person names dir. If the agent had gone into a worktree inside its project and
// the project is gone too, dir may be the new place of either.
func (s Site) findRenaming(ctx context.Context, record records.Record, dir string) (sidecar.Renaming, error) {
	for _, project := range record.Visited {
		inner, inside := strings.CutPrefix(record.Dir, project+"/")
		if !inside {
			continue
		}
		exists, err := machine.HasFolder.Call(ctx, s, project)
		if exists || err != nil {
			continue
		}
		if outer, isInner := strings.CutSuffix(dir, "/"+inner); isInner {
			return sidecar.Renaming{From: project, To: outer}, nil
		}
		exists, err = machine.HasFolder.Call(ctx, s, filepath.Join(dir, inner))
		if exists || err != nil {
			return sidecar.Renaming{From: project, To: dir}, err
		}
	}
	return sidecar.Renaming{From: record.Dir, To: dir}, nil
}
