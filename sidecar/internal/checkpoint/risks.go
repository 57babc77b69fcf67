package checkpoint

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/fspath"
)

// risk says what would be lost by reverting a path that is in that state, or returns "".
func (g netChange) risk(is state) string {
	switch {
	case g.conflicted:
		return "was also changed by somebody else in that turn, and the changes do not merge"
	case g.interrupted:
		return "was also changed between the turns"
	case g.unsure:
		return "changed just as the turn was reported, and may also have been changed by somebody else before that"
	case !expected(is, g.start, g.end):
		return "has changed again since"
	}
	return ""
}

func fileRisks(plan Plan) []string {
	var risks []string
	for _, step := range plan.steps {
		switch g, planned := plan.netChanges[string(step.Path)]; {
		case !planned && step.Before.Kind != absent:
			risks = append(risks, fmt.Sprintf("%q is in the way, and would be removed", step.Path))
		case planned && g.risk(step.Before) != "":
			risks = append(risks, fmt.Sprintf("%q %s", step.Path, g.risk(step.Before)))
		}
	}
	return risks
}

func (s *Store) headRisks(then, now heads) []string {
	if s.bounds().onlyNamedFiles { // No repository was looked at.
		return nil
	}
	short := func(commit string) string { return cmp.Or(fmt.Sprintf("%.8s", commit), "no commit") }
	var risks []string
	for _, repository := range slices.Sorted(maps.Keys(now)) {
		if was, is := then[repository], now[repository]; was != is {
			which := strings.TrimSuffix("HEAD of "+repository, " of ")
			risks = append(risks, fmt.Sprintf("%s has moved from %s to %s, and stays there",
				which, short(was), short(is)))
		}
	}
	return risks
}

// paneRisks names the other panes whose changes may have been attributed to these turns, and those that are
// working now and would record the revert as their own change.
func (s *Store) paneRisks(turns []record, pane string) []string {
	var risks []string
	for _, p := range places(s.root) {
		if !p.covers(s.place().work) && !s.place().covers(p.work) {
			continue
		}
		for _, id := range p.list("turns") {
			other, err := p.read(id)
			if err == nil && other.Pane != pane && other.running() {
				risks = append(risks, fmt.Sprintf("pane %s is working in %q now", other.Pane, p.work))
				continue
			}
			mixed := func(turn record) bool {
				return other.overlaps(turn) && other.mayHaveSameChange(p.work, turn, s.place().work)
			}
			if err != nil || !slices.ContainsFunc(turns, mixed) {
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

// covers reports whether the store's checkpoints include a folder. They do not if it is ignored, as the
// worktrees that an agent makes in a checkout usually are.
func (p place) covers(dir string) bool {
	if dir == p.work || !fspath.Holds(p.work, dir) {
		return dir == p.work
	}
	return reaches(p.latest(), strings.TrimPrefix(dir[len(p.work):], "/")+"/any")
}

// overlaps reports whether r ran during a finished turn of another pane. Of a
// turn whose process died, only the beginning is known.
func (r record) overlaps(turn record) bool {
	if r.Pane == turn.Pane || !r.Began.Before(turn.Ended) {
		return false
	}
	return r.running() || r.Ended.After(turn.Began) || r.Began.After(turn.Began)
}

// mayHaveSameChange reports whether r, in the folder work, may have made a change that was attributed to
// another turn. A change during two panes' tool calls is attributed to both.
func (r record) mayHaveSameChange(work string, turn record, turnWork string) bool {
	theirs := map[string]bool{}
	for _, e := range r.Edits {
		theirs[filepath.Join(work, string(e.Path))] = true
	}
	return slices.ContainsFunc(turn.Edits, func(e edit) bool {
		return !e.Named && (!r.Whole || theirs[filepath.Join(turnWork, string(e.Path))])
	})
}
