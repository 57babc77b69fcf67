package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"github.com/berth/berth/sidecar/internal/git"
	"github.com/berth/berth/sidecar/internal/kept"
)

// scratchName is where a file is written before it takes its place. The name
// is fixed, so that a second attempt clears what a crash left.
const scratchName = ".berth-undo.tmp"

// An Application says how a plan is carried out.
type Application struct {
	// Name is the turn that it is recorded as, so that reverting that turn is the redo.
	Name, Pane string
	// Shelf gets a copy of each file that it replaces or removes, with that Cause.
	Shelf kept.Shelf
	Cause kept.Cause
}

// Apply carries out a plan, risks and all, and returns the folder of the copies that
// it kept, if any. It refuses if a file has changed since the plan was made.
//
// After a crash or an error, applying this plan or a new one for the same
// turns, under the same name, finishes the job.
func (s *Store) Apply(ctx context.Context, plan Plan, how Application) (copies string, err error) {
	defer s.tidyIfDue(ctx)
	keep := func(g git.Git, steps []edit) (err error) {
		copies, err = s.keepCopies(ctx, g, plan.goals, steps, how)
		return err
	}
	if err := s.apply(ctx, plan, record{id: key(how.Name), Pane: how.Pane}, keep); err != nil {
		return copies, fmt.Errorf("cannot revert the files in %s: %w", s.place().work, err)
	}
	return copies, nil
}

func (s *Store) apply(ctx context.Context, plan Plan, r record, keep func(git.Git, []edit) error) error {
	g, err := s.objects()
	if err != nil {
		return err
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	r.Began = time.Now()
	now, heads, err := s.survey(ctx, plan.goals)
	if err != nil {
		return err
	}
	steps := route(plan.goals, now)
	planned := byPath(plan.steps)
	for _, step := range steps {
		if was, ok := planned[step.Path]; !ok || !expected(step.Before, was.After, was.Before) {
			return fmt.Errorf("%q changed just now; try again", step.Path)
		}
	}
	if err := checkPresent(ctx, g, steps); err != nil {
		return err
	}
	if err := keep(g, steps); err != nil {
		return err
	}
	earlier, _ := s.place().read(r.id) // There is none, unless an attempt was cut short.
	r.Heads, r.Edits, r.Whole, r.Ended = heads, resumed(earlier.Edits, steps), true, time.Now()
	if err := errors.Join(s.place().write(r), syncFile(s.place().path("turns", r.id))); err != nil {
		return err
	}
	// Giving up halfway would serve the caller worse than finishing late.
	return carryOut(context.WithoutCancel(ctx), g, s.place().work, steps, now)
}

func byPath(edits []edit) map[filename]edit {
	m := make(map[filename]edit, len(edits))
	for _, e := range edits {
		m[e.Path] = e
	}
	return m
}

// resumed joins the steps of an earlier attempt with those that remain.
func resumed(earlier, steps []edit) []edit {
	all := byPath(earlier)
	for _, step := range steps {
		if was, ok := all[step.Path]; ok && expected(step.Before, was.After, was.Before) {
			step.Before = was.Before
		}
		all[step.Path] = step
	}
	edits := slices.Collect(maps.Values(all))
	sortEdits(edits)
	return edits
}

func syncFile(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// carryOut changes the working folder, and nothing outside it.
func carryOut(ctx context.Context, g git.Git, work string, steps []edit, now manifest) (err error) {
	root, err := os.OpenRoot(work)
	if err != nil {
		return err
	}
	defer root.Close()
	// Folders get their modes last, since a read-only one takes no files.
	modes := map[string]fs.FileMode{}
	defer func() {
		for _, dir := range slices.Backward(slices.Sorted(maps.Keys(modes))) {
			err = errors.Join(err, root.Chmod(dir, modes[dir]))
		}
	}()
	for _, step := range steps {
		if dir := path.Dir(string(step.Path)); now[dir].Kind == folder && now[dir].Mode&0o200 == 0 {
			if err := root.Chmod(dir, now[dir].Mode|0o200); err != nil {
				return err
			}
			modes[dir] = now[dir].Mode
		}
	}
	for _, step := range slices.Backward(steps) {
		swapped := (step.Before.Kind == folder) != (step.After.Kind == folder)
		if step.Before.Kind != absent && (step.After.Kind == absent || swapped) {
			if err := root.Remove(string(step.Path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			delete(modes, string(step.Path))
		}
	}
	for _, step := range steps {
		if step.After.Kind != folder {
			continue
		}
		if err := root.Mkdir(string(step.Path), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		modes[string(step.Path)] = step.After.Mode
	}
	return eachContent(ctx, g, steps, func(step edit, content []byte) error {
		if err := restore(root, string(step.Path), step.After, content); err != nil {
			return fmt.Errorf("restoring %q: %w", step.Path, err)
		}
		return nil
	})
}

// restore puts a file or a link in place in one move.
func restore(root *os.Root, name string, want state, content []byte) (err error) {
	scratch := path.Join(path.Dir(name), scratchName)
	_ = root.Remove(scratch)
	if want.Kind == symlink {
		err = root.Symlink(string(content), scratch)
	} else if err = root.WriteFile(scratch, content, 0o600); err == nil {
		err = root.Chmod(scratch, want.Mode)
	}
	if err == nil {
		err = root.Rename(scratch, name)
	}
	if err != nil {
		_ = root.Remove(scratch)
	}
	return err
}

// clearScratch removes what a crash in restore left beside the goals.
func clearScratch(work string, goals map[string]goal) {
	root, err := os.OpenRoot(work)
	if err != nil {
		return
	}
	defer root.Close()
	cleared := map[string]bool{}
	for name := range goals {
		if dir := path.Dir(name); !cleared[dir] {
			cleared[dir] = true
			_ = root.Remove(path.Join(dir, scratchName))
		}
	}
}
