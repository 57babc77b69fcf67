// Package checkpoint records what each turn of an agent did to its working
// folder, and takes it back.
//
// A checkpoint walks the folder and notes each path's state in a manifest.
// Contents go into a git object store as the bytes that they are, so no
// attribute or filter has a say. A finished turn is the difference between its
// two manifests. A store holds:
//
//	folder     the path of the working folder
//	lock       held with flock, so that it dies with its holder
//	latest     the last manifest, which spares reading unchanged files
//	open/      the opening manifests of the turns under way
//	turns/     the ledger: a record for each turn
//	spoiled/   why a turn cannot be undone
//	git/       the objects, with no refs and no index to lock
package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
)

// limits bound what a checkpoint takes on, and what a store keeps.
type limits struct {
	paths                 int
	totalBytes, fileBytes int64

	turns     int
	turnBytes int64
	packs     int
}

// A Store holds the checkpoints of one working folder. Any number of
// goroutines and processes may use the same folder's store at once.
type Store struct {
	root    string
	place   func() place
	environ launchspec.Environ
	limits  limits
	tidying sync.WaitGroup
}

// Open returns the store of workDir among those under root. It does no I/O.
// The parent of root is taken for berth's state folder, and never checkpointed.
func Open(root, workDir string, environ launchspec.Environ) *Store {
	return &Store{
		root:    root,
		place:   sync.OnceValue(func() place { return locate(root, workDir) }),
		environ: environ,
		limits: limits{
			paths: 100_000, totalBytes: 1 << 30, fileBytes: 64 << 20,
			turns: 500, turnBytes: 1 << 30, packs: 50,
		},
	}
}

// Begin takes a turn's opening checkpoint. If it fails, Files gives the
// reason. Beginning a turn again does nothing.
func (s *Store) Begin(ctx context.Context, turn, pane string) error {
	return s.spoilOn(s.begin(ctx, turn, pane), turn)
}

func (s *Store) begin(ctx context.Context, turn, pane string) error {
	if err := s.place().create(); err != nil {
		return err
	}
	id := key(turn)
	if _, err := s.place().read(id); err == nil {
		return nil
	}
	// The record comes first: even without a checkpoint, other panes must
	// learn that this one was at work.
	r := record{id: id, Pane: pane, PID: os.Getpid(), Began: time.Now()}
	if err := s.place().write(r); err != nil {
		return err
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	s.closeAbandoned(r)
	opening, heads, err := s.checkpoint(ctx)
	if err != nil {
		return err
	}
	if r, err = s.place().read(id); err != nil || !r.Ended.IsZero() {
		return err // End overtook us.
	}
	r.Heads = heads
	return errors.Join(s.place().write(r), s.place().keepOpening(id, opening))
}

// Warm takes a checkpoint that belongs to no turn. A folder's first one reads
// every file, which is better done before a turn has to wait for it.
func (s *Store) Warm(ctx context.Context) error {
	unlock, err := s.lock(ctx)
	if err == nil {
		defer unlock()
		_, _, err = s.checkpoint(ctx)
	}
	if err != nil {
		return fmt.Errorf("cannot checkpoint %s: %w", s.place().work, err)
	}
	return nil
}

// checkpoint scans the whole folder, and leaves the result for the next scan.
func (s *Store) checkpoint(ctx context.Context) (manifest, heads, error) {
	m, heads, err := s.scan(ctx, s.place().latest, func(string) verdict { return byRules })
	if err != nil {
		return nil, nil, err
	}
	return m, heads, s.place().setLatest(m)
}

// End takes a turn's closing checkpoint. If it fails, Files gives the reason.
// Ending a turn again does nothing.
func (s *Store) End(ctx context.Context, turn string) error {
	defer s.tidyIfDue(ctx)
	return s.spoilOn(s.end(ctx, key(turn)), turn)
}

func (s *Store) end(ctx context.Context, id string) error {
	unlock, lockErr := s.lock(ctx)
	if lockErr == nil {
		defer unlock()
	}
	r, err := s.place().read(id)
	if err != nil || !r.Ended.IsZero() {
		return err
	}
	if err = lockErr; err == nil && s.place().spoiled(id) == "" {
		r.Edits, err = s.editsSinceOpening(ctx, id)
		r.Whole = err == nil
	}
	return errors.Join(err, s.place().finish(r, time.Now()))
}

func (s *Store) editsSinceOpening(ctx context.Context, id string) ([]edit, error) {
	opening, err := loadManifest(s.place().path("open", id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("the turn ended before its opening checkpoint")
	} else if err != nil {
		return nil, err
	}
	// Whatever the turn did to the ignore rules, a path that was there keeps
	// its standing. Otherwise a file that lost its rule would pass for new,
	// and an undo would delete it.
	closing, _, err := s.scan(ctx, func() manifest { return opening }, func(path string) verdict {
		switch opening[path].Kind {
		case absent:
			return byRules
		case ignored:
			return leaveOut
		default:
			return cover
		}
	})
	if err != nil {
		return nil, err
	}
	edits := compare(opening, closing)
	return edits, errors.Join(s.checkKept(edits), s.place().setLatest(closing))
}

// checkKept refuses edits that could not be taken back, or not be redone.
func (s *Store) checkKept(edits []edit) error {
	for _, e := range edits {
		for _, side := range []state{e.Before, e.After} {
			switch {
			case side.Kind == unkept && side.Size > s.limits.fileBytes:
				return fmt.Errorf("%q is larger than %s, the most that a checkpoint keeps of one file", e.Path, mebibytes(s.limits.fileBytes))
			case side.Kind == unkept || side.Kind == ignored:
				return fmt.Errorf("%q is not something that a checkpoint can read and keep", e.Path)
			}
		}
	}
	return nil
}

// Spoil marks a turn's files as not undoable, for the first reason given. It
// does not wait for a Begin or End that still runs.
func (s *Store) Spoil(turn, reason string) {
	// An error has nowhere to go, and a store that cannot be written to cannot
	// finish the turn either.
	if p := s.place(); p.create() == nil && p.spoiled(key(turn)) == "" {
		_ = replaceFile(p.path("spoiled", key(turn)), []byte(reason))
	}
}

func (s *Store) spoilOn(err error, turn string) error {
	if err == nil {
		return nil
	}
	s.Spoil(turn, err.Error())
	return fmt.Errorf("cannot checkpoint %s: %w", s.place().work, err)
}

// closeAbandoned ends the turns that nobody will end, as next begins.
func (s *Store) closeAbandoned(next record) {
	for _, id := range s.place().list("open") {
		r, err := s.place().read(id)
		if err == nil && (!r.running() || r.Pane == next.Pane && r.Began.Before(next.Began)) {
			_ = s.place().finish(r, next.Began) // The next Begin tries again.
		}
	}
}

func mebibytes(n int64) string { return fmt.Sprintf("%.4g MiB", float64(n)/(1<<20)) }
