package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/berth/berth/sidecar/internal/git"
	"github.com/berth/berth/sidecar/internal/kept"
)

// keepCopies puts on the shelf all that the steps will replace or remove, and returns
// the folder of those copies. The versions that they pass over get sets of their own.
func (s *Store) keepCopies(ctx context.Context, g git.Git, goals map[string]goal, steps []edit, how Application) (string, error) {
	var replaced []edit
	var buried [][]edit
	for _, step := range steps {
		if step.Before.hasContent() {
			replaced = append(replaced, edit{Path: step.Path, After: step.Before})
		}
		versions := slices.DeleteFunc(slices.Clone(goals[string(step.Path)].buried), func(st state) bool { return !st.hasContent() })
		for i, version := range versions {
			if i == len(buried) {
				buried = append(buried, nil)
			}
			buried[i] = append(buried[i], edit{Path: step.Path, After: version})
		}
	}
	for _, versions := range buried {
		overwritten := Application{Shelf: how.Shelf, Cause: kept.Overwritten}
		if _, err := s.keepSet(ctx, g, versions, overwritten); err != nil {
			return "", err
		}
	}
	return s.keepSet(ctx, g, replaced, how)
}

// keepSet makes a set of the states that the edits lead to, if there are any.
func (s *Store) keepSet(ctx context.Context, g git.Git, versions []edit, how Application) (string, error) {
	if len(versions) == 0 {
		return "", nil
	}
	set, err := how.Shelf.AddToBatch(how.Name, s.place().work, how.Cause)
	if err != nil {
		return "", err
	}
	err = eachContent(ctx, g, versions, func(e edit, content []byte) error {
		if e.After.Kind == symlink {
			return set.Put(string(e.Path), fs.ModeSymlink, content)
		}
		return set.Put(string(e.Path), e.After.Mode, content)
	})
	if err != nil {
		return "", errors.Join(err, set.Delete())
	}
	return set.Path, nil
}
