package sidecar

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/berth/berth/sidecar/internal/checkpoint"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/git"
)

// A Moment is the start or the end of one of a conversation's turns.
type Moment = checkpoint.Moment

// A VersionRequest asks for a file as it was at a moment of a conversation.
type VersionRequest struct {
	// Path is absolute, or starts at the pane's folder.
	Path  string
	Turns []PastTurn
	At    Moment
	// Limit is the size of the largest file that is read.
	Limit int
}

// ReadAt returns a file's content at a moment, or else says why that is not known.
func (p Past) ReadAt(ctx context.Context, r VersionRequest) ([]byte, error) {
	if r.At.Turn < 1 || r.At.Turn > len(r.Turns) {
		return nil, fmt.Errorf(`its conversation has no turn %d; "berth history PANE" lists the turns`, r.At.Turn)
	}
	turns := make([][]string, len(r.Turns))
	for i, turn := range r.Turns {
		turns[i] = p.checkpointed(turn)
	}
	// Since that turn the agent may have entered a worktree, or been forked into one.
	path, then := fspath.From(p.own[0].dir, r.Path), p.foldersOf(turns[r.At.Turn-1][0])[0]
	if rest, err := filepath.Rel(p.own[0].dir, path); err == nil && filepath.IsLocal(rest) {
		path = filepath.Join(then.dir, rest)
	}
	return then.store.ReadAt(ctx, path, turns, r.At, r.Limit)
}

// ReadCommitted returns a file of the commit that ref names in a folder's repository, and the commit's id. name
// starts at that folder.
func ReadCommitted(ctx context.Context, f Folder, ref, name string, limit int) ([]byte, string, error) {
	return git.Find(f.Environ, f.Dir).ReadAt(ctx, ref, name, limit)
}
