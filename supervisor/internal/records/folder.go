package records

import (
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
)

// FollowAgent makes dir the pane's folder, because its agent has gone to work there.
func (r *Record) FollowAgent(dir string) {
	if dir == "" || dir == r.Dir {
		return
	}
	if kind, err := sidecar.Kinds().Named(r.Launch.Kind); err == nil {
		r.Args = launchspec.AnchorArgs(kind, r.Args, r.Dir)
	}
	r.Visited = slices.DeleteFunc(slices.Clone(r.Visited), func(old string) bool { return old == dir || old == r.Dir })
	r.Visited = append(r.Visited, r.Dir)
	r.Dir = dir
}

// Renamed returns the record after the folder from was renamed, with all that lies in it.
// It also returns the new name of each of the record's folders that has one.
func (r Record) Renamed(from, to string) (_ Record, renamed map[string]string) {
	renamed = map[string]string{}
	rename := func(dir string) string {
		if !strings.HasPrefix(dir+"/", from+"/") {
			return dir
		}
		renamed[dir] = to + strings.TrimPrefix(dir, from)
		return renamed[dir]
	}
	r.Dir = rename(r.Dir)
	r.Visited, r.Lineage.Left = slices.Clone(r.Visited), slices.Clone(r.Lineage.Left)
	for _, dirs := range [][]string{r.Visited, r.Lineage.Left} {
		for i, dir := range dirs {
			dirs[i] = rename(dir)
		}
	}
	r.Lineage.Branches = slices.Clone(r.Lineage.Branches)
	for i, branch := range r.Lineage.Branches {
		r.Lineage.Branches[i].Dir = rename(branch.Dir)
	}
	// FollowAgent has made the paths among the arguments absolute.
	r.Args = slices.Clone(r.Args)
	for i, arg := range r.Args {
		path := arg
		if strings.HasPrefix(arg, "-") {
			_, path, _ = strings.Cut(arg, "=")
		}
		if strings.HasPrefix(path+"/", from+"/") {
			r.Args[i] = strings.TrimSuffix(arg, path) + to + strings.TrimPrefix(path, from)
		}
	}
	return r, renamed
}

// WorkedIn reports whether dir is the pane's folder, or was before its agent left it.
func (r Record) WorkedIn(dir string) bool { return r.Dir == dir || slices.Contains(r.Visited, dir) }

// WithoutVisited returns the record of a pane that goes on away from the folders that it has
// visited. Its turns there can then be looked at, and no longer undone.
func (r Record) WithoutVisited() Record {
	for _, dir := range r.Visited {
		r.Lineage = r.Lineage.Leaving(dir)
	}
	r.Visited = nil
	return r
}

// InWorktree returns the record of a pane that goes on in the folder dir of a new worktree.
func (r Record) InWorktree(top, dir string) Record {
	r = r.WithoutVisited()
	r.Dir, r.Worktrees = dir, append(slices.Clip(r.Worktrees), top)
	return r
}
