package checkpoint

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/berth/berth/sidecar/internal/fspath"
)

// A Request says what to revert.
type Request struct {
	// Turns has the oldest first. Pane is the one that asks.
	Turns []string
	Pane  string
	// Only limits the revert to these files and folders, and Keep excludes those. They are absolute paths.
	Only, Keep []string
	// Merge keeps what has happened to the files since the turns.
	Merge bool
}

// A Plan is a way to revert some turns.
type Plan struct {
	// Changes is what applying the plan does.
	Changes []Change
	// Risks says what work the plan could lose, a line for each. Any risk needs --force.
	Risks []string
	// Conflicts has the paths at which a merge failed. The plan leaves them alone.
	Conflicts []string
	// Left is what the turns changed and the plan cannot take back.
	Left []Left
	// Others has the paths that somebody else changed in those turns. Their changes stay.
	Others []string
	// Unmatched has the paths of the request at which the turns changed nothing.
	Unmatched []string
	// Digest differs between two plans that would do different things.
	Digest string

	records    []record
	netChanges map[string]netChange
	steps      []edit
}

// A netChange is the combined effect of some turns on one path. A revert takes the path from end to start.
type netChange struct {
	start, end state
	// interrupted is set if somebody else changed the path between two of the turns. conflicted is set if that
	// happened during a turn, and the changes do not merge.
	interrupted, conflicted bool
	// unsure is [edit.Unsure] of any of the turns.
	unsure bool
	// skipped has other people's versions that the agent then changed, and that going back to start would lose.
	skipped []state
	// call is the last tool call that changed the path.
	call string
}

// with returns the net change extended by the next edit of its path.
func (g netChange) with(e edit) netChange {
	if g.end != e.Before {
		g.interrupted, g.skipped = true, append(g.skipped, e.Before)
	}
	if e.Conflict != nil {
		g.conflicted, g.skipped = true, append(g.skipped, e.Conflict.Skipped...)
	}
	g.end, g.call, g.unsure = e.After, e.Call, g.unsure || e.Unsure
	return g
}

// Plan works out how to revert some turns. It changes nothing in the working
// folder, and fails if a turn is not undoable.
func (s *Store) Plan(ctx context.Context, request Request) (_ Plan, err error) {
	defer s.explain("revert the files", &err)
	if len(request.Turns) == 0 {
		return Plan{}, nil
	}
	lock, err := s.lock(ctx)
	if err != nil {
		return Plan{}, err
	}
	defer lock.Close()
	records, err := s.records(request.Turns...)
	if err == nil {
		err = s.withoutReverted(ctx, records)
	}
	if err != nil {
		return Plan{}, err
	}
	plan := s.planNetChanges(records, request, s.searchIgnoredFolders(ctx, records))
	now, heads, err := s.scanAtRisk(ctx, plan.netChanges)
	if err == nil && request.Merge {
		heads = nil // A commit is one more thing that has happened since, and stays.
		plan.Conflicts, err = s.mergeWithPresent(ctx, plan, now)
	}
	if err != nil {
		return Plan{}, err
	}
	plan.steps = stepsTo(plan.netChanges, now)
	digest := sha256.New()
	for i, step := range plan.steps {
		if reason := cmp.Or(s.whyUncopyable(step.Before), s.whyUncopyable(step.After)); reason != "" {
			return Plan{}, fmt.Errorf("%q %s; move it away, or spare it with --keep", step.Path, reason)
		}
		plan.steps[i].Call = plan.netChanges[string(step.Path)].call
		fmt.Fprintf(digest, "%q %v %v\n", step.Path, step.Before, step.After)
	}
	plan.Changes, plan.Digest = changes(plan.steps), hex.EncodeToString(digest.Sum(nil))
	plan.Others = slices.DeleteFunc(plan.Others, func(name string) bool {
		g, planned := plan.netChanges[name]
		return displaced(plan.netChanges, name) || planned && g.risk(now[name].state) != ""
	})
	plan.Risks = slices.Concat(fileRisks(plan), s.headRisks(records[0].Heads, heads),
		s.paneRisks(records, request.Pane))
	return plan, nil
}

// planNetChanges returns a plan with the net changes of the records. It adds to left what cannot be reverted.
func (s *Store) planNetChanges(records []record, request Request, left []Left) Plan {
	plan := Plan{records: records, netChanges: map[string]netChange{}, Left: left}
	for _, r := range records {
		for _, e := range r.Edits {
			name := string(e.Path)
			// A record of format 1 may have an agent's transcript among its edits.
			if whose := s.bounds().owner(filepath.Join(s.place().work, name)); whose != "" {
				plan.Left = append(plan.Left, Left{name, "is part of " + whose})
				continue
			}
			g, seen := plan.netChanges[name]
			if !seen {
				g = netChange{start: e.Before, end: e.Before}
			}
			plan.netChanges[name] = g.with(e)
		}
		plan.Left, plan.Others = append(plan.Left, r.Left...), append(plan.Others, texts(r.Others)...)
	}
	chosen := s.selectionOf(request, plan.netChanges)
	plan.Unmatched = chosen.unmatched
	// A path that the turns changed and then changed back needs no revert.
	maps.DeleteFunc(plan.netChanges, func(name string, g netChange) bool {
		return g.start == g.end && !g.interrupted || !chosen.has(name)
	})
	for name, g := range plan.netChanges {
		if g.start.hasContent() && chosen.sparesInside(name) {
			delete(plan.netChanges, name)
			plan.Left = append(plan.Left, Left{name, "has to stay a folder, since it holds a path that is spared"})
		}
	}
	plan.Left = slices.DeleteFunc(plan.Left, func(l Left) bool { return !chosen.has(l.Path) })
	slices.SortFunc(plan.Left, func(a, b Left) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Reason, b.Reason))
	})
	slices.Sort(plan.Others)
	plan.Left, plan.Others = slices.Compact(plan.Left), slices.Compact(plan.Others)
	return plan
}

// scanAtRisk checkpoints all that reverting the net changes could overwrite, ignored or not.
func (s *Store) scanAtRisk(ctx context.Context, netChanges map[string]netChange) (manifest, heads, error) {
	clearScratch(s.place().work, netChanges)
	wanted := map[string]bool{}
	for name := range netChanges {
		wanted[name] = true
		for parent := range parents(name) {
			wanted[parent] = true
		}
	}
	override := func(name string) treatment {
		if wanted[name] || displaced(netChanges, name) {
			return copyPath
		}
		return skipPath
	}
	return s.scan(ctx, scanOptions{known: s.place().latest, override: override, keep: storeInPack})
}

// A selection is the paths that a revert is limited to, and those that it excludes. They are absolute, and have
// their links followed.
type selection struct {
	work       string
	only, keep []string
	// unmatched has the paths, as they were given, that hold none of the net changes.
	unmatched []string
}

// selectionOf returns the request's paths. A link that is itself among the net changes stands only for itself.
func (s *Store) selectionOf(request Request, netChanges map[string]netChange) selection {
	c, names := selection{work: s.place().work}, slices.Collect(maps.Keys(netChanges))
	follow := func(given []string) (all []string) {
		for _, path := range slices.Compact(slices.Sorted(slices.Values(given))) {
			var paths []string
			for _, name := range s.namesOf([]string{path}) {
				paths = append(paths, fspath.From(c.work, name))
				if _, changed := netChanges[name]; changed {
					break
				}
			}
			if !slices.ContainsFunc(names, func(name string) bool { return c.within(name, paths) }) {
				c.unmatched = append(c.unmatched, path)
			}
			all = append(all, paths...)
		}
		return all
	}
	c.only, c.keep = follow(request.Only), follow(request.Keep)
	slices.Sort(c.unmatched)
	return c
}

func (c selection) within(name string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return fspath.Holds(path, fspath.From(c.work, name)) })
}

// has reports whether the revert is to include a path.
func (c selection) has(name string) bool {
	return (len(c.only) == 0 || c.within(name, c.only)) && !c.within(name, c.keep)
}

// sparesInside reports whether a path that is spared lies in a folder of that name.
func (c selection) sparesInside(name string) bool {
	folder := fspath.From(c.work, name)
	return slices.ContainsFunc(c.keep, func(path string) bool { return fspath.Holds(folder, filepath.Dir(path)) })
}
