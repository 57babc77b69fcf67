package server

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// This file decides the folder in which a pane or a conversation goes on.

// checkFolder refuses a folder that was renamed or removed. target is what the
// person gives to "berth resume".
func checkFolder(ctx context.Context, on site, dir, target string) error {
	exists, err := machine.HasFolder.Call(ctx, on.link, dir)
	if err != nil || exists {
		return err
	}
	return fmt.Errorf(`its folder %s is gone; bring that back, or name the new place with "berth resume %s --cwd DIR"`,
		dir, target)
}

// namedFolder returns the folder of --cwd as a path on the origin's site. It is
// relative to the caller's folder, or on another machine to where its panes start.
func namedFolder(ctx context.Context, from origin, request api.Resume) (string, error) {
	start, host := from.site, from.site.link.Name
	if host == from.caller.Host {
		start.Dir = request.Dir
	} else if config, _ := settings.Load(from.settings); config.Hosts[host] != nil { // The launch reports a fault.
		start.Dir = start.Folder(config.Hosts[host].Dir)
	}
	dir := start.Folder(request.NewDir)
	if !filepath.IsAbs(dir) {
		return "", api.Errorf(api.Invalid, "the folder %q is not an absolute path", dir)
	}
	exists, err := machine.HasFolder.Call(ctx, start.link, dir)
	if err == nil && !exists {
		err = fmt.Errorf("there is no folder %s; give --cwd one that exists", dir)
	}
	return dir, err
}

// inFolder returns the record as it is to be in another folder. If the old one is
// gone, the new one takes its place, and gets its checkpoints. Otherwise the files
// of the turns so far stay where they were made.
func inFolder(ctx context.Context, on site, record records.Record, dir string) (records.Record, error) {
	next, renamed, err := planFolder(ctx, on, record, dir)
	for from, to := range renamed {
		if err == nil {
			_, err = machine.RelocateCheckpoints.Call(ctx, on.link, machine.Renaming{From: from, To: to})
		}
	}
	return next, err
}

// planFolder works inFolder out, and changes nothing. renamed has the new name of
// each of the record's folders that has one.
func planFolder(
	ctx context.Context, on site, record records.Record, dir string,
) (next records.Record, renamed map[string]string, err error) {
	old := record.Dir
	next = record
	next.Dir = dir
	if old == dir || old == "" {
		return next, nil, nil
	}
	exists, err := machine.HasFolder.Call(ctx, on.link, old)
	if exists || err != nil { // A folder that cannot be entered is still there.
		next.Lineage = next.Lineage.Leaving(old)
		return next.Apart(), nil, nil
	}
	renaming, err := findRenaming(ctx, on, record, dir)
	next, renamed = record.Renamed(renaming.From, renaming.To)
	next.FollowAgent(dir)
	return next, renamed, err
}

// findRenaming returns what was renamed, given that the record's folder is gone and
// the person names dir. If the agent had gone into a worktree inside its project and
// the project is gone too, dir may be the new place of either.
func findRenaming(ctx context.Context, on site, record records.Record, dir string) (machine.Renaming, error) {
	for _, project := range record.Visited {
		inner, inside := strings.CutPrefix(record.Dir, project+"/")
		if !inside {
			continue
		}
		exists, err := machine.HasFolder.Call(ctx, on.link, project)
		if exists || err != nil {
			continue
		}
		if outer, isInner := strings.CutSuffix(dir, "/"+inner); isInner {
			return machine.Renaming{From: project, To: outer}, nil
		}
		exists, err = machine.HasFolder.Call(ctx, on.link, filepath.Join(dir, inner))
		if exists || err != nil {
			return machine.Renaming{From: project, To: dir}, err
		}
	}
	return machine.Renaming{From: record.Dir, To: dir}, nil
}

// resumeIn returns the record of an exited pane, or of a conversation without one,
// in the folder where it is to go on: the one that was asked for, or else its own.
func resumeIn(ctx context.Context, from origin, record records.Record, request api.Resume) (records.Record, error) {
	if request.NewDir == "" {
		return record, checkFolder(ctx, from.site, record.Dir, request.Target)
	}
	dir, err := namedFolder(ctx, from, request)
	if err != nil {
		return record, err
	}
	return inFolder(ctx, from.site, record, dir)
}

// relocate launches a running agent again in the folder that was asked for.
func (s *server) relocate(ctx context.Context, c caller, pane string, request api.Resume) (api.Launched, error) {
	m, err := s.begin(ctx, c, pane, request.Origin)
	if err != nil {
		return api.Launched{}, err
	}
	defer m.done()
	next := m.record
	next.Dir, err = namedFolder(ctx, m.from, request)
	switch {
	case err != nil:
		return api.Launched{}, err
	case next.Dir == m.record.Dir:
		return s.existing(ctx, m.from, pane)
	case !m.record.IsAgent() || m.record.Salvaged():
		return api.Launched{}, fmt.Errorf(`it is running; for another folder, run "berth stop %s" first`, pane)
	}
	next, _, err = planFolder(m.ctx, m.from.site, m.record, next.Dir)
	if err == nil {
		err = inOrder(m.busy, func() error { return m.rehearse(next) })
	}
	if err != nil {
		return api.Launched{}, err
	}
	var launched api.Launched
	// The checkpoints are taken along once the agent can make no more.
	err = m.halt()
	if err == nil {
		next, err = inFolder(m.ctx, m.from.site, m.record, next.Dir)
	}
	if err == nil {
		launched, err = m.relaunch("resume", next, m.record.Status.Conversation, "resumed in "+next.Dir)
	}
	if err != nil {
		return launched, m.back(err)
	}
	return launched, nil
}

// backIn returns the pane's record with its agent back in dir, which it had left for a
// worktree. A pane that berth has taken elsewhere since then stays where it is.
func (m *move) backIn(dir string) records.Record {
	next := m.record
	if dir != "" && len(next.Visited) > 0 && checkFolder(m.ctx, m.from.site, dir, next.Pane) == nil {
		next.FollowAgent(dir)
	}
	return next
}

// locateConversation returns the folder in which the agent's own files say that a
// launch's conversation ran, or "".
func locateConversation(ctx context.Context, l launch) (string, error) {
	program, err := l.program()
	if err != nil {
		return "", err
	}
	return machine.FolderOf.Call(ctx, l.from.site.link, program)
}

// program returns what a launch would run, without berth's tools.
func (l launch) program() (machine.Program, error) {
	_, draft, err := l.draft()
	if err != nil {
		return machine.Program{}, err
	}
	draft.Conversation = l.conversation
	return machine.Program{Spec: launchspec.Envelope{Spec: draft.Spec()}, Environ: l.from.site.Environ}, nil
}

// noteFolder tells the panes that have a conversation among their branches where
// it runs now.
func (s *server) noteFolder(pane api.Pane) {
	stale := func(b records.Branch) bool { return b.Conversation.ID == pane.Conversation && b.Dir != pane.Dir }
	for _, other := range s.panes.all() {
		if other.Host == pane.Host && slices.ContainsFunc(other.Lineage.Branches, stale) {
			_ = s.panes.updateBetweenMoves(s.life, other.Pane, func(r *records.Record) {
				r.Lineage = r.Lineage.Moved(pane.Dir, stale)
			})
		}
	}
}

// folderWarnings says so if the agent's own flags have opened a conversation in
// another folder than the one in which berth last ran it.
func (s *server) folderWarnings(pane api.Pane) []string {
	if pane.Conversation == "" {
		return nil
	}
	last, known := s.panes.store.FolderOf(pane.Conversation)
	ran := s.panes.where(func(r *records.Record) bool {
		return r.Pane != pane.ID && r.Status.Conversation.ID == pane.Conversation
	})
	if len(ran) > 0 {
		last, known = records.Folder{Dir: latest(ran).Dir}, true
	}
	if !known || last.Dir == pane.Dir || last.Dir == "" {
		return nil
	}
	return []string{fmt.Sprintf("that conversation last ran in %s, and goes on in %s", last.Dir, pane.Dir)}
}
