package checkpoint

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/branch"
)

// Diff shows what some turns changed together, less the files that git ignores. The turns have the oldest first.
// wanted, if it is set, chooses among the paths.
func (s *Store) Diff(
	ctx context.Context, turns []string, wanted func(name string) bool, format branch.Format,
) (shown branch.Shown, err error) {
	defer s.explain("show the changes", &err)
	records, err := s.records(turns...)
	if err != nil {
		return shown, err
	}
	var edits []edit
	for _, r := range records {
		edits = append(edits, r.made()...)
	}
	edits = slices.DeleteFunc(edits, func(e edit) bool {
		return e.Private || wanted != nil && !wanted(string(e.Path))
	})
	for _, layer := range joinEdits(edits) {
		part, err := s.show(ctx, layer, format)
		if err != nil {
			return shown, err
		}
		shown.Append(part)
	}
	return shown, nil
}

// joinEdits joins the successive edits of each path into one. If somebody else changed a path between two edits,
// joining them would show that change as the agent's, so the second goes into a further layer.
func joinEdits(edits []edit) (layers [][]edit) {
	type position struct{ layer, index int }
	latest := map[filename]position{}
	for _, e := range edits {
		at, seen := latest[e.Path]
		if seen && layers[at.layer][at.index].After == e.Before {
			layers[at.layer][at.index].After = e.After
			continue
		}
		if seen {
			at.layer++
		}
		if at.layer == len(layers) {
			layers = append(layers, nil)
		}
		latest[e.Path] = position{at.layer, len(layers[at.layer])}
		layers[at.layer] = append(layers[at.layer], e)
	}
	return layers
}

func (s *Store) show(ctx context.Context, edits []edit, format branch.Format) (branch.Shown, error) {
	lock, err := s.lock(ctx)
	if err != nil {
		return branch.Shown{}, err
	}
	defer lock.Close()
	before, err := s.tree(ctx, edits, func(e edit) state { return e.Before })
	if err != nil {
		return branch.Shown{}, err
	}
	after, err := s.tree(ctx, edits, func(e edit) state { return e.After })
	if err != nil {
		return branch.Shown{}, err
	}
	return branch.Diff{From: before, To: after}.Show(ctx, s.objects(), format)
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
