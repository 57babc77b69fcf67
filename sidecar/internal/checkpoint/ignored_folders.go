package checkpoint

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

// A turn's scans see only the top of an ignored folder. An undo has time to search the rest
// for what was changed while one of the turn's commands ran.

// searchTimeout bounds the search of one undo.
const searchTimeout = 10 * time.Second

// noteIgnoredFolders records what the search will need.
func (o *observer) noteIgnoredFolders(done *activity, r *record) {
	for _, c := range done.runs {
		if c.Writes == toolcall.Anywhere {
			r.Commands = append(r.Commands, c.running)
		}
	}
	if len(r.Commands) == 0 {
		return
	}
	for name, e := range o.known {
		if e.Kind == ignored && e.Mode&fs.ModeDir != 0 {
			r.IgnoredFolders = append(r.IgnoredFolders, filename(name))
		}
	}
	slices.Sort(r.IgnoredFolders)
}

// searchIgnoredFolders returns the ignored folders that the turns' commands changed, except those that the
// records already list as left.
func (s *Store) searchIgnoredFolders(ctx context.Context, records []record) (found []Left) {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	var folders []string
	var commands []span
	var named []Left
	for _, r := range records {
		folders, commands = append(folders, texts(r.IgnoredFolders)...), append(commands, r.Commands...)
		named = append(named, r.Left...)
	}
	duringCommand := func(at time.Time) bool {
		return slices.ContainsFunc(commands, func(command span) bool { return command.contains(at) })
	}
	slices.Sort(folders)
	for _, name := range slices.Compact(folders) {
		left := Left{name + "/", ignoredFolder}
		if slices.Contains(named, left) {
			continue
		}
		changed, err := fspath.AnyChanged(ctx, filepath.Join(s.place().work, name), duringCommand)
		if err != nil {
			left.Reason += ", and too large to search for changes"
		}
		if changed || err != nil {
			found = append(found, left)
		}
	}
	return found
}
