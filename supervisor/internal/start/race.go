package start

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/view"
)

// This file has the supervisor's part of a race. The command opens the panes, and follows them.

const (
	// mostEntrants is how many agents may start, set up and run their checks at once.
	mostEntrants = 16
	// largestCheck keeps a check small enough to be an argument.
	largestCheck = 64 << 10
)

// PlanRace refuses a race that cannot work, before anything is made for it, and otherwise names it and its panes.
func (s *Starter) PlanRace(ctx context.Context, c access.Caller, request api.Race) (plan api.RacePlan, err error) {
	switch {
	case len(request.Profiles) > mostEntrants:
		err = api.Errorf(api.Invalid, "a race has at most %d agents", mostEntrants)
	case len(request.Check) > largestCheck:
		err = api.Errorf(api.Invalid, "the check is longer than %d KiB; put it in a script", largestCheck>>10)
	case len(request.Profiles) == 0:
		return s.findRace(ctx, c, request)
	default:
		plan, err = s.planNewRace(ctx, c, request)
	}
	if err != nil {
		return plan, fmt.Errorf("cannot start the race: %w", err)
	}
	return plan, nil
}

func (s *Starter) planNewRace(ctx context.Context, c access.Caller, request api.Race) (api.RacePlan, error) {
	launches, err := s.checkEntrants(ctx, c, request)
	if err == nil {
		err = offerTrustOnce(ctx, launches)
	}
	if err != nil {
		return api.RacePlan{}, err
	}
	site, project := launches[0].Site, launches[0].Record
	plan := api.RacePlan{Name: request.Name, AtTop: request.Check == ""}
	plan.Check, err = chooseCheck(ctx, site, project.Dir, request.Check)
	if err != nil {
		return plan, err
	}
	for {
		if request.Name == "" { // The count keeps two races that are planned at once apart.
			plan.Name = fmt.Sprint("race", s.races.Add(1))
		}
		plan.Entrants = entrantsOf(plan.Name, request.Profiles, project.Host)
		taken, err := s.nameTakenBy(ctx, site, project.Dir, plan)
		if taken == "" || err != nil {
			return plan, err
		}
		if request.Name != "" {
			return plan, fmt.Errorf("%s; choose another name", taken)
		}
	}
}

// checkEntrants returns the launch of each profile, once all are known to be agents that the caller may launch.
func (s *Starter) checkEntrants(ctx context.Context, c access.Caller, request api.Race) ([]launch.Request, error) {
	from, err := s.OriginOf(ctx, c, request.Origin)
	if err != nil {
		return nil, err
	}
	var launches []launch.Request
	for _, profile := range request.Profiles {
		if profile == "" {
			return nil, api.Errorf(api.Invalid, "a profile is empty; separate the names with single commas")
		}
		next := launch.Request{Record: records.Record{Profile: profile, Dir: cmp.Or(request.Dir, c.Dir), Host: c.Host}}
		next.Site, err = s.ChooseSite(ctx, from, &next.Record, request.Host, request.HostDir)
		if err != nil {
			return nil, err
		}
		_, draft, err := next.Draft()
		if err != nil {
			return nil, err
		}
		if !draft.Kind.IsAgent() {
			return nil, api.Errorf(api.Invalid, "the profile %s runs no agent, so it takes no task", profile)
		}
		launches = append(launches, next)
		if first := launches[0].Record; first.Host != next.Record.Host {
			return nil, api.Errorf(api.Invalid, "%s runs on %s and %s on %s, but all need the same checkout; "+
				"name one machine with --host",
				first.Profile, machine.Describe(first.Host), profile, machine.Describe(next.Record.Host))
		}
	}
	return launches, nil
}

// offerTrustOnce is [launch.Request.OfferTrust] for several launches in one project.
func offerTrustOnce(ctx context.Context, launches []launch.Request) (refusal error) {
	var requests []sidecar.TrustRequest
	for _, next := range launches {
		err := next.OfferTrust(ctx, true)
		offer := api.OfferOf(err)
		if offer == nil {
			continue
		}
		for _, request := range offer.Requests {
			if !slices.ContainsFunc(requests, func(r sidecar.TrustRequest) bool {
				return r.File == request.File && r.Digest == request.Digest
			}) {
				requests = append(requests, request)
			}
		}
		refusal, offer.Requests = err, requests
	}
	return refusal
}

// chooseCheck returns the check that was given, or else the project's, which must be trusted.
func chooseCheck(ctx context.Context, site launch.Site, dir, given string) (string, error) {
	project, err := machine.ProjectCommands.Call(ctx, site, dir)
	if err != nil || given != "" || project.Commands.Check == "" {
		return given, err
	}
	if project.Allowed {
		return project.Commands.Check, nil
	}
	trust := []string{"berth", "trust"}
	if site.Host() != "" {
		trust = append(trust, "--host", site.Host())
	}
	return "", api.Errorf(api.Denied, "the check in %s is not trusted; give one with --check, or run: %s",
		project.File, launchspec.ShellJoin(append(trust, project.Repository)))
}

// entrantsOf names a pane for each profile: race1-claude, and race1-claude-2 if that comes again.
func entrantsOf(race string, profiles []string, host string) (entrants []api.Pane) {
	for _, profile := range profiles {
		name := race + "-" + profile
		for n := 2; slices.ContainsFunc(entrants, func(p api.Pane) bool { return p.Name == name }); n++ {
			name = fmt.Sprintf("%s-%s-%d", race, profile, n)
		}
		entrants = append(entrants, api.Pane{Name: name, Profile: profile, Race: race, Host: host})
	}
	return entrants
}

// nameTakenBy says what has one of a plan's names already, or returns "". Exited panes count, because a merge
// offers to remove all the panes of a race.
func (s *Starter) nameTakenBy(ctx context.Context, site launch.Site, dir string, plan api.RacePlan) (string, error) {
	wanted := sidecar.NewBranches{Folder: sidecar.Folder{Dir: dir, Environ: site.Environ}}
	for _, entrant := range plan.Entrants {
		wanted.Names = append(wanted.Names, entrant.Name)
	}
	for _, other := range s.Panes.All() {
		if other.Race == plan.Name {
			return fmt.Sprintf("pane %s is in a race named %q", other.Pane, plan.Name), nil
		} else if slices.Contains(wanted.Names, other.Name) {
			return fmt.Sprintf("pane %s has the name %q", other.Pane, other.Name), nil
		}
	}
	for _, name := range wanted.Names {
		if err := s.Panes.CheckName(name, ""); err != nil {
			return "", err
		}
	}
	branch, err := machine.TakenBranch.Call(ctx, site, wanted)
	if branch == "" {
		return "", err
	}
	return fmt.Sprintf("the branch %q exists", branch), nil
}

// findRace returns the panes of a race that has begun.
func (s *Starter) findRace(ctx context.Context, c access.Caller, request api.Race) (api.RacePlan, error) {
	plan := api.RacePlan{Name: request.Name, Check: request.Check, AtTop: request.Check == ""}
	racing := s.Panes.Where(func(r *records.Record) bool { return r.Race != "" && c.Reaches(*r) })
	var entrants []records.Record
	var others []string
	for _, record := range racing {
		if record.Race == request.Name {
			entrants = append(entrants, record)
			plan.Entrants = append(plan.Entrants, view.Pane(s.Panes, c, record))
		} else if !slices.Contains(others, record.Race) {
			others = append(others, record.Race)
		}
	}
	if len(entrants) == 0 {
		return plan, api.Errorf(api.NotFound, "no pane is in a race named %q; the races are: %s",
			request.Name, cmp.Or(strings.Join(others, ", "), "none"))
	}
	if plan.Check != "" {
		return plan, nil
	}
	site, _, err := s.ShellOf(ctx, c, request.Origin, entrants[0])
	if err == nil {
		plan.Check, err = chooseCheck(ctx, site, entrants[0].Dir, "")
	}
	return plan, err
}

// Score measures the work in a pane's worktree, and runs a check there.
func (s *Starter) Score(
	ctx context.Context, c access.Caller, pane records.Record, request api.Score, output io.Writer,
) (api.Scored, error) {
	if !c.MaySpeakFor(pane) { // A check could print the variables of another machine.
		return api.Scored{}, api.Errorf(api.Denied, "a pane on the host %s runs commands only on that host", c.Host)
	}
	if len(pane.Worktrees) == 0 {
		return api.Scored{}, errors.New("it has no worktree of its own")
	}
	pane.Dir = firstFolder(pane)
	site, shell, err := s.ShellOf(ctx, c, request.Origin, pane)
	if err != nil {
		return api.Scored{}, err
	}
	work := sidecar.ScoreRequest{Pane: pane.Pane, Shell: shell, Check: request.Check, AtTop: request.AtTop}
	score, err := machine.ScoreWork.Call(ctx, site, work, output)
	return api.Scored{Score: score, Seconds: pane.Status.Worked.Seconds()}, err
}

// firstFolder returns where a pane began in its worktree. Its agent may have gone on to another folder since.
func firstFolder(pane records.Record) string {
	top := pane.Worktrees[0]
	for _, dir := range append(slices.Clone(pane.Visited), pane.Dir) {
		if strings.HasPrefix(dir+"/", top+"/") {
			return dir
		}
	}
	return top
}
