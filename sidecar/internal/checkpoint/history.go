package checkpoint

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"strings"

	"github.com/berth/berth/sidecar/internal/git"
)

// The kinds of Change.
const (
	Added    = "added"
	Modified = "modified"
	Deleted  = "deleted"
)

// A Change is what happens to one path.
type Change struct {
	// Path starts at the working folder. A folder's ends in a slash, and is
	// listed only if no change inside it speaks for it.
	Path string `json:"path"`
	// Kind is Added, Modified or Deleted.
	Kind string `json:"kind"`
}

// Files is what one turn did to the working folder.
type Files struct {
	Changes []Change `json:"changes,omitempty"`
	// NotUndoable is the reason that the turn's files cannot be undone, or "".
	NotUndoable string `json:"not_undoable,omitempty"`
}

// Files returns what each of the turns did. It waits for no checkpoint.
func (s *Store) Files(ctx context.Context, turns []string) []Files {
	all := make([]Files, len(turns))
	for i, turn := range turns {
		if err := ctx.Err(); err != nil {
			all[i].NotUndoable = err.Error()
		} else if r, err := s.place().undoable(turn); err != nil {
			all[i].NotUndoable = err.Error()
		} else {
			all[i].Changes = changes(r.Edits)
		}
	}
	return all
}

// Knows reports whether a checkpoint was ever begun for the turn.
func (s *Store) Knows(turn string) bool {
	_, err := s.place().read(key(turn))
	return err == nil || s.place().spoiled(key(turn)) != ""
}

// changes puts edits in a person's terms.
func changes(edits []edit) []Change {
	parents := map[string]bool{}
	for _, e := range edits {
		parents[path.Dir(string(e.Path))] = true
	}
	var list []Change
	add := func(name string, was, is bool) {
		switch {
		case was && is:
			list = append(list, Change{name, Modified})
		case was:
			list = append(list, Change{name, Deleted})
		case is:
			list = append(list, Change{name, Added})
		}
	}
	for _, e := range edits {
		name, was, is := string(e.Path), e.Before.Kind == folder, e.After.Kind == folder
		add(name, e.Before.hasContent(), e.After.hasContent())
		if was && is || !parents[name] {
			add(name+"/", was, is)
		}
	}
	return list
}

// Diff returns a turn's changes as a git patch.
func (s *Store) Diff(ctx context.Context, turn string, colour bool) ([]byte, error) {
	patch, err := s.diff(ctx, turn, colour)
	if err != nil {
		return nil, fmt.Errorf("cannot show the changes in %s: %w", s.place().work, err)
	}
	return patch, nil
}

func (s *Store) diff(ctx context.Context, turn string, colour bool) ([]byte, error) {
	r, err := s.place().undoable(turn)
	if err != nil || len(r.Edits) == 0 {
		return nil, err
	}
	g, err := s.objects()
	if err != nil {
		return nil, err
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	before, err := s.tree(ctx, g, r.Edits, func(e edit) state { return e.Before })
	if err != nil {
		return nil, err
	}
	after, err := s.tree(ctx, g, r.Edits, func(e edit) state { return e.After })
	if err != nil {
		return nil, err
	}
	when := "--color=never"
	if colour {
		when = "--color=always"
	}
	var patch bytes.Buffer
	err = g.Config("core.quotePath=false").Stream(ctx, nil, &patch, "diff-tree", "--patch", "--find-renames", when, before, after)
	return patch.Bytes(), err
}

// tree writes one side of the edits as a git tree.
func (s *Store) tree(ctx context.Context, g git.Git, edits []edit, side func(edit) state) (string, error) {
	scratch, err := os.MkdirTemp(s.place().dir, ".index")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	var listing strings.Builder
	for _, e := range edits {
		if st := side(e); st.hasContent() {
			fmt.Fprintf(&listing, "%s %s\t%s\x00", gitMode(st), st.Blob, e.Path)
		}
	}
	// Nothing is checked out from this index, so no name is dangerous in it.
	g = g.Env("GIT_INDEX_FILE", scratch+"/index").Config("core.protectNTFS=false", "core.protectHFS=false")
	if _, err := g.Feed(ctx, listing.String(), "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	return g.Run(ctx, "write-tree")
}

func gitMode(st state) string {
	switch {
	case st.Kind == symlink:
		return "120000"
	case st.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}
