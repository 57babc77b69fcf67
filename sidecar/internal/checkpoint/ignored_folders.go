package checkpoint

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/sidecar/internal/toolcall"
)

// A turn's scans see only the top of an ignored folder. An undo has time to search the rest
// for what was changed while one of the turn's commands ran.

// searchTimeout bounds the search of one undo.
const searchTimeout = 10 * time.Second

// A period is the time in which a command ran.
type period struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// noteIgnoredFolders records what the search will need.
func (o *observer) noteIgnoredFolders(done *activity, r *record) {
	for _, c := range done.claims {
		if c.Writes == toolcall.Anywhere {
			r.Commands = append(r.Commands, period{c.running.from, c.running.to})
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

// searchIgnoredFolders returns those that the records' commands changed, unless the records name them already.
func (s *Store) searchIgnoredFolders(ctx context.Context, records []record) (found []Left) {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	var folders []string
	var commands []period
	var named []Left
	for _, r := range records {
		folders, commands = append(folders, texts(r.IgnoredFolders)...), append(commands, r.Commands...)
		named = append(named, r.Left...)
	}
	slices.Sort(folders)
	for _, name := range slices.Compact(folders) {
		left := Left{name + "/", ignoredFolder}
		if slices.Contains(named, left) {
			continue
		}
		changed, err := changedDuring(ctx, filepath.Join(s.place().work, name), commands)
		if err != nil {
			left.Reason += ", and too large to search for changes"
		}
		if changed || err != nil {
			found = append(found, left)
		}
	}
	return found
}

// changedDuring reports whether anything in a folder was last changed in one of the periods.
func changedDuring(ctx context.Context, folder string, periods []period) (changed bool, _ error) {
	err := filepath.WalkDir(folder, func(path string, _ os.DirEntry, _ error) error {
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) != nil {
			return ctx.Err()
		}
		at := time.Unix(stat.Ctim.Unix())
		changed = slices.ContainsFunc(periods, func(p period) bool { return span{p.From, p.To}.holds(at) })
		if changed {
			return filepath.SkipAll
		}
		return ctx.Err()
	})
	return changed, err
}
