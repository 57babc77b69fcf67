package checkpoint

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
)

// The kinds of Change.
const (
	added    = "added"
	modified = "modified"
	deleted  = "deleted"
)

// A Change is what happens to one path.
type Change struct {
	// Path is relative to the working folder. A folder's path ends in a slash, and is listed only if no change
	// inside the folder is listed.
	Path string `json:"path"`
	// Kind is "added", "modified" or "deleted".
	Kind string `json:"kind"`
	// Call names the tool call that made the change, or the change that is taken back.
	Call string `json:"call,omitempty"`
	// Ignored is set if git ignores the path. A diff leaves it out.
	Ignored bool `json:"ignored,omitempty"`
}

// Verb returns the word for what a revert does to the path. rewritten is the word for a modified file.
func (c Change) Verb(rewritten string) string {
	return map[string]string{added: "restored", deleted: "removed", modified: rewritten}[c.Kind]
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

// made returns the edits as the agent made them, without the later changes that conflicted with them.
func (r record) made() []edit {
	edits := slices.Clone(r.Edits)
	for i, e := range edits {
		if e.Conflict != nil {
			edits[i].After = e.Conflict.Made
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

// changes converts edits to the list that the person sees.
func changes(edits []edit) []Change {
	parents := map[string]bool{}
	for _, e := range edits {
		parents[path.Dir(string(e.Path))] = true
	}
	var list []Change
	add := func(e edit, name string, was, is bool) {
		change := Change{Path: name, Kind: modified, Call: e.Call, Ignored: e.Private}
		switch {
		case !was && !is:
			return
		case !is:
			change.Kind = deleted
		case !was:
			change.Kind = added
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
func (s *Store) Diff(ctx context.Context, turn string, colour bool) (_ []byte, err error) {
	defer s.explain("show the changes", &err)
	records, err := s.records(turn)
	var patch bytes.Buffer
	for _, r := range records {
		shown := slices.DeleteFunc(r.made(), func(e edit) bool { return e.Private })
		if err := s.writePatch(ctx, &patch, shown, colour); err != nil {
			return nil, err
		}
	}
	return patch.Bytes(), err
}

func (s *Store) writePatch(ctx context.Context, patch io.Writer, edits []edit, colour bool) error {
	if len(edits) == 0 {
		return nil
	}
	lock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	before, err := s.tree(ctx, edits, func(e edit) state { return e.Before })
	if err != nil {
		return err
	}
	after, err := s.tree(ctx, edits, func(e edit) state { return e.After })
	if err != nil {
		return err
	}
	when := "--color=never"
	if colour {
		when = "--color=always"
	}
	return s.objects().Config("core.quotePath=false").Stream(ctx, nil, patch, "diff-tree", "--patch",
		"--find-renames", when, before, after)
}

// tree writes one side of the edits as a git tree.
func (s *Store) tree(ctx context.Context, edits []edit, side func(edit) state) (string, error) {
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
	g := s.objects().Env("GIT_INDEX_FILE", scratch+"/index").Config("core.protectNTFS=false", "core.protectHFS=false")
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
