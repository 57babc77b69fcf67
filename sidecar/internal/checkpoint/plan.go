package checkpoint

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"
)

// A Plan is a way to revert some turns.
type Plan struct {
	// Changes is what applying the plan does.
	Changes []Change
	// Risks says what is at stake, a line for each. Any of them needs --force.
	Risks []string

	goals map[string]goal
	steps []edit
}

// A goal is what some turns, taken together, did to a path.
type goal struct {
	start, end state
	// interrupted is set if something else changed the path between two of them.
	interrupted bool
}

// Plan works out how to revert the turns, given oldest first, for a pane. It
// changes nothing in the working folder, and fails if a turn is not undoable.
func (s *Store) Plan(ctx context.Context, turns []string, pane string) (Plan, error) {
	plan, err := s.plan(ctx, turns, pane)
	if err != nil {
		return Plan{}, fmt.Errorf("cannot revert the files in %s: %w", s.place().work, err)
	}
	return plan, nil
}

func (s *Store) plan(ctx context.Context, turns []string, pane string) (Plan, error) {
	plan := Plan{goals: map[string]goal{}}
	if len(turns) == 0 {
		return plan, nil
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return plan, err
	}
	defer unlock()
	records := make([]record, len(turns))
	for i, turn := range turns {
		if records[i], err = s.place().undoable(turn); err != nil {
			return plan, err
		}
		for _, e := range records[i].Edits {
			g, seen := plan.goals[string(e.Path)]
			if !seen {
				g = goal{start: e.Before, end: e.Before}
			}
			plan.goals[string(e.Path)] = goal{g.start, e.After, g.interrupted || g.end != e.Before}
		}
	}
	// What the turns themselves put back is not theirs to revert.
	maps.DeleteFunc(plan.goals, func(_ string, g goal) bool { return g.start == g.end && !g.interrupted })
	now, heads, err := s.survey(ctx, plan.goals)
	if err != nil {
		return plan, err
	}
	plan.steps = route(plan.goals, now)
	plan.Changes = changes(plan.steps)
	plan.Risks = slices.Concat(fileRisks(plan), headRisks(records[0].Heads, heads), s.paneRisks(records, pane))
	return plan, s.checkKept(plan.steps)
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
	return s.scan(ctx, s.place().latest, func(name string) verdict {
		if wanted[name] || displaced(goals, name) {
			return cover
		}
		return leaveOut
	})
}

// displaced reports whether name lies in a folder that must give way to a file.
func displaced(goals map[string]goal, name string) bool {
	for parent := range parents(name) {
		if goals[parent].start.hasContent() {
			return true
		}
	}
	return false
}

// parents yields the folders above name, innermost first.
func parents(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for dir := path.Dir(name); dir != "." && yield(dir); {
			dir = path.Dir(dir)
		}
	}
}

// route returns the steps from now to where the turns started, with each
// folder ahead of what it holds.
func route(goals map[string]goal, now manifest) []edit {
	target := map[string]state{}
	for name, g := range goals {
		target[name] = g.start
	}
	for name, g := range goals {
		// Between turns, the person may have swapped a file for a folder that a
		// later turn then worked in. The file was there first.
		if displaced(goals, name) {
			target[name] = state{}
		} else if g.start.Kind != absent {
			shelter(name, target, now)
		}
	}
	for name := range now {
		if _, planned := target[name]; planned {
			continue
		}
		if displaced(goals, name) {
			target[name] = state{}
			continue
		}
		// A folder that the turns made stays for the sake of anything else in it.
		for parent := range parents(name) {
			if want, planned := target[parent]; planned && want.Kind == absent {
				target[parent] = now[parent].state
			}
		}
	}
	var steps []edit
	for name, want := range target {
		if is := now[name].state; is != want {
			steps = append(steps, edit{filename(name), is, want})
		}
	}
	sortEdits(steps)
	return steps
}

// shelter sees to it that there will be folders to hold name.
func shelter(name string, target map[string]state, now manifest) {
	for parent := range parents(name) {
		switch {
		case target[parent].Kind == folder:
		case now[parent].Kind == folder:
			target[parent] = now[parent].state
		default:
			target[parent] = state{Kind: folder, Mode: 0o755}
		}
	}
}

// expected reports whether a path is as the turns left it, or as an
// interrupted Apply did, so that nobody's work is lost with it.
func expected(is, start, end state) bool {
	midSwap := is.Kind == absent && (start.Kind == folder) != (end.Kind == folder) && start.Kind != absent
	return is == end || is == start || midSwap || is.Kind == folder && start.Kind == folder
}

func fileRisks(plan Plan) []string {
	var risks []string
	for _, step := range plan.steps {
		switch g, theirs := plan.goals[string(step.Path)]; {
		case !theirs && step.Before.Kind != absent:
			risks = append(risks, fmt.Sprintf("%q is in the way, and would be removed", step.Path))
		case g.interrupted:
			risks = append(risks, fmt.Sprintf("%q was also changed between the turns", step.Path))
		case theirs && !expected(step.Before, g.start, g.end):
			risks = append(risks, fmt.Sprintf("%q has changed again since", step.Path))
		}
	}
	return risks
}

func headRisks(then, now heads) []string {
	short := func(commit string) string {
		if commit == "" {
			return "no commit"
		}
		return fmt.Sprintf("%.8s", commit)
	}
	var risks []string
	for _, repository := range slices.Sorted(maps.Keys(now)) {
		if was, is := then[repository], now[repository]; was != is {
			which := strings.TrimSuffix("HEAD of "+repository, " of ")
			risks = append(risks, fmt.Sprintf("%s has moved from %s to %s, and stays there", which, short(was), short(is)))
		}
	}
	return risks
}

// paneRisks names the other panes whose work may have passed for the turns' own,
// and those that would take the revert for theirs.
func (s *Store) paneRisks(turns []record, pane string) []string {
	var risks []string
	for _, p := range places(s.root) {
		if !holds(p.work, s.place().work) && !holds(s.place().work, p.work) {
			continue
		}
		for _, id := range p.list("turns") {
			other, err := p.read(id)
			if err == nil && other.Pane != pane && other.running() {
				risks = append(risks, fmt.Sprintf("pane %s is working in %q now", other.Pane, p.work))
				continue
			}
			if err != nil || !slices.ContainsFunc(turns, other.overlaps) {
				continue
			}
			who := "pane " + other.Pane
			if other.Pane == pane {
				who = "this pane, before it took over the conversation,"
			}
			risks = append(risks, fmt.Sprintf("%s worked in %q at the same time", who, p.work))
		}
	}
	slices.Sort(risks)
	return slices.Compact(risks)
}

// overlaps reports whether r ran during a finished turn of another pane. Of a
// turn whose process died, only the beginning is known.
func (r record) overlaps(turn record) bool {
	if r.Pane == turn.Pane || !r.Began.Before(turn.Ended) {
		return false
	}
	return r.running() || r.Ended.After(turn.Began) || r.Began.After(turn.Began)
}

func holds(outer, inner string) bool {
	return strings.HasPrefix(inner+"/", strings.TrimSuffix(outer, "/")+"/")
}
