package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

func (s *server) resume(ctx context.Context, c caller, request api.Resume) (api.Launched, error) {
	from, err := s.originOf(ctx, c, request.Origin)
	if err != nil {
		return api.Launched{}, err
	}
	target, err := s.find(c, request.Target)
	if err != nil {
		ran := slices.DeleteFunc(s.panes.all(), func(r records.Record) bool { return r.Status.Conversation.ID != request.Target })
		switch {
		case request.Target == "" || !s.mayBeConversation(request):
			return api.Launched{}, err
		case len(ran) == 0:
			return s.resumeElsewhere(ctx, from, request)
		}
		target = latest(ran)
	}
	launched, err := s.revive(ctx, "resume", from, target, request)
	if err == nil && launched.Existing && request.NewDir != "" {
		launched, err = s.relocate(ctx, c, launched.ID, request)
	}
	if err == nil && request.NewDir != "" {
		s.noteFolder(launched.Pane)
	}
	if err == nil && launched.Existing {
		target, _ = s.panes.get(launched.ID)
		launched, err = s.join(ctx, from, target, nil)
	}
	if err != nil {
		return launched, fmt.Errorf("cannot resume %s: %w", target.Pane, err)
	}
	return launched, nil
}

// mayBeConversation tells a conversation's id from a mistyped pane. Not every
// agent's ids are UUIDs.
func (s *server) mayBeConversation(request api.Resume) bool {
	const shortestID = 16
	_, noted := s.panes.store.FolderOf(request.Target)
	return noted || uuid.Validate(request.Target) == nil || request.Profile != "" && len(request.Target) >= shortestID ||
		slices.ContainsFunc(s.panes.all(), func(r records.Record) bool {
			return slices.ContainsFunc(r.Conversations(), func(c launchspec.Conversation) bool { return c.ID == request.Target })
		})
}

// resumeElsewhere gives a pane to a conversation that has none.
func (s *server) resumeElsewhere(ctx context.Context, from origin, request api.Resume) (api.Launched, error) {
	l, err := s.launchOf(ctx, from, request)
	if err == nil {
		// The advice of a refusal must name the agent, if only the request does.
		asked := request
		if request.Profile != "" {
			asked.Target += " --profile " + request.Profile
		}
		l.record, err = resumeIn(ctx, l.from, l.record, asked)
	}
	if err == nil {
		err = l.offerTrust(ctx)
	}
	var launched api.Launched
	if err == nil {
		launched, err = s.create(l)
	}
	if holder, held := s.holder(err); held {
		launched, err = s.join(ctx, from, holder, nil)
	}
	if err != nil {
		return launched, fmt.Errorf("cannot resume %s: %w", request.Target, err)
	}
	s.noteFolder(launched.Pane)
	if request.NewDir == "" && launched.Dir != request.Dir && launched.Host == from.caller.Host {
		launched.Warnings = append(launched.Warnings, "the conversation goes on in "+launched.Dir+", where it ran")
	}
	return launched, nil
}

// launchOf returns the launch of a conversation that has no pane, in the folder where
// it ran. One that an undo or a fork left behind also gets the options that it had.
func (s *server) launchOf(ctx context.Context, from origin, request api.Resume) (l launch, err error) {
	l = launch{path: "resume", from: from, conversation: launchspec.Conversation{ID: request.Target, Saved: true}}
	for _, record := range s.panes.all() {
		for _, branch := range record.Lineage.Branches {
			if branch.Conversation.ID == request.Target && from.caller.reaches(record) {
				l.record, l.conversation, l.argsOf, l.again = heirOf(record), branch.Conversation, record.Pane, true
				l.record.Dir, l.record.Launch.Kind = branch.Dir, record.Launch.Kind
			}
		}
	}
	if l.again {
		if request.Profile != "" {
			l.record.Profile, l.record.Lane = request.Profile, ""
		}
		if err := staysOn(from, l.record, request.Profile); err != nil {
			return l, err
		}
		l.from, err = s.toward(ctx, from, l.record.Host)
		return l, err
	}

	last, noted := s.panes.store.FolderOf(request.Target)
	l.record = records.Record{
		Profile: cmp.Or(request.Profile, last.Profile, launchspec.Kinds()[0].Name()),
		Dir:     cmp.Or(from.site.Dir, from.Dir), Host: from.caller.Host,
	}
	host := ""
	if noted && request.Profile == "" {
		host = cmp.Or(last.Host, settings.Local)
	}
	l.from, err = s.place(ctx, from, &l.record, host, "")
	if err != nil {
		return l, err
	}
	if !noted || last.Host != l.record.Host {
		last.Dir, err = locateConversation(ctx, l)
	}
	l.record.Dir = cmp.Or(last.Dir, l.record.Dir)
	return l, err
}

func (s *server) attach(ctx context.Context, c caller, request api.Resume) (api.Launched, error) {
	from, err := s.originOf(ctx, c, request.Origin)
	if err != nil {
		return api.Launched{}, err
	}
	if request.Target == "" {
		here := slices.DeleteFunc(s.panes.all(), func(r records.Record) bool {
			// A plain command is run again only when the person names its pane.
			return !belongsTo(r, c.Host, cmp.Or(from.site.Dir, from.Dir)) || r.Pane == c.Pane || !r.Live() && !r.IsAgent() || r.Lineage.HandedTo != ""
		})
		if len(here) == 0 {
			return api.Launched{}, api.Errorf(api.NotFound, "no pane belongs to this folder; name one: %s", s.choices(c))
		}
		// A launch that never had a turn, such as one with a mistyped flag, comes last.
		if used := slices.DeleteFunc(slices.Clone(here), func(r records.Record) bool { return !r.Live() && !r.Status.Conversation.Saved }); len(used) > 0 {
			here = used
		}
		request.Target = latest(here).Pane
	}
	target, err := s.find(c, request.Target)
	if err != nil {
		return api.Launched{}, err
	}
	var launched api.Launched
	if err = s.permit(c, attaching, target); err == nil {
		launched, err = s.revive(ctx, "attach", from, target, api.Resume{})
	}
	if err != nil {
		return launched, fmt.Errorf("cannot attach to %s: %w", target.Pane, err)
	}
	return launched, nil
}

// belongsTo reports whether a pane runs in a folder of a machine, or was sent to
// a host from there.
func belongsTo(pane records.Record, host, dir string) bool {
	return pane.Host == host && pane.WorkedIn(dir) || host == "" && dir != "" && pane.LaunchedIn == dir
}

// revive launches a pane again if it has exited. If it runs, or another pane
// runs its conversation, it returns that pane as it is. Of the request, only the
// profile and the new folder count.
func (s *server) revive(
	ctx context.Context, path string, from origin, target records.Record, request api.Resume,
) (api.Launched, error) {
	profile := request.Profile
	if err := s.permit(from.caller, reach, target); err != nil {
		return api.Launched{}, err
	}
	if !target.Live() {
		if err := s.recoverFirst(ctx, from.caller, target.Pane, from.Origin); err != nil {
			return api.Launched{}, err
		}
	}
	record, done, err := s.panes.take(ctx, target.Pane)
	if err != nil {
		return api.Launched{}, err
	}
	defer done()
	if record.Live() {
		if profile != "" && profile != record.Profile {
			return api.Launched{}, fmt.Errorf(`it is running; for another profile, run "berth stop %s" first`, record.Pane)
		}
		return s.existing(ctx, from, record.Pane)
	}
	if record.Lineage.HandedTo != "" {
		return api.Launched{}, exitedError{record}
	}
	if err := checkCount(s.panes.live()); err != nil {
		return api.Launched{}, err
	}
	salvaged := record.Salvaged()
	if salvaged && profile == "" {
		return api.Launched{}, errors.New(s.panes.store.Damage(record.Pane))
	}
	from, err = s.toward(ctx, from, record.Host)
	if err != nil {
		return api.Launched{}, err
	}
	if salvaged && request.NewDir == "" {
		record.Dir = from.site.Dir
		if config, _ := settings.Load(from.settings); config.Hosts[record.Host] != nil { // The launch reports a fault.
			record.Dir = from.site.Folder(config.Hosts[record.Host].Dir)
		}
	}
	if profile != "" {
		if err := staysOn(from, record, profile); err != nil {
			return api.Launched{}, err
		}
		if record.Command != "" {
			record.Command, record.Args = "", nil
		}
		if profile != record.Profile {
			record.Status.Conversation.Mode = launchspec.Mode{} // The new profile has its say.
		}
		record.Profile, record.Lane = profile, ""
	}
	if checkName(record.Name, record.Pane, s.panes.live()) != nil {
		record.Name = "" // A later pane has taken it.
	}
	request.Target = record.Pane
	record, err = resumeIn(ctx, from, record, request)
	if err == nil {
		err = launch{from: from, record: record}.offerTrust(ctx)
	}
	if err != nil {
		return api.Launched{}, err
	}
	s.arrive(ctx, from, &record)
	launched, err := s.launch(launch{
		path: path, from: from, record: record, conversation: record.Status.Conversation, lastTurn: record.Status.LastTurn, again: true,
	})
	if holder, held := s.holder(err); held && s.permit(from.caller, reach, holder) == nil {
		return s.existing(ctx, from, holder.Pane)
	}
	if salvaged && err == nil {
		launched.Warnings = append(launched.Warnings, fmt.Sprintf("%s lost its folder with its record, and goes on in %s", record.Pane, record.Dir))
	}
	return launched, err
}
