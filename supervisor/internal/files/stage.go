package files

import (
	"crypto/rand"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/settings"
)

// What may be staged, by one caller and by all, and for how long.
const (
	maxCallerWrites = 64
	maxCallerBytes  = 32 << 20
	maxStagedBytes  = 128 << 20
	stagedFor       = 15 * time.Minute
)

// A stage holds the writes that have not been applied yet. They are kept only in memory.
type stage struct {
	mu     sync.Mutex
	writes []*write
}

type write struct {
	caller, target, id string
	// given is the path as the caller wrote it. apply has the absolute path.
	given  string
	apply  Request
	expiry *time.Timer
}

func (w *write) size() int { return len(w.apply.Content) + len(w.apply.Old) }

// add stages a write that a backend has previewed, and completes its result.
func (s *stage) add(caller string, target Target, request Request, result *Result) error {
	w := &write{caller: caller, target: target.Name, id: strings.ToLower(rand.Text()[:12]),
		given: filepath.Clean(request.Path), apply: request}
	w.apply.Op, w.apply.Path, w.apply.Base = Apply, result.Staged.Path, result.Base

	s.mu.Lock()
	defer s.mu.Unlock()
	// An earlier write to the path is dropped even if this one is refused, since the caller has replaced it.
	s.dropLocked(func(other *write) bool {
		return other.caller == caller && other.target == w.target &&
			(other.apply.Path == w.apply.Path || other.given == w.given)
	})
	ownWrites, ownBytes, allBytes := 1, w.size(), w.size()
	for _, other := range s.writes {
		allBytes += other.size()
		if other.caller == caller {
			ownWrites, ownBytes = ownWrites+1, ownBytes+other.size()
		}
	}
	if ownWrites > maxCallerWrites || ownBytes > maxCallerBytes || allBytes > maxStagedBytes {
		return api.Errorf(api.Denied, "too much is staged: a caller may have %d writes and %s, and all together %s; "+
			"apply some, or let them expire",
			maxCallerWrites, settings.FormatSize(maxCallerBytes), settings.FormatSize(maxStagedBytes))
	}
	w.expiry = time.AfterFunc(stagedFor, func() { s.drop(w) })
	s.writes = append(s.writes, w)
	result.Staged.ID, result.Staged.Expires = w.id, time.Now().Add(stagedFor).UTC().Truncate(time.Second)
	return nil
}

// find returns the write that an apply means.
func (s *stage) find(caller string, target Target, request Request) (*write, error) {
	given := filepath.Clean(request.Path)
	root, name, _ := locate(target.Policy.Roots, given)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.writes {
		switch {
		case w.caller != caller || w.target != target.Name:
		case w.given != given && w.apply.Path != given && w.apply.Path != filepath.Join(root, name):
		case request.ID != "" && request.ID != w.id:
			return nil, api.Errorf(api.Failed, "the write that is staged for it is not %q; stage it again", request.ID)
		default:
			return w, nil
		}
	}
	return nil, api.Errorf(api.NotFound,
		"you have no write staged for it; one lasts %.0f minutes, and not past a restart", stagedFor.Minutes())
}

func (s *stage) drop(w *write) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropLocked(func(other *write) bool { return other == w })
}

func (s *stage) dropLocked(matches func(*write) bool) {
	s.writes = slices.DeleteFunc(s.writes, func(w *write) bool {
		if matches(w) {
			w.expiry.Stop()
			return true
		}
		return false
	})
}
