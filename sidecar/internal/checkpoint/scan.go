package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/sidecar/internal/git"
)

// A verdict says whether a scan covers a path.
type verdict int

const (
	byRules verdict = iota
	cover
	leaveOut
)

// A scanner walks the working folder once.
type scanner struct {
	*Store
	git   git.Git
	work  string // with its final slash
	state string // berth's state folder, from the working folder
	judge func(path string) verdict
	known manifest
	began time.Time

	fail    context.CancelCauseFunc
	helpers chan struct{}
	walking sync.WaitGroup

	mu     sync.Mutex
	found  manifest
	heads  heads
	unread []string
	paths  int
	bytes  int64
}

// A sighting is an entry on its way into the manifest.
type sighting struct {
	path string
	entry
}

// scan returns the state of the working folder, whose contents are by then in
// the object store. known loads an earlier manifest, whose unchanged files need
// no reading. judge may overrule the ignore rules. The caller holds the lock.
func (s *Store) scan(ctx context.Context, known func() manifest, judge func(string) verdict) (manifest, heads, error) {
	work, stateDir := s.place().work, resolve(filepath.Dir(filepath.Clean(s.root)))
	if work == stateDir {
		return nil, nil, errors.New("the working folder is berth's own state folder")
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
		Store: s, git: g, work: strings.TrimSuffix(work, "/") + "/", judge: judge, began: time.Now(),
		fail: fail, helpers: make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)), heads: heads{},
	}
	sc.state = strings.TrimPrefix(stateDir, sc.work)
	sc.walking.Go(func() {
		sc.known = known()
		sc.found = make(manifest, len(sc.known))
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
	return sc.found, sc.heads, sc.keepContents(ctx)
}

// enter returns the scope of the repository at a folder, and notes its HEAD.
func (sc *scanner) enter(ctx context.Context, at string) scope {
	in, head, err := openScope(ctx, sc.git, sc.environ, sc.work, at)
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
		if strings.EqualFold(name, ".git") || s.path == sc.state || !sc.covers(s.path, inner) {
			s.entry = entry{state: state{Kind: ignored}}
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

// covers decides on a path, given the scope that holds from it on down.
func (sc *scanner) covers(path string, in scope) bool {
	if v := sc.judge(path); v != byRules || !in.buried {
		return v != leaveOut
	}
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
		if s.Kind != ignored {
			paths++
		}
		if s.hasContent() && s.Size > sc.limits.fileBytes {
			s.Kind = unkept
		} else if s.hasContent() {
			bytes += s.Size
			if was := sc.known[s.path]; !was.fresh && was.stamp == s.stamp && was.Kind == s.Kind && was.Size == s.Size {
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
	const advice = "ignore some in .gitignore, or work in a smaller folder"
	if sc.paths > sc.limits.paths {
		sc.fail(fmt.Errorf("the folder holds more than %d files and folders; %s", sc.limits.paths, advice))
	} else if sc.bytes > sc.limits.totalBytes {
		sc.fail(fmt.Errorf("the folder holds more than %s of files; %s", mebibytes(sc.limits.totalBytes), advice))
	}
}

// describe returns all of an entry but its blob.
func describe(stat *unix.Stat_t, now time.Time) entry {
	mode := fs.FileMode(stat.Mode) & fs.ModePerm
	for i, special := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if stat.Mode&(unix.S_ISVTX<<i) != 0 {
			mode |= special
		}
	}
	const odd = 0x9e3779b97f4a7c15
	stamp := (stat.Ino*odd+uint64(stat.Mtim.Nano()))*odd + uint64(stat.Ctim.Nano())
	tick := 20 * time.Millisecond
	if stat.Ctim.Nsec == 0 {
		tick = 2 * time.Second
	}
	fresh := now.Sub(time.Unix(stat.Ctim.Unix())) < tick
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		return entry{state{Kind: file, Mode: mode, Size: stat.Size}, stamp, fresh}
	case unix.S_IFLNK:
		return entry{state{Kind: symlink, Size: stat.Size}, stamp, fresh}
	case unix.S_IFDIR:
		return entry{state: state{Kind: folder, Mode: mode}}
	}
	return entry{state: state{Kind: ignored}}
}
