package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/fspath"
)

const (
	berthsState = "berth's own state folder"
	agentsState = "an agent's own state"
)

// bounds says what a store must never copy or revert.
type bounds struct {
	// onlyNamedFiles is set in a home folder or above one. Those hold keys and much else that belongs to no
	// project, so only the files that a tool names are copied.
	onlyNamedFiles bool
	// reserved has the absolute paths that are berth's or an agent's, each with its owner.
	reserved map[string]string
	// inside has those that lie in the working folder, by their path from there.
	inside map[string]bool
}

func boundsOf(root, workDir string, environ launchspec.Environ, agentState []string) bounds {
	work, home := resolve(workDir), environ.Get("HOME")
	b := bounds{
		onlyNamedFiles: home != "" && fspath.Holds(work, resolve(home)),
		reserved:       map[string]string{resolve(filepath.Dir(filepath.Clean(root))): berthsState},
		inside:         map[string]bool{},
	}
	for _, path := range agentState {
		b.reserved[resolve(fspath.From(work, path))] = agentsState
	}
	for path := range b.reserved {
		switch {
		case path == work:
		case fspath.Holds(work, path):
			b.inside[strings.TrimPrefix(path[len(work):], "/")] = true
		case fspath.Holds(path, work) && !amongTranscripts(path, work):
			delete(b.reserved, path) // A project may lie there, as a worktree that berth or the agent made.
		}
	}
	return b
}

// amongTranscripts reports whether work is, or lies in, a folder where the agent
// with that state folder keeps its conversations.
func amongTranscripts(state, work string) bool {
	folders := []string{"projects", "file-history", "sessions", "archived_sessions", "tmp", "storage"}
	return slices.ContainsFunc(folders, func(name string) bool {
		return fspath.Holds(filepath.Join(state, name), work)
	})
}

// owner says whose state an absolute path is part of, or returns "".
func (b bounds) owner(path string) string {
	for reserved, whose := range b.reserved {
		if fspath.Holds(reserved, path) {
			return whose
		}
	}
	return ""
}

// Warning says why the files of turns in this folder will not all be undoable,
// or returns "" if they will. It copies nothing.
func (s *Store) Warning(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, toolTimeout)
	defer cancel()
	work := s.place().work
	err := s.objects().Err
	if err == nil && s.bounds().onlyNamedFiles {
		return fmt.Sprintf("%s is a home folder or lies above one, so undo covers only the files that a tool names, "+
			"and not what a shell command changes; launch from a project's folder to cover all", work)
	}
	if err == nil {
		_, _, err = s.scan(ctx, scanOptions{known: func() manifest { return nil }})
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("files in %s may not be undoable: listing them takes more than %s; %s",
			work, toolTimeout, sizeAdvice)
	case err != nil:
		return fmt.Sprintf("files in %s will not be undoable: %v", work, err)
	}
	return ""
}
