package start

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/catalog"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/move"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// Resume runs an exited pane again, or gives a saved conversation a pane.
func (s *Starter) Resume(ctx context.Context, c access.Caller, request api.Resume) (api.Launched, error) {
	from, err := s.OriginOf(ctx, c, request.Origin)
	if err != nil {
		return api.Launched{}, err
	}
	target, err := c.Find(s.Panes, request.Target)
	if err != nil {
		ran := s.Panes.Where(func(r *records.Record) bool { return r.Status.Conversation.ID == request.Target })
		switch {
		case request.Target == "" || !s.mayBeConversation(ctx, from, request):
			return api.Launched{}, err
		case len(ran) == 0:
			return s.resumeConversation(ctx, from, request)
		}
		target = panes.Latest(ran)
	}
	launched, err := s.revive(ctx, launch.Resume, from, target, request)
	if err == nil && launched.Existing && request.NewDir != "" {
		launched, err = s.Relocate(ctx, c, launched.ID, request)
	}
	if err == nil && request.NewDir != "" {
		s.Panes.MoveBranches(s.Monitor.Life, launched.Host, launched.Conversation, launched.Dir)
	}
	if err == nil && launched.Existing {
		target, _ = s.Panes.Get(launched.ID)
		launched, err = s.join(ctx, from, target, nil)
	}
	if err != nil {
		return launched, fmt.Errorf("cannot resume %s: %w", target.Pane, err)
	}
	return launched, nil
}

// Attach makes a pane ready for a terminal, and resumes it if it has exited.
func (s *Starter) Attach(ctx context.Context, c access.Caller, request api.Resume) (launched api.Launched, err error) {
	from, err := s.OriginOf(ctx, c, request.Origin)
	if err == nil && request.Target == "" {
		request.Target, err = s.latestIn(c, from.OwnDir())
	}
	if err != nil {
		return launched, err
	}
	target, err := c.Find(s.Panes, request.Target)
	if err != nil {
		return launched, err
	}
	err = c.Permit(s.Panes, access.Attach, target)
	if err == nil {
		launched, err = s.revive(ctx, launch.Attach, from, target, api.Resume{})
	}
	if err != nil {
		return launched, fmt.Errorf("cannot attach to %s: %w", target.Pane, err)
	}
	return launched, nil
}

// latestIn returns the latest pane that has worked in the caller's folder, or was sent to a host from there.
func (s *Starter) latestIn(c access.Caller, dir string) (pane string, _ error) {
	here := s.Panes.Where(func(r *records.Record) bool {
		belongs := r.Host == c.Host && r.WorkedIn(dir) || !c.IsGuest() && dir != "" && r.LaunchedIn == dir
		// A plain command is run again only when the person names its pane.
		return belongs && r.Pane != c.Pane && (r.Live() || r.IsAgent()) && r.Lineage.HandedTo == ""
	})
	if len(here) == 0 {
		return "", api.Errorf(api.NotFound, "no pane belongs to this folder; name one: %s", c.Choices(s.Panes))
	}
	// A launch that never had a turn, such as one with a mistyped flag, comes last.
	isUnused := func(r records.Record) bool { return !r.Live() && !r.HasTurns() }
	if used := slices.DeleteFunc(slices.Clone(here), isUnused); len(used) > 0 {
		here = used
	}
	return panes.Latest(here).Pane, nil
}

// revive launches a pane again if it has exited. If it runs, or another pane runs its
// conversation, it returns that pane. Of the request, only the profile, the new folder and the task count.
func (s *Starter) revive(
	ctx context.Context, path launch.Path, from launch.Origin, target records.Record, request api.Resume,
) (api.Launched, error) {
	c := from.Caller
	err := c.Permit(s.Panes, access.Reach, target)
	if err == nil && !target.Live() {
		err = s.RecoverFirst(ctx, c, target.Pane, from.Origin)
	}
	if err != nil {
		return api.Launched{}, err
	}
	record, unlock, err := s.Panes.Lock(ctx, target.Pane)
	if err != nil {
		return api.Launched{}, err
	}
	defer unlock()
	if record.Live() && request.Profile != "" && request.Profile != record.Profile {
		return api.Launched{}, fmt.Errorf(`it is running; for another profile, run "berth stop %s" first`, record.Pane)
	}
	if record.Live() {
		return s.Existing(ctx, c, from.Settings, record.Pane)
	}
	next, err := s.relaunchOf(ctx, from, record, request)
	if err != nil {
		return api.Launched{}, err
	}
	next.Path, next.Record = path, s.Layouts.Arrive(ctx, from.Origin, next.Record)
	launched, err := s.Launch(next)
	if errors.Is(err, launch.ErrUnsure) {
		go s.RecoverOnceConnected(record.Pane)
	}
	if holder, held := s.Holder(err); held && c.Reaches(holder) {
		return s.Existing(ctx, c, from.Settings, holder.Pane)
	}
	if record.Salvaged() && err == nil {
		lost := fmt.Sprintf("%s lost its folder with its record, and goes on in %s", record.Pane, next.Record.Dir)
		launched.Warnings = append(launched.Warnings, lost)
	}
	if record.Status.TaskPending && request.Task == "" && err == nil {
		unsent := fmt.Sprintf(`it never got its task, which is not stored; give it with "berth prompt %s"`,
			record.Pane)
		launched.Warnings = append(launched.Warnings, unsent)
	}
	return launched, err
}

// relaunchOf returns the launch that runs an exited pane again.
func (s *Starter) relaunchOf(
	ctx context.Context, from launch.Origin, record records.Record, request api.Resume,
) (next launch.Request, err error) {
	if record.Lineage.HandedTo != "" {
		return next, panes.ExitedError{Record: record}
	}
	if err := s.Panes.CheckCount(); err != nil {
		return next, err
	}
	if record.Salvaged() && request.Profile == "" {
		return next, s.Panes.Store.Damage(record.Pane)
	}
	site, err := s.SiteOn(ctx, from, record.Host)
	if err != nil {
		return next, err
	}
	if record.Salvaged() && request.NewDir == "" {
		record.Dir = site.StartDir()
	}
	if request.Profile != "" {
		if err := from.CheckProfile(record, request.Profile); err != nil {
			return next, err
		}
		record = record.WithProfile(request.Profile)
	}
	if s.Panes.CheckName(record.Name, record.Pane) != nil {
		record.Name = "" // A later pane has taken it.
	}
	record, err = inFolder(ctx, site, record, request, record.Pane)
	if err != nil {
		return next, err
	}
	next = launch.Request{
		Site: site, Record: record, Relaunch: true,
		Conversation: record.Status.Conversation, LastTurn: record.Status.LastTurn, Task: request.Task,
	}
	return next, next.OfferTrust(ctx, false)
}

// inFolder returns a record in the folder where it is to go on: the one that was asked for,
// or else its own. target is what the person would give to "berth resume".
func inFolder(
	ctx context.Context, site launch.Site, record records.Record, request api.Resume, target string,
) (records.Record, error) {
	if request.NewDir == "" {
		return record, site.CheckFolder(ctx, record.Dir, target)
	}
	dir, err := site.AskedFolder(ctx, request)
	if err != nil {
		return record, err
	}
	return site.ChangeFolder(ctx, record, dir)
}

// mayBeConversation tells a conversation's id from a mistyped pane. Not every agent's ids are UUIDs.
func (s *Starter) mayBeConversation(ctx context.Context, from launch.Origin, request api.Resume) bool {
	const shortestID = 16
	id := request.Target
	isSaved := func() bool {
		_, _, err := catalog.Catalog{Launcher: s.Launcher}.Find(ctx, from, id)
		return err == nil
	}
	hasAnyIDs := func() bool { // berth knows the form of the ids only for an agent with an interface of its own.
		config, _ := settings.Load(from.Settings) // The launch reports a fault in them.
		profile, _ := config.Profile(request.Profile)
		kind, _ := sidecar.Kinds().Named(profile.Kind)
		_, isACP := kind.(launchspec.ACP)
		return isACP && kind.Traits().Twin == nil
	}
	_, noted := s.Panes.Store.FolderOf(id)
	return noted || uuid.Validate(id) == nil || request.Profile != "" && (len(id) >= shortestID || hasAnyIDs()) ||
		slices.ContainsFunc(s.Panes.All(), func(r records.Record) bool {
			return slices.ContainsFunc(r.Conversations(), func(c launchspec.Conversation) bool { return c.ID == id })
		}) || len(id) >= shortestID && isSaved()
}

// resumeConversation opens a pane for a conversation that has none.
func (s *Starter) resumeConversation(
	ctx context.Context, from launch.Origin, request api.Resume,
) (launched api.Launched, err error) {
	next, found, err := s.launchOfBranch(ctx, from, request)
	if !found {
		err = from.Caller.MayResumeAny()
	}
	if !found && err == nil {
		next, err = s.launchOfUnknown(ctx, from, request)
	}
	if err == nil {
		target := request.Target
		if request.Profile != "" { // The advice in a refusal must name the agent, if only the request does.
			target += " --profile " + request.Profile
		}
		next.Path = launch.Resume
		next.Record, err = inFolder(ctx, next.Site, next.Record, request, target)
	}
	if err == nil {
		launched, err = s.createOrJoin(ctx, move.Creation{Request: next}, nil)
	}
	if err != nil {
		return launched, fmt.Errorf("cannot resume %s: %w", request.Target, err)
	}
	s.Panes.MoveBranches(s.Monitor.Life, launched.Host, launched.Conversation, launched.Dir)
	if request.NewDir == "" && launched.Dir != request.Dir && launched.Host == from.Caller.Host {
		launched.Warnings = append(launched.Warnings, "the conversation goes on in "+launched.Dir+", where it ran")
	}
	return launched, nil
}

// launchOfBranch returns the launch of a conversation that an undo, a fork or a handoff has
// left behind, with the folder and the options that it had.
func (s *Starter) launchOfBranch(
	ctx context.Context, from launch.Origin, request api.Resume,
) (next launch.Request, found bool, err error) {
	for _, record := range s.Panes.All() {
		for _, branch := range record.Held() {
			if branch.Conversation.ID == request.Target && from.Caller.Reaches(record) &&
				(record.Owns(branch) || from.Caller.MayResumeAny() == nil) {
				on := record.On(branch)
				next = launch.Request{
					Record: on.Sibling(), Conversation: branch.Conversation, Relaunch: true, ArgsOf: record.Pane,
				}
				next.Record.Launch.Kind, next.Record.Lineage.Earlier, found = on.Launch.Kind, branch.Earlier, true
			}
		}
	}
	if !found {
		return next, false, nil
	}
	if request.Profile != "" {
		next.Record = next.Record.WithProfile(request.Profile)
	}
	if err := from.CheckProfile(next.Record, request.Profile); err != nil {
		return next, true, err
	}
	next.Site, err = s.SiteOn(ctx, from, next.Record.Host)
	return next, true, err
}

// launchOfUnknown returns the launch of a conversation that no record knows. Its profile and folder are those
// that berth noted when it removed its pane, or else those of the store and the agent's own files that have it.
func (s *Starter) launchOfUnknown(
	ctx context.Context, from launch.Origin, request api.Resume,
) (next launch.Request, err error) {
	last, noted := s.Panes.Store.FolderOf(request.Target)
	next.Conversation = launchspec.Conversation{ID: request.Target, Saved: true}
	host := ""
	if noted && request.Profile == "" {
		host = cmp.Or(last.Host, settings.Local)
	} else if request.Profile == "" {
		// If no store has it, the default agent says where it has looked.
		if found, site, err := (catalog.Catalog{Launcher: s.Launcher}).Find(ctx, from, request.Target); err == nil {
			last.Profile, host = found.Profile, cmp.Or(site.Host(), settings.Local)
			next.Conversation.ConfigDir = found.Dir
		}
	}
	next.Record = records.Record{
		Profile: cmp.Or(request.Profile, last.Profile, sidecar.Kinds()[0].Name()),
		Dir:     from.OwnDir(), Host: from.Caller.Host,
	}
	next.Site, err = s.ChooseSite(ctx, from, &next.Record, host, "")
	if err != nil {
		return next, err
	}
	if !noted || last.Host != next.Record.Host {
		program, err := next.Program()
		if err == nil {
			last.Dir, err = machine.FolderOf.Call(ctx, next.Site, program)
		}
		if err != nil {
			return next, err
		}
	}
	next.Record.Dir = cmp.Or(last.Dir, next.Record.Dir)
	return next, nil
}
