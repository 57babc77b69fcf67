package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const sizeAdvice = "ignore some in .gitignore, or work in a smaller folder"

// A treatment says what a scan does with a path.
type treatment int

const (
	byRules treatment = iota
	copyPath
	// detectOnly does not copy the path, but detects whether it has changed.
	detectOnly
	// skipPath neither copies the path nor detects a change.
	skipPath
)

// A storage says where a scan puts new contents.
type storage int

const (
	storeNothing storage = iota
	// storeInPack suits many files. It starts git, and the caller holds the store's lock.
	storeInPack
	// storeLoose suits a few files, and needs no lock while a turn is running.
	storeLoose
)

type scanOptions struct {
	// known loads an earlier manifest, whose unchanged files need no reading.
	known func() manifest
	// override may overrule the ignore rules.
	override func(path string) treatment
	// scopes, if set, caches the scope of each repository by its folder, so that later scans need not run git.
	scopes *sync.Map
	keep   storage
}

// A scanner walks the working folder once.
type scanner struct {
	*Store
	scanOptions
	work    string // with its final slash
	earlier manifest
	began   time.Time

	fail    context.CancelCauseFunc
	helpers chan struct{}
	walking sync.WaitGroup

	mu     sync.Mutex
	found  manifest
	heads  heads
	unread []string
	paths  int
	bytes  int64

	// ignoredBytes counts the ignored files that are copied, and sampled the entries
	// of ignored folders that were looked at.
	ignoredBytes, sampled atomic.Int64
}

// A scannedEntry is an entry with its path, before it is added to the manifest.
type scannedEntry struct {
	path string
	entry
}

// scan returns the state of the working folder, whose contents are by then in
// the object store.
func (s *Store) scan(ctx context.Context, options scanOptions) (manifest, heads, error) {
	work := s.place().work
	if whose := s.bounds().owner(work); whose != "" {
		return nil, nil, fmt.Errorf("the working folder is %s", whose)
	}
	if _, err := os.Stat(work); err != nil {
		return nil, nil, err
	}
	options.scopes = cmp.Or(options.scopes, new(sync.Map))
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	// A sidecar runs on one thread at all other times.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(runtime.NumCPU()))
	sc := &scanner{
		Store: s, scanOptions: options, work: strings.TrimSuffix(work, "/") + "/", began: time.Now(),
		fail: fail, helpers: make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)), heads: heads{},
	}
	sc.walking.Go(func() {
		sc.earlier = options.known()
		sc.found = make(manifest, len(sc.earlier))
	})
	top := sc.enter(ctx, "")
	sc.walking.Wait()
	if !sc.walk(ctx, "", top) {
		fail(errors.New("the working folder cannot be read"))
	}
	sc.walking.Wait()
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	if options.keep == storeNothing {
		return sc.found, sc.heads, nil
	}
	return sc.found, sc.heads, sc.keepContents(ctx)
}

// enter returns the scope of the repository at a folder, and notes its HEAD.
func (sc *scanner) enter(ctx context.Context, at string) scope {
	cached, _ := sc.scopes.Load(at)
	in, known := cached.(scope)
	if !known {
		var err error
		in, err = openScope(ctx, sc.environ, sc.work, at)
		if err != nil {
			sc.fail(err)
			return scope{}
		}
		sc.scopes.Store(at, in)
	}
	if at != "" {
		at = strconv.Quote(strings.TrimSuffix(at, "/"))
	}
	sc.mu.Lock()
	defer sc.mu.Unlock()
	sc.heads[at] = in.head
	return in
}

// walk notes all that lies in the folder at ("" or "path/"), and reports
// whether it could be read.
func (sc *scanner) walk(ctx context.Context, at string, in scope) bool {
	fd, err := unix.Open(sc.work+at, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	dir := os.NewFile(uintptr(fd), at)
	defer dir.Close()
	names, err := dir.Readdirnames(-1)
	if err != nil {
		return false
	}
	if at != "" && slices.Contains(names, ".git") {
		in = sc.enter(ctx, at)
	}
	if slices.Contains(names, ".gitignore") {
		in = in.withIgnoreFile(at, sc.work+at+".gitignore")
	}
	seen := make([]scannedEntry, 0, len(names))
	for _, name := range names {
		var stat unix.Stat_t
		if err := unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW); errors.Is(err, unix.ENOENT) {
			continue
		} else if err != nil || ctx.Err() != nil {
			return false
		}
		s := scannedEntry{at + name, describe(&stat, sc.began)}
		inner := in
		inner.inIgnored = in.ignores(s.path, s.Kind == folder)
		s.private = inner.inIgnored && !sc.tracks(s.path, in)
		switch sc.decide(s, name, in) {
		case detectOnly:
			s.entry = sc.uncopied(s)
		case skipPath:
			s.entry = entry{state: state{Kind: ignored}}
		default:
		}
		if s.Kind == folder {
			sc.descend(ctx, s, inner)
		} else {
			seen = append(seen, s)
		}
	}
	sc.note(seen...)
	return true
}

// decide says how the scan treats a path, given the scope of the folder that holds it.
func (sc *scanner) decide(s scannedEntry, name string, in scope) treatment {
	if strings.EqualFold(name, ".git") || s.Kind == ignored || sc.bounds().inside[s.path] {
		return skipPath
	}
	v := byRules
	if sc.override != nil {
		v = sc.override(s.path)
	}
	small := s.hasContent() && s.Size <= sc.limits.ignoredFileBytes
	switch {
	case v != byRules:
		return v
	case !s.private, !in.inIgnored && small && sc.ignoredBytes.Add(s.Size) <= sc.limits.ignoredBytes:
		return copyPath
	}
	return detectOnly
}

// tracks reports whether the repository tracks path, or anything below it.
func (sc *scanner) tracks(path string, in scope) bool {
	if in.tracked == nil {
		return false
	}
	paths, err := in.tracked()
	if err != nil {
		sc.fail(err)
	}
	_, found := slices.BinarySearch(paths, path)
	i, _ := slices.BinarySearch(paths, path+"/")
	return found || i < len(paths) && strings.HasPrefix(paths[i], path+"/")
}

// descend walks a folder, on another goroutine if one is free.
func (sc *scanner) descend(ctx context.Context, s scannedEntry, in scope) {
	visit := func() {
		if !sc.walk(ctx, s.path+"/", in) {
			s.state = state{Kind: ignored}
		}
		sc.note(s)
	}
	select {
	case sc.helpers <- struct{}{}:
		sc.walking.Go(func() {
			visit()
			<-sc.helpers
		})
	default:
		visit()
	}
}

// note adds to the manifest, and ends the scan once it is past a limit.
func (sc *scanner) note(seen ...scannedEntry) {
	var unread []string
	var paths int
	var bytes int64
	for i := range seen {
		s := &seen[i]
		if s.Kind != ignored && !s.private {
			paths++
		}
		if s.hasContent() && s.Size > sc.limits.fileBytes {
			s.Kind = uncopyable
		} else if s.hasContent() {
			if !s.private {
				bytes += s.Size
			}
			if was := sc.earlier[s.path]; s.hasContentOf(was) {
				s.Blob = was.Blob
			} else {
				unread = append(unread, s.path)
			}
		}
	}
	sc.mu.Lock()
	defer sc.mu.Unlock()
	for _, s := range seen {
		sc.found[s.path] = s.entry
	}
	sc.unread, sc.paths, sc.bytes = append(sc.unread, unread...), sc.paths+paths, sc.bytes+bytes
	if sc.paths > sc.limits.paths {
		sc.fail(fmt.Errorf("the folder holds more than %d files and folders; %s", sc.limits.paths, sizeAdvice))
	} else if sc.bytes > sc.limits.totalBytes {
		sc.fail(fmt.Errorf("the folder holds more than %s of files; %s", mebibytes(sc.limits.totalBytes), sizeAdvice))
	}
}
