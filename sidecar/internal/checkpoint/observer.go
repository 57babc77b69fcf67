package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/sidecar/internal/fspath"
)

// A step is one change to a path, seen between two looks at it.
type step struct {
	path          string
	before, after state
	// The change was made after since and before seen.
	since, seen time.Time
	// latest is the last time at which it can have been made, if the file system
	// tells. With exact it was made just then.
	latest time.Time
	exact  bool
	// firstSight is set if the path was first looked at after the change.
	firstSight bool
	// by is the tool call that made it, once the turn is over.
	by *claim
}

// copied reports whether both sides of the step can be brought back.
func (st step) copied() bool {
	return !slices.ContainsFunc([]kind{st.before.Kind, st.after.Kind}, func(k kind) bool { return k == ignored || k == unkept })
}

// An observer follows the working folder through one turn. Only one goroutine at a time uses it.
type observer struct {
	*Store
	scopes scopes
	// known is the folder as last seen. The turn's first scan began at began, the
	// last at scanned, and looked has the paths that were seen since.
	known          manifest
	began, scanned time.Time
	looked         map[string]time.Time
	// pinned has the named files that no scan reaches: in an ignored folder, in a
	// home folder or, by their absolute paths, out of bounds.
	pinned manifest

	steps   map[string][]step
	private map[string]bool
}

func newObserver(s *Store) *observer {
	return &observer{
		Store: s, looked: map[string]time.Time{}, pinned: manifest{}, steps: map[string][]step{}, private: map[string]bool{},
	}
}

// namesOf returns absolute paths as steps name them. A link stands for itself and
// for the file that it leads to.
func (s *Store) namesOf(paths []string) (names []string) {
	work := s.place().work
	for _, path := range paths {
		for _, name := range []string{filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path)), resolve(path)} {
			inRepository := slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return strings.EqualFold(part, ".git") })
			if name != work && fspath.Holds(work, name) && s.bounds().owner(name) == "" && !inRepository {
				name = spelling(work, strings.TrimPrefix(name[len(work):], "/"))
			}
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// spelling returns a name as its folder lists it, on a file system where case does not count.
func spelling(work, name string) string {
	dir, base := filepath.Split(name)
	given, err := os.Lstat(filepath.Join(work, name))
	upper, _ := os.Lstat(filepath.Join(work, dir, strings.ToUpper(base)))
	lower, _ := os.Lstat(filepath.Join(work, dir, strings.ToLower(base)))
	if err != nil || !os.SameFile(given, upper) || !os.SameFile(given, lower) {
		return name
	}
	listed := firstNames(filepath.Join(work, dir), 0)
	i := slices.IndexFunc(listed, func(other string) bool { return strings.EqualFold(other, base) })
	if i < 0 || slices.Contains(listed, base) {
		return name
	}
	return dir + listed[i]
}

// scanAll looks at the whole folder, and at the pinned files.
func (o *observer) scanAll(ctx context.Context) error {
	if !o.bounds().namedOnly {
		began := time.Now()
		found, _, err := o.scan(ctx, scanOptions{
			known: func() manifest { return o.known }, judge: o.standing, scopes: &o.scopes, keep: loose,
		})
		if err != nil {
			return err
		}
		o.compare(found)
		o.known, o.scanned = found, began
		for name := range o.steps { // Only a scan knows the ignore rules.
			o.private[name] = o.private[name] || found[name].private
		}
		maps.DeleteFunc(o.looked, func(name string, _ time.Time) bool { return !o.isPinned(name) })
	}
	return o.look(slices.Collect(maps.Keys(o.pinned)))
}

// standing has a path keep the treatment that it got first, whatever the turn does
// to the ignore rules. Otherwise a file that lost its rule would pass for new, and
// an undo would delete it.
func (o *observer) standing(path string) verdict {
	switch o.known[path].Kind {
	case absent:
		return byRules
	case ignored:
		return leaveOut
	default:
		return cover
	}
}

// compare notes the steps from the known manifest to a new one.
func (o *observer) compare(found manifest) {
	seen, remaining := time.Now(), 0
	// A folder that can no longer be read has not lost what it holds.
	note := func(name string, was, is entry) {
		if reaches(found, name) && !o.isPinned(name) {
			o.note(name, was, is, seen)
		}
	}
	for name, is := range found {
		was, existed := o.known[name]
		if existed {
			remaining++
		}
		if was.private && !is.private { // It has lost its rule, and may be changed later in the turn.
			o.private[name] = true
		}
		if was.state != is.state || was.changed != is.changed {
			note(name, was, is)
		}
	}
	if remaining == len(o.known) {
		return
	}
	for name, was := range o.known {
		if found[name].Kind == absent {
			note(name, was, entry{})
		}
	}
}

func (o *observer) isPinned(name string) bool {
	_, pinned := o.pinned[name]
	return pinned
}

// reaches reports whether the scan that made a manifest would have come to a path.
func reaches(m manifest, name string) bool {
	for parent := range parents(name) {
		if m[parent].Kind == ignored {
			return false
		}
	}
	return true
}

// note adds a step, if the path has changed.
func (o *observer) note(name string, was, is entry, seen time.Time) {
	st := step{path: name, before: was.state, after: is.state, since: o.scanned, seen: seen, exact: is.Kind != folder}
	if at, ok := o.looked[name]; ok {
		st.since = at
	}
	changed := time.Unix(0, is.changed)
	recent := !changed.Before(st.since.Add(-clockTick))
	touched := !st.copied() && is.changed > was.changed && recent
	if was.state == is.state && !touched {
		return
	}
	if is.Kind == absent {
		changed, st.exact = o.folderChanged(name), false
		recent = !changed.Before(st.since.Add(-clockTick))
	}
	// A rename of a folder leaves its files' times alone, and some file systems have
	// whole seconds or another machine's clock.
	if recent && !changed.After(seen) && changed.Nanosecond() != 0 {
		st.latest = changed
	}
	o.steps[name] = append(o.steps[name], st)
	o.private[name] = o.private[name] || was.private || is.private
}

// folderChanged returns the change time of the nearest folder that is left above a path.
func (o *observer) folderChanged(name string) time.Time {
	var stat unix.Stat_t
	for dir := filepath.Dir(from(o.place().work, name)); unix.Lstat(dir, &stat) != nil && dir != "/"; {
		dir = filepath.Dir(dir)
	}
	return time.Unix(0, stat.Ctim.Nano())
}

// look brings single files up to date, whether or not git ignores them.
func (o *observer) look(names []string) error {
	for _, name := range names {
		if filepath.IsAbs(name) {
			o.pin(name, o.describe(name))
			continue
		}
		for _, parent := range slices.Backward(slices.Collect(parents(name))) {
			if err := o.lookAtFolder(parent); err != nil {
				return err
			}
		}
		if err := o.lookAt(name); err != nil {
			return err
		}
	}
	return nil
}

// lookAtFolder follows a folder that a named file is in, unless it is one that
// scans leave out. Only its making could be the tool's doing.
func (o *observer) lookAtFolder(name string) error {
	scanned := !o.bounds().namedOnly && reaches(o.known, name) && o.known[name].Kind != ignored
	if scanned || o.isPinned(name) || o.describe(name).Kind == absent {
		return o.lookAt(name)
	}
	return nil
}

func (o *observer) lookAt(name string) error {
	began, is := time.Now(), o.describe(name)
	was, pinned := o.pinned[name]
	if !pinned {
		was = o.known[name]
		pinned = o.bounds().namedOnly || was.Kind == ignored || !reaches(o.known, name)
	}
	is, err := o.withContent(name, was, is)
	switch {
	case err != nil:
		return err
	case pinned:
		is.private = !o.bounds().namedOnly
		o.pin(name, is)
	case was.Kind == folder && is.Kind != folder, was.Kind != absent && was.Kind != folder && is.Kind == folder:
		return nil // What the folder holds is for a scan to tell.
	default:
		is.private = was.private
		o.note(name, was, is, time.Now())
		o.known[name] = is
		if is.Kind == absent {
			delete(o.known, name)
		}
	}
	o.looked[name] = began
	return nil
}

// pin notes the state of a path that no scan reaches. If it is seen for the first
// time and has changed in this turn, nobody knows what it was before.
func (o *observer) pin(name string, is entry) {
	was, pinned := o.pinned[name]
	if !pinned {
		was, o.looked[name] = is, o.began
		if is.changed > o.began.UnixNano() {
			was = entry{state: state{Kind: ignored}}
		}
	}
	now := time.Now()
	earlier := len(o.steps[name])
	o.note(name, was, is, now)
	if !pinned && len(o.steps[name]) > earlier {
		o.steps[name][earlier].firstSight = true
	}
	o.pinned[name], o.looked[name] = is, now
}

// describe returns a path's entry, without its content. A path that is out of
// bounds has only the time of its last change.
func (o *observer) describe(name string) entry {
	var stat unix.Stat_t
	if unix.Lstat(from(o.place().work, name), &stat) != nil {
		return entry{}
	}
	e := describe(&stat, time.Now())
	if filepath.IsAbs(name) {
		e.state = state{Kind: ignored}
	}
	return e
}

// withContent returns the entry with its blob, which is then in the store.
func (o *observer) withContent(name string, was, is entry) (entry, error) {
	switch {
	case !is.hasContent():
		return is, nil
	case is.hasContentOf(was):
		is.Blob = was.Blob
		return is, nil
	case is.Size > o.limits.fileBytes:
		is.Kind = unkept
		return is, nil
	}
	content, err := readContent(filepath.Join(o.place().work, name), is.state)
	if errors.Is(err, fs.ErrNotExist) {
		return entry{}, nil
	} else if err != nil {
		is.Kind = unkept
		return is, nil
	}
	is.Size, is.Blob = int64(len(content)), blobOf(content)
	if is.Blob == was.Blob {
		return is, nil
	}
	return is, o.place().writeLoose(content)
}
