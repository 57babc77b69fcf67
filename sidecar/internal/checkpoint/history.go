package checkpoint

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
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
	// Call names the tool call that made the change, or the change that is taken back.
	Call string `json:"call,omitempty"`
	// Ignored is set if git ignores the path. A diff leaves it out.
	Ignored bool `json:"ignored,omitempty"`
}

// Verb says what a revert's change does to its path, given the word for new content.
func (c Change) Verb(rewritten string) string {
	return map[string]string{Added: "restored", Deleted: "removed", Modified: rewritten}[c.Kind]
}

// Files is what one turn did to the working folder.
type Files struct {
	// Changes is the agent's, and Others has the paths that somebody else changed meanwhile.
	Changes []Change `json:"changes"`
	Others  []string `json:"others,omitempty"`
	// Left is what else the agent changed, which cannot be taken back.
	Left []Left `json:"left,omitempty"`
	// NotUndoable is the reason that the turn's files cannot be undone, or "".
	NotUndoable string `json:"not_undoable,omitempty"`
}

// Files returns what a turn did. It waits for no checkpoint.
func (s *Store) Files(turn string) (files Files) {
	records, err := s.records(turn)
	if err != nil {
		return Files{NotUndoable: err.Error()}
	}
	for _, r := range records {
		files.Changes = append(files.Changes, changes(r.made())...)
		files.Others, files.Left = append(files.Others, texts(r.Others)...), append(files.Left, r.Left...)
	}
	return files
}

// made returns the edits as the agent made them, without what clashed with them later.
func (r record) made() []edit {
	edits := slices.Clone(r.Edits)
	for i, e := range edits {
		if e.Clash != nil {
			edits[i].After = e.Clash.Made
		}
	}
	return edits
}

func texts(names []filename) (all []string) {
	for _, name := range names {
		all = append(all, string(name))
	}
	return all
}

// changes puts edits in a person's terms.
func changes(edits []edit) []Change {
	parents := map[string]bool{}
	for _, e := range edits {
		parents[path.Dir(string(e.Path))] = true
	}
	var list []Change
	add := func(e edit, name string, was, is bool) {
		change := Change{Path: name, Kind: Modified, Call: e.Call, Ignored: e.Private}
		switch {
		case !was && !is:
			return
		case !is:
			change.Kind = Deleted
		case !was:
			change.Kind = Added
		}
		list = append(list, change)
	}
	for _, e := range edits {
		name, was, is := string(e.Path), e.Before.Kind == folder, e.After.Kind == folder
		add(e, name, e.Before.isFile(), e.After.isFile())
		if was && is || !parents[name] {
			add(e, name+"/", was, is)
		}
	}
	return list
}

// Diff returns a turn's changes as a git patch, less the files that git ignores.
func (s *Store) Diff(ctx context.Context, turn string, colour bool) ([]byte, error) {
	patch, err := s.diff(ctx, turn, colour)
	if err != nil {
		return nil, fmt.Errorf("cannot show the changes in %s: %w", s.place().work, err)
	}
	return patch, nil
}

func (s *Store) diff(ctx context.Context, turn string, colour bool) ([]byte, error) {
	records, err := s.records(turn)
	var patch []byte
	for _, r := range records {
		part, err := s.patch(ctx, slices.DeleteFunc(r.made(), func(e edit) bool { return e.Private }), colour)
		if err != nil {
			return nil, err
		}
		patch = append(patch, part...)
	}
	return patch, err
}

func (s *Store) patch(ctx context.Context, edits []edit, colour bool) ([]byte, error) {
	if len(edits) == 0 {
		return nil, nil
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
	before, err := s.tree(ctx, g, edits, func(e edit) state { return e.Before })
	if err != nil {
		return nil, err
	}
	after, err := s.tree(ctx, g, edits, func(e edit) state { return e.After })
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
