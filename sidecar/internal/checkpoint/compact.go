package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/home"
)

// looseForPack is how many loose objects count as one pack, when deciding whether to compact.
const looseForPack = 10

// looseObjects yields the path and the file information of each loose object.
func (p place) looseObjects() iter.Seq2[string, fs.FileInfo] {
	return func(yield func(string, fs.FileInfo) bool) {
		names, _ := fs.Glob(os.DirFS(p.dir), "git/objects/??/*")
		for _, name := range names {
			if info, err := os.Stat(p.path(name)); err == nil && !yield(p.path(name), info) {
				return
			}
		}
	}
}

// oldestRunning returns when the oldest of the turns under way began, or else now.
func (p place) oldestRunning() time.Time {
	oldest := time.Now()
	for _, id := range p.list("open") {
		if r, err := p.read(id); err == nil && r.running() && r.Began.Before(oldest) {
			oldest = r.Began
		}
	}
	return oldest
}

// compactIfDue compacts the store in the background, once it has grown enough. It is safe for the process to
// exit meanwhile.
func (s *Store) compactIfDue(ctx context.Context) {
	p := s.place()
	var packs int
	var largest, total int64
	for _, name := range p.list(packFolder) {
		if info, err := os.Stat(p.path(packFolder, name)); err == nil && !strings.HasSuffix(name, ".idx") {
			packs, largest, total = packs+1, max(largest, info.Size()), total+info.Size()
		}
	}
	var loose int
	for _, info := range p.looseObjects() {
		loose, total = loose+1, total+info.Size()
	}
	scattered := packs > s.limits.packs || loose > looseForPack*s.limits.packs
	turns := len(p.list("turns"))
	if scattered || total-largest > s.limits.turnBytes/4 || turns > s.limits.turns+s.limits.turns/10 {
		// A failure costs only space, and the next turn tries again.
		s.compacting.Go(func() { _ = s.compact(context.WithoutCancel(ctx)) })
	}
}

// compact forgets old turns and repacks what is still needed. The bulk of the
// packing happens outside the lock, where no checkpoint waits for it.
func (s *Store) compact(ctx context.Context) error {
	compactLock, err := home.TryLock(s.place().path("tidy.lock"))
	if err != nil {
		return err
	}
	defer compactLock.Close()
	lock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	bulk, err := s.forget()
	lock.Close()
	if err != nil {
		return err
	}
	first, err := s.pack(ctx, bulk)
	if err != nil {
		return err
	}

	lock, err = s.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	late, err := s.forget()
	if err != nil {
		return err
	}
	for b := range bulk {
		delete(late, b)
	}
	second, err := s.pack(ctx, late)
	if err != nil {
		return err
	}
	return s.place().removeUnused(append(first, second...))
}

// forget drops the oldest turns past the limits. It returns the blobs that are
// still needed, each with a path that had it.
func (s *Store) forget() (map[blob]string, error) {
	p := s.place()
	var records []record
	for _, id := range p.list("turns") {
		r, _ := p.read(id) // A damaged record has no date, and so goes first.
		if r.Format > format {
			return nil, errors.New("a newer berth uses this store")
		}
		records = append(records, r)
	}
	slices.SortFunc(records, func(a, b record) int { return b.Began.Compare(a.Began) })

	needed := map[blob]string{}
	var size int64
	var counted, empty int
	for _, r := range records {
		// A program such as a test runner has many turns that change nothing. They must not push out the others.
		isSurplus := counted >= s.limits.turns
		if r.Plain && len(r.Edits) == 0 {
			empty++
			isSurplus = isSurplus || empty > s.limits.turns/20
		} else {
			counted++
		}
		if !r.running() && (isSurplus || size > s.limits.turnBytes) {
			for _, sub := range []string{"turns", "open", "spoiled"} {
				if err := os.RemoveAll(p.path(sub, r.id)); err != nil {
					return nil, err
				}
			}
			continue
		}
		for _, e := range slices.Concat(r.Edits, r.Taken) {
			for _, side := range e.states() {
				if side.hasContent() && needed[side.Blob] == "" {
					needed[side.Blob] = string(e.Path)
					size += side.Size
				}
			}
		}
	}
	manifests := []string{"latest"}
	for _, id := range p.list("open") {
		manifests = append(manifests, "open/"+id)
	}
	for _, name := range manifests {
		m, err := loadManifest(p.path(name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for name, e := range m {
			if e.hasContent() {
				needed[e.Blob] = name
			}
		}
	}
	return needed, nil
}

// pack writes the blobs anew, and returns the ids of the packs.
func (s *Store) pack(ctx context.Context, blobs map[blob]string) ([]string, error) {
	if len(blobs) == 0 {
		return nil, nil
	}
	var list strings.Builder
	for b, name := range blobs {
		// The name only helps git to find versions of one file to make deltas of.
		fmt.Fprintf(&list, "%s %q\n", b, path.Base(name))
	}
	ids, err := s.objects().Feed(ctx, list.String(), "pack-objects", "--quiet", "--threads=1",
		"--delta-base-offset", "--window-memory=128m", s.place().path(packFolder, "pack"))
	return strings.Fields(ids), err
}

// removeUnused removes all objects but those packs, and what crashes left behind.
func (p place) removeUnused(packs []string) error {
	var errs []error
	remove := func(sub string, unwanted func(fs.FileInfo) bool) {
		entries, _ := os.ReadDir(p.path(sub))
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && unwanted(info) {
				errs = append(errs, os.RemoveAll(p.path(sub, entry.Name())))
			}
		}
	}
	remove(packFolder, func(info fs.FileInfo) bool {
		id, _, _ := strings.Cut(strings.TrimPrefix(info.Name(), "pack-"), ".")
		return !slices.Contains(packs, id)
	})
	// What a running turn has seen is in no record yet.
	inUse := p.oldestRunning().Add(-clockTick)
	for path, info := range p.looseObjects() {
		if info.ModTime().Before(inUse) {
			errs = append(errs, os.Remove(path))
		}
	}
	remove("git", func(info fs.FileInfo) bool { return strings.HasPrefix(info.Name(), "fast_import_crash") })
	// These are written outside the lock, so a young one may be in use.
	old := func(info fs.FileInfo) bool { return time.Since(info.ModTime()) > time.Hour }
	for _, sub := range []string{".", "open", "turns"} {
		remove(sub, func(info fs.FileInfo) bool { return strings.HasPrefix(info.Name(), ".") && old(info) })
	}
	remove("spoiled", func(info fs.FileInfo) bool {
		_, err := os.Stat(p.path("turns", info.Name()))
		return errors.Is(err, fs.ErrNotExist) && old(info)
	})
	return errors.Join(errs...)
}
