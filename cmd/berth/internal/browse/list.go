package browse

import (
	"path/filepath"
	"slices"

	"github.com/berth/berth/supervisor/api"
)

// A list is the left side: a folder, the target's roots, or the paths that the
// agent named.
type list struct {
	title string
	// dir is set for a folder.
	dir        string
	showsNamed bool
	items      []item
	truncated  bool
	// cursor is an index of items, and top the first that is shown.
	cursor, top int
}

type item struct {
	label, path string
	// kind is empty for a path that has not been looked at.
	kind api.FileType
	size int64
}

// parentLabel leads up. Its item has no path if that is to the list of roots.
const parentLabel = "../"

func (b *browser) folderList(listing api.FileListing) list {
	l := list{title: filepath.Base(listing.Path) + "/", dir: listing.Path, truncated: listing.Truncated}
	switch {
	case !slices.ContainsFunc(b.roots, func(root string) bool { return filepath.Clean(root) == listing.Path }):
		l.items = []item{{label: parentLabel, path: filepath.Dir(listing.Path), kind: api.TypeFolder}}
	case len(b.roots) > 1:
		l.items = []item{{label: parentLabel, kind: api.TypeFolder}}
	}
	l.cursor = min(len(l.items), len(listing.Entries))
	for _, entry := range listing.Entries {
		label := entry.Name
		if entry.Type == api.TypeFolder {
			label += "/"
		}
		l.items = append(l.items, item{label, filepath.Join(listing.Path, entry.Name), entry.Type, entry.Size})
	}
	return l
}

func (b *browser) rootList() list {
	l := list{title: "Roots"}
	for _, root := range b.roots {
		l.items = append(l.items, item{label: root, path: filepath.Clean(root), kind: api.TypeFolder})
	}
	return l
}

func (b *browser) namedList() list {
	l := list{title: "Named by the agent", showsNamed: true}
	for _, path := range b.named {
		l.items = append(l.items, item{label: b.short(path), path: path})
	}
	return l
}

// short spells a path from the first root, if it is in there.
func (b *browser) short(path string) string {
	if rest, err := filepath.Rel(b.roots[0], path); err == nil && filepath.IsLocal(rest) {
		return rest
	}
	return path
}

// show replaces the list. The cursor stays on its path, or, after going up, moves to the folder that was left.
func (l *list) show(next list) {
	left := *l
	*l = next
	if current, ok := left.current(); ok && left.dir == l.dir {
		l.top = left.top
		l.selectPath(current.path)
	} else if i := l.find(left.dir); i >= 0 && l.items[i].label != parentLabel && !l.showsNamed {
		l.cursor = i
	}
}

func (l *list) find(path string) int {
	return slices.IndexFunc(l.items, func(it item) bool { return it.path == path })
}

func (l *list) selectPath(path string) {
	if i := l.find(path); i >= 0 {
		l.cursor = i
	}
}

func (l *list) current() (item, bool) {
	if len(l.items) == 0 {
		return item{}, false
	}
	return l.items[l.cursor], true
}

// clampScroll brings the cursor into the list, and into sight.
func (l *list) clampScroll(rows int) {
	l.cursor = clamp(l.cursor, 0, len(l.items)-1)
	l.top = clamp(clamp(l.top, l.cursor-rows+1, l.cursor), 0, len(l.items)-rows)
}

// clamp returns low if low is above high.
func clamp(n, low, high int) int { return max(low, min(n, high)) }
