package checkpoint

import (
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

	"github.com/berth/berth/sidecar/internal/git"
)

const sizeAdvice = "ignore some in .gitignore, or work in a smaller folder"

// A verdict says whether a scan covers a path.
type verdict int

const (
	byRules verdict = iota
	cover
	// leaveOut copies nothing of the path, but still tells whether it has changed.
	leaveOut
	// passOver does not even tell that.
	passOver
)

// A keeping says where a scan puts new contents.
type keeping int

const (
	nowhere keeping = iota
	// inPack suits many files. It starts git, and the caller holds the store's lock.
	inPack
	// loose suits a few, and needs no lock while a turn is running.
	loose
)

type scanOptions struct {
	// known loads an earlier manifest, whose unchanged files need no reading.
	known func() manifest
	// judge may overrule the ignore rules.
	judge  func(path string) verdict
	scopes *scopes
	keep   keeping
}

// A scanner walks the working folder once.
type scanner struct {
	*Store
	scanOptions
	git     git.Git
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

	// ignoredBytes counts the ignored files that are copied, and peeks the entries
	// of ignored folders that were looked at.
	ignoredBytes, peeks atomic.Int64
}

// A sighting is an entry on its way into the manifest.
type sighting struct {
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
	g, err := git.Find(s.environ, work)
	if err != nil {
		return nil, nil, err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	// A sidecar runs on one thread at all other times.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(runtime.NumCPU()))
	sc := &scanner{
		Store: s, scanOptions: options, git: g, work: strings.TrimSuffix(work, "/") + "/", began: time.Now(),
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
	if options.keep != nowhere {
		err = sc.keepContents(ctx)
	}
	return sc.found, sc.heads, err
}

// enter returns the scope of the repository at a folder, and notes its HEAD.
func (sc *scanner) enter(ctx context.Context, at string) scope {
	in, head, err := sc.scopes.at(at, func() (scope, string, error) {
		return openScope(ctx, sc.git, sc.environ, sc.work, at)
	})
	if err != nil {
		sc.fail(err)
	}
	if at != "" {
		at = strconv.Quote(strings.TrimSuffix(at, "/"))
	}
	sc.mu.Lock()
	defer sc.mu.Unlock()
	sc.heads[at] = head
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
		in = in.reading(at, sc.work+at+".gitignore")
	}
	seen := make([]sighting, 0, len(names))
	for _, name := range names {
		var stat unix.Stat_t
		if err := unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW); errors.Is(err, unix.ENOENT) {
			continue
		} else if err != nil || ctx.Err() != nil {
			return false
		}
		s := sighting{at + name, describe(&stat, sc.began)}
		inner := in
		inner.buried = in.ignores(s.path, s.Kind == folder)
		s.private = inner.buried && !sc.tracks(s.path, in)
		switch sc.decide(s, name, in) {
		case leaveOut:
			s.entry = sc.uncopied(s)
		case passOver:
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
func (sc *scanner) decide(s sighting, name string, in scope) verdict {
	if strings.EqualFold(name, ".git") || s.Kind == ignored || sc.bounds().inside[s.path] {
		return passOver
	}
	v := byRules
	if sc.judge != nil {
		v = sc.judge(s.path)
	}
	small := s.hasContent() && s.Size <= sc.limits.ignoredFileBytes
	switch {
	case v != byRules:
		return v
	case !s.private, !in.buried && small && sc.ignoredBytes.Add(s.Size) <= sc.limits.ignoredBytes:
		return cover
	}
	return leaveOut
}

func (sc *scanner) tracks(path string, in scope) bool {
	tracked, err := in.tracks(path)
	if err != nil {
		sc.fail(err)
	}
	return tracked
}

// descend walks a folder, on another goroutine if one is to spare.
func (sc *scanner) descend(ctx context.Context, s sighting, in scope) {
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
func (sc *scanner) note(seen ...sighting) {
	var unread []string
	var paths int
	var bytes int64
	for i := range seen {
		s := &seen[i]
		if s.Kind != ignored && !s.private {
			paths++
		}
		if s.hasContent() && s.Size > sc.limits.fileBytes {
			s.Kind = unkept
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
