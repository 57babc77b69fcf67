package checkpoint

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/sidecar/internal/fspath"
)

// A step is one change to a path, found by comparing two observations of it.
type step struct {
	path          string
	before, after state
	// beforeSince is the path's change time while it had the state before, in nanoseconds.
	beforeSince int64
	// The change was made after since and before seen.
	since, seen time.Time
	// latest is the latest time at which the change can have been made, if the file system's times show that.
	// If exact is set, it was made at that time.
	latest time.Time
	exact  bool
	// noEarlierState is set if the path was first observed after the change.
	noEarlierState bool
	// by is the tool call that made it, once the turn is over.
	by *toolRun
}

// copied reports whether both sides of the step can be brought back.
func (st step) copied() bool { return st.before.restorable() && st.after.restorable() }

// An observer follows the working folder through one turn. Only one goroutine at a time uses it.
type observer struct {
	*Store
	scopes sync.Map
	// known is the folder as last observed. The turn's first scan started at began, and its last at scanned.
	// checked says when single paths were observed since then.
	known          manifest
	began, scanned time.Time
	checked        map[string]time.Time
	// pinned has the files that a tool named and that no scan covers: those in an ignored folder or a home
	// folder, and, by absolute path, those that must not be copied.
	pinned manifest

	steps   map[string][]step
	private map[string]bool
	// unsure has the paths that changed just before the opening checkpoint, by the agent's hand or another's.
	unsure map[string]bool
}

func newObserver(s *Store) *observer {
	return &observer{
		Store: s, checked: map[string]time.Time{}, pinned: manifest{}, steps: map[string][]step{},
		private: map[string]bool{}, unsure: map[string]bool{},
	}
}

// namesOf converts absolute paths to the names that steps use. A link yields its own name, and that of its target.
func (s *Store) namesOf(paths []string) (names []string) {
	work := s.place().work
	for _, path := range paths {
		for _, name := range []string{filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path)), resolve(path)} {
			inRepository := strings.Contains(strings.ToLower(name)+"/", "/.git/")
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
	if !o.bounds().onlyNamedFiles {
		began := time.Now()
		found, _, err := o.scan(ctx, scanOptions{
			known: func() manifest { return o.known }, override: o.earlierTreatment, scopes: &o.scopes,
			keep: storeLoose,
		})
		if err != nil {
			return err
		}
		o.compare(found)
		o.known, o.scanned = found, began
		for name := range o.steps { // Only a scan knows the ignore rules.
			o.private[name] = o.private[name] || found[name].private
		}
		maps.DeleteFunc(o.checked, func(name string, _ time.Time) bool { return !o.isPinned(name) })
	}
	return o.checkFiles(slices.Collect(maps.Keys(o.pinned)))
}

// earlierTreatment keeps a path's treatment the same for the whole turn, whatever happens to the ignore rules.
// Otherwise a file that is no longer ignored would look new, and an undo would delete it.
func (o *observer) earlierTreatment(path string) treatment {
	switch o.known[path].Kind {
	case absent:
		return byRules
	case ignored:
		return detectOnly
	default:
		return copyPath
	}
}

// compare notes the steps from the known manifest to a new one.
func (o *observer) compare(found manifest) {
	seen, remaining := time.Now(), 0
	// The files of a folder that has become unreadable must not count as deleted.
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
		if was.private && !is.private { // It is no longer ignored, and may change later in the turn.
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
	st.beforeSince = was.changed
	if at, ok := o.checked[name]; ok {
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
	for dir := filepath.Dir(fspath.From(o.place().work, name)); ; dir = filepath.Dir(dir) {
		if at, exists := fspath.ChangeTime(dir); exists || dir == "/" {
			return at
		}
	}
}

// checkFiles brings single files up to date, whether or not git ignores them.
func (o *observer) checkFiles(names []string) error {
	for _, name := range names {
		if filepath.IsAbs(name) {
			o.pin(name, o.describe(name))
			continue
		}
		for _, parent := range slices.Backward(slices.Collect(parents(name))) {
			if err := o.checkFolder(parent); err != nil {
				return err
			}
		}
		if err := o.checkFile(name); err != nil {
			return err
		}
	}
	return nil
}

// checkFolder observes a parent folder of a named file, unless scans skip that folder. The tool may have
// created it, but cannot have changed it otherwise.
func (o *observer) checkFolder(name string) error {
	scanned := !o.bounds().onlyNamedFiles && reaches(o.known, name) && o.known[name].Kind != ignored
	if scanned || o.isPinned(name) || o.describe(name).Kind == absent {
		return o.checkFile(name)
	}
	return nil
}

func (o *observer) checkFile(name string) error {
	began, is := time.Now(), o.describe(name)
	was, pinned := o.pinned[name]
	if !pinned {
		was = o.known[name]
		pinned = o.bounds().onlyNamedFiles || was.Kind == ignored || !reaches(o.known, name)
	}
	is, err := o.withContent(name, was, is)
	switch {
	case err != nil:
		return err
	case pinned:
		is.private = !o.bounds().onlyNamedFiles
		o.pin(name, is)
	case was.Kind == folder && is.Kind != folder, was.Kind != absent && was.Kind != folder && is.Kind == folder:
		return nil // Only a scan can tell what the folder holds.
	default:
		is.private = was.private
		o.note(name, was, is, time.Now())
		o.known[name] = is
		if is.Kind == absent {
			delete(o.known, name)
		}
	}
	o.checked[name] = began
	return nil
}

// pin records the state of a path that no scan covers. If the path is new to us and has changed in this turn,
// its earlier state is unknown.
func (o *observer) pin(name string, is entry) {
	was, pinned := o.pinned[name]
	if !pinned {
		was, o.checked[name] = is, o.began
		if is.changed > o.began.UnixNano() {
			was = entry{state: state{Kind: ignored}}
		}
	}
	now := time.Now()
	earlier := len(o.steps[name])
	o.note(name, was, is, now)
	if !pinned && len(o.steps[name]) > earlier {
		o.steps[name][earlier].noEarlierState = true
	}
	o.pinned[name], o.checked[name] = is, now
}

// describe returns a path's entry, without its content. A path that must not be copied has only the time of its
// last change.
func (o *observer) describe(name string) entry {
	var stat unix.Stat_t
	if unix.Lstat(fspath.From(o.place().work, name), &stat) != nil {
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
		is.Kind = uncopyable
		return is, nil
	}
	is, content := readEntry(filepath.Join(o.place().work, name), is)
	if !is.hasContent() || is.Blob == was.Blob {
		return is, nil
	}
	return is, o.place().writeLoose(content)
}
