package checkpoint

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/berth/berth/sidecar/internal/fspath"
)

// This file has what it takes to revert one turn out of order, while the later ones stay.

// mergeWithPresent changes a plan's net changes so that they keep all that has happened to their paths since the
// turns. It drops those that do not merge with that, and returns their paths.
func (s *Store) mergeWithPresent(ctx context.Context, plan Plan, now manifest) (conflicts []string, _ error) {
	edits := allByPath(editsOf(plan.records))
	for name, g := range plan.netChanges {
		is := now[name].state
		without, clean, err := s.revertEdits(ctx, is, edits[filename(name)])
		if err != nil {
			return nil, err
		}
		plan.netChanges[name] = netChange{start: without, end: is, call: g.call, unsure: g.unsure}
		if !clean {
			conflicts = append(conflicts, name)
		}
	}
	for _, step := range stepsTo(plan.netChanges, now) {
		if _, planned := plan.netChanges[string(step.Path)]; !planned && step.Before.Kind != absent {
			conflicts = append(conflicts, string(step.Path))
		}
	}
	maps.DeleteFunc(plan.netChanges, func(name string, g netChange) bool {
		return g.start == g.end || slices.ContainsFunc(conflicts, func(other string) bool {
			return fspath.Holds(name, other) || fspath.Holds(other, name)
		})
	})
	slices.Sort(conflicts)
	return conflicts, nil
}

// revertEdits returns a path's state without some of its edits, which have the oldest first. If they do not merge,
// it returns the state as it is, and false.
func (s *Store) revertEdits(ctx context.Context, is state, edits []edit) (_ state, clean bool, err error) {
	without := is
	for _, e := range slices.Backward(edits) {
		switch {
		case without.Kind == folder && e.Before.Kind == folder && e.After.Kind != folder:
			continue // Somebody has made the folder again.
		case e.Conflict != nil && without != e.Before:
			return is, false, nil
		}
		without, clean, err = s.revertStep(ctx, without, step{before: e.Before, after: e.After})
		if err != nil || !clean {
			return is, false, err
		}
	}
	return without, true, nil
}

// markReverted notes in the records of a plan's turns the name of their revert.
func (p place) markReverted(plan Plan, name string) error {
	for _, planned := range plan.records {
		r, err := p.read(planned.id)
		if err == nil {
			r.RevertedBy = append(r.RevertedBy, name)
			err = p.write(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// BackName returns the name under which it is recorded that an undo, a redo or a revert was taken back.
func BackName(name string) string { return "back-" + name }

// NoteTakenBack records that what [Store.Apply] did under a name does not hold any more for the chosen paths, since
// they have been put back in another way. It changes nothing in the working folder.
func (s *Store) NoteTakenBack(name string, chosen func(path string) bool) error {
	if !s.Knows(name) {
		return nil
	}
	applied, err := s.place().read(key(name))
	if err != nil {
		return err
	}
	now := time.Now()
	r := record{
		id: key(partName(BackName(name), s.nextPart(BackName(name)))), Pane: applied.Pane,
		Began: now, Ended: now, Whole: true, Reverts: []time.Time{applied.Began},
	}
	for _, e := range applied.Edits {
		if chosen(string(e.Path)) {
			r.Edits = append(r.Edits, edit{Path: e.Path, Before: e.After, After: e.Before})
		}
	}
	return s.place().write(r)
}

// isReverted reports whether a turn was reverted, and none of that has been taken back.
func (s *Store) isReverted(r record) bool {
	return slices.ContainsFunc(r.RevertedBy, func(name string) bool { return !s.Knows(BackName(name)) })
}

// reverts returns the records of all reverts, the oldest first. If some of a revert has been taken back, it counts
// only for the other paths that it changed.
func (s *Store) reverts() []record {
	all := slices.Collect(s.place().recordsWith(`"taken"`))
	for i, revert := range all {
		if takenBack, err := s.records(BackName(revert.Name)); err == nil {
			holds := byPath(revert.Edits)
			for _, e := range editsOf(takenBack) {
				delete(holds, e.Path)
			}
			all[i].Taken = slices.DeleteFunc(revert.Taken, func(e edit) bool { return holds[e.Path].Path == "" })
		}
	}
	slices.SortFunc(all, func(a, b record) int { return a.Began.Compare(b.Began) })
	return all
}

// withoutReverted rewrites records as they would be if the reverted turns had never changed a file. An undo then
// neither brings such a turn back, nor takes its revert for somebody else's work.
func (s *Store) withoutReverted(ctx context.Context, records []record) error {
	for _, revert := range s.reverts() {
		taken := allByPath(revert.Taken)
		for i, r := range records {
			switch {
			case revert.takesBack(r):
				records[i].Edits = slices.DeleteFunc(r.Edits, func(e edit) bool { return taken[e.Path] != nil })
			case slices.ContainsFunc(revert.Reverts, r.Ended.After) && r.Began.Before(revert.Began):
				if err := s.rebase(ctx, r.Edits, taken); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// rebase takes earlier edits out of both sides of some edits. One for which that does not merge stays as it is.
func (s *Store) rebase(ctx context.Context, edits []edit, earlier map[filename][]edit) error {
	for i, e := range edits {
		before, cleanBefore, errBefore := s.revertEdits(ctx, e.Before, earlier[e.Path])
		after, cleanAfter, errAfter := s.revertEdits(ctx, e.After, earlier[e.Path])
		if err := cmp.Or(errBefore, errAfter); err != nil {
			return err
		}
		if cleanBefore && cleanAfter {
			edits[i].Before, edits[i].After = before, after
		}
	}
	return nil
}

func editsOf(records []record) (all []edit) {
	for _, r := range records {
		all = append(all, r.Edits...)
	}
	return all
}

func allByPath(edits []edit) map[filename][]edit {
	m := map[filename][]edit{}
	for _, e := range edits {
		m[e.Path] = append(m[e.Path], e)
	}
	return m
}
