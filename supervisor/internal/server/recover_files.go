package server

import (
	"context"
	"fmt"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
)

// recoverFiles lists or restores the files that berth has kept for a pane, which may
// have been removed. It leaves the pane's program and its conversation alone.
func (s *server) recoverFiles(ctx context.Context, c caller, request api.Recover) (api.Recovered, error) {
	if request.From < 0 {
		return api.Recovered{}, api.Errorf(api.Invalid, "sets of copies are numbered from 1")
	}
	if request.Target == "" && c.isPerson() && request.List {
		return s.listAllKept(ctx, request)
	}
	target, err := s.find(c, request.Target)
	if api.CodeOf(err) == api.NotFound && records.IsID(request.Target) {
		return s.recoverRemoved(ctx, c, request, err)
	}
	if err != nil {
		return api.Recovered{}, err
	}
	result, err := s.recoverPane(ctx, c, target, request)
	if err != nil {
		return result, fmt.Errorf("cannot recover the files of %s: %w", target.Pane, err)
	}
	return result, nil
}

func (s *server) recoverPane(ctx context.Context, c caller, target records.Record, request api.Recover) (api.Recovered, error) {
	if err := s.permit(c, reach, target); err != nil {
		return api.Recovered{}, err
	}
	target, done, err := s.panes.take(ctx, target.Pane) // No undo is under way meanwhile.
	if err != nil {
		return api.Recovered{}, err
	}
	defer done()
	from, err := s.originFor(ctx, c, target, request.Origin)
	if err != nil {
		return api.Recovered{}, err
	}
	recovery := sidecar.Recovery{Pane: target.Pane, Dir: target.Dir, Cwd: typedIn(c, target, request.Origin)}
	return runRecovery(ctx, from.site.link, recovery, request)
}

// recoverRemoved serves a pane that has no record. unknown is the error if it has left no files either.
func (s *server) recoverRemoved(ctx context.Context, c caller, request api.Recover, unknown error) (api.Recovered, error) {
	if err := s.permit(c, managing, records.Record{}); err != nil {
		return api.Recovered{}, unknown
	}
	recovery := sidecar.Recovery{Pane: request.Target, Cwd: typedIn(c, records.Record{Host: request.Host}, request.Origin)}
	link, err := s.linkFor(ctx, c, request)
	if err != nil {
		return api.Recovered{}, err
	}
	if sets, err := machine.ListKept.Call(ctx, link, recovery); err == nil && len(sets) == 0 {
		return api.Recovered{}, unknown
	}
	result, err := runRecovery(ctx, link, recovery, request)
	if err != nil {
		return result, fmt.Errorf("cannot recover the files of %s: %w", request.Target, err)
	}
	return result, nil
}

// linkFor returns the way to the machine that a request names.
func (s *server) linkFor(ctx context.Context, c caller, request api.Recover) (hosts.Link, error) {
	from, err := s.originOf(ctx, c, request.Origin)
	if err == nil && request.Host != c.Host {
		err = c.mayCross(request.Host)
	}
	if err == nil {
		from, err = s.toward(ctx, from, request.Host)
	}
	return from.site.link, err
}

// listAllKept lists the files of all the panes of one machine, the removed ones last.
func (s *server) listAllKept(ctx context.Context, request api.Recover) (result api.Recovered, _ error) {
	link, err := s.linkFor(ctx, caller{}, request)
	if err != nil {
		return result, err
	}
	panes := s.panes.where(func(r *records.Record) bool { return r.Host == request.Host })
	for _, record := range append(panes, records.Record{}) {
		listed, err := runRecovery(ctx, link, sidecar.Recovery{Pane: record.Pane, Dir: record.Dir}, request)
		if err != nil {
			return result, err
		}
		result.Kept = append(result.Kept, listed.Kept...)
	}
	return result, nil
}

func runRecovery(ctx context.Context, link hosts.Link, recovery sidecar.Recovery, request api.Recover) (result api.Recovered, err error) {
	result.Pane, recovery.From, recovery.Paths = recovery.Pane, request.From, request.Paths
	if request.List {
		result.Kept, err = machine.ListKept.Call(ctx, link, recovery)
	} else {
		result.Restored, err = machine.RestoreKept.Call(context.WithoutCancel(ctx), link, recovery)
	}
	return result, err
}

// typedIn returns the folder in which the caller typed a request's paths, if that is on the pane's machine.
func typedIn(c caller, pane records.Record, given api.Origin) string {
	if c.Host != pane.Host {
		return ""
	}
	return given.Dir
}
