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
)

// A Request says what to revert.
type Request struct {
	// Turns has the oldest first. Pane is the one that asks.
	Turns []string
	Pane  string
	// Only limits the revert to these files and folders, and Keep spares those. They
	// are absolute paths.
	Only, Keep []string
}

// A Plan is a way to revert some turns.
type Plan struct {
	// Changes is what applying the plan does.
	Changes []Change
	// Risks says what is at stake, a line for each. Any of them needs --force.
	Risks []string
	// Left is what the turns changed and the plan cannot take back.
	Left []Left
	// Others has the paths that somebody else changed in those turns. Their changes stay.
	Others []string
	// Unmatched has the paths of the request at which the turns changed nothing.
	Unmatched []string
	// Digest differs between two plans that would do different things.
	Digest string

	goals map[string]goal
	steps []edit
}

// A goal is what some turns, taken together, did to a path.
type goal struct {
	start, end state
	// interrupted is set if something else changed the path between two of them, and
	// clashed if it did so within one, and the changes do not merge.
	interrupted, clashed bool
	// buried has the versions of others that the agent changed further, and that
	// going back to start would pass over.
	buried []state
	// call is the last tool call that changed the path.
	call string
}

// after returns the goal with one more edit.
func (g goal) after(e edit) goal {
	if g.end != e.Before {
		g.interrupted, g.buried = true, append(g.buried, e.Before)
	}
	if e.Clash != nil {
		g.clashed, g.buried = true, append(g.buried, e.Clash.Buried...)
	}
	g.end, g.call = e.After, e.Call
	return g
}

// Plan works out how to revert some turns. It changes nothing in the working
// folder, and fails if a turn is not undoable.
func (s *Store) Plan(ctx context.Context, request Request) (Plan, error) {
	plan, err := s.plan(ctx, request)
	if err != nil {
		return Plan{}, fmt.Errorf("cannot revert the files in %s: %w", s.place().work, err)
	}
	return plan, nil
}

func (s *Store) plan(ctx context.Context, request Request) (Plan, error) {
	if len(request.Turns) == 0 {
		return Plan{}, nil
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return Plan{}, err
	}
	defer unlock()
	records, err := s.records(request.Turns...)
	if err != nil {
		return Plan{}, err
	}
	plan := s.aim(records, request, s.searchIgnoredFolders(ctx, records))
	now, heads, err := s.survey(ctx, plan.goals)
	if err != nil {
		return plan, err
	}
	plan.steps = route(plan.goals, now)
	digest := sha256.New()
	for i, step := range plan.steps {
		if reason := cmp.Or(s.whyUnkept(step.Before), s.whyUnkept(step.After)); reason != "" {
			return plan, fmt.Errorf("%q %s; move it away, or spare it with --keep", step.Path, reason)
		}
		plan.steps[i].Call = plan.goals[string(step.Path)].call
		fmt.Fprintf(digest, "%q %v %v\n", step.Path, step.Before, step.After)
	}
	plan.Changes, plan.Digest = changes(plan.steps), hex.EncodeToString(digest.Sum(nil))
	plan.Others = slices.DeleteFunc(plan.Others, func(name string) bool {
		g, planned := plan.goals[name]
		return displaced(plan.goals, name) || planned && g.risk(now[name].state) != ""
	})
	plan.Risks = slices.Concat(fileRisks(plan), s.headRisks(records[0].Heads, heads), s.paneRisks(records, request.Pane))
	return plan, nil
}

// aim returns a plan that has the goals of the records, and what it will not do: what
// is left already, and more.
func (s *Store) aim(records []record, request Request, left []Left) Plan {
	plan := Plan{goals: map[string]goal{}, Left: left}
	for _, r := range records {
		for _, e := range r.Edits {
			name := string(e.Path)
			// A record of format 1 may have an agent's transcript among its edits.
			if whose := s.bounds().owner(filepath.Join(s.place().work, name)); whose != "" {
				plan.Left = append(plan.Left, Left{name, "is part of " + whose})
				continue
			}
			g, seen := plan.goals[name]
			if !seen {
				g = goal{start: e.Before, end: e.Before}
			}
			plan.goals[name] = g.after(e)
		}
		plan.Left, plan.Others = append(plan.Left, r.Left...), append(plan.Others, texts(r.Others)...)
	}
	chosen := s.selectionOf(request, plan.goals)
	plan.Unmatched = chosen.unmatched(plan.goals)
	// What the turns themselves put back is not theirs to revert.
	maps.DeleteFunc(plan.goals, func(name string, g goal) bool {
		return g.start == g.end && !g.interrupted || !chosen.has(name)
	})
	for name, g := range plan.goals {
		if g.start.hasContent() && chosen.sparesInside(name) {
			delete(plan.goals, name)
			plan.Left = append(plan.Left, Left{name, "has to stay a folder, since it holds a path that is spared"})
		}
	}
	plan.Left = slices.DeleteFunc(plan.Left, func(l Left) bool { return !chosen.has(l.Path) })
	slices.SortFunc(plan.Left, func(a, b Left) int { return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Reason, b.Reason)) })
	slices.Sort(plan.Others)
	plan.Left, plan.Others = slices.Compact(plan.Left), slices.Compact(plan.Others)
	return plan
}

// survey checkpoints all that reaching the goals could overwrite, ignored or not.
func (s *Store) survey(ctx context.Context, goals map[string]goal) (manifest, heads, error) {
	clearScratch(s.place().work, goals)
	wanted := map[string]bool{}
	for name := range goals {
		wanted[name] = true
		for parent := range parents(name) {
			wanted[parent] = true
		}
	}
	judge := func(name string) verdict {
		if wanted[name] || displaced(goals, name) {
			return cover
		}
		return passOver
	}
	return s.scan(ctx, scanOptions{known: s.place().latest, judge: judge, scopes: &scopes{}, keep: inPack})
}
