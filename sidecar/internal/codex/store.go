package codex

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/fspath"
)

// A store is Codex's home folder. Its transcripts, which Codex calls rollouts,
// are sessions/YYYY/MM/DD/rollout-TIME-ID.jsonl. A rewind inside Codex goes on in
// a new one, rollout-TIME-ID_PART.jsonl.
type store string

func storeOf(dir string, environ launchspec.Environ) store {
	return store(fspath.From(dir, cmp.Or(environ.Get("CODEX_HOME"), filepath.Join(environ.Get("HOME"), ".codex"))))
}

func isID(text string) bool { return len(text) == 36 && uuid.Validate(text) == nil }

// rollouts returns the paths that match, oldest first.
func (s store) rollouts(pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(string(s)), pattern)
	for i, path := range paths {
		paths[i] = filepath.Join(string(s), path)
	}
	return paths
}

// find returns the current transcript of a conversation, or "".
func (s store) find(id string) (path string) {
	if !isID(id) {
		return ""
	}
	// Parts are named by the time too, and the first has no such name.
	part := func(path string) string { return path[strings.LastIndex(path, id):] }
	for _, other := range s.rollouts("sessions/*/*/*/rollout-*-" + id + "*.jsonl*") {
		if path == "" || part(other) > part(path) {
			path = other
		}
	}
	return path
}

// part returns the file that a later one starts from. It may have been archived.
func (s store) part(id string) string {
	if !isID(id) {
		return ""
	}
	name := "rollout-*" + id + ".jsonl*"
	return append(slices.Concat(s.rollouts("sessions/*/*/*/"+name), s.rollouts("archived_sessions/"+name)), "")[0]
}

// latest returns the conversation that "resume --last" picks in dir, or "".
func (s store) latest(dir string) (id string) {
	var newest time.Time
	here, _ := os.Stat(dir)
	for _, path := range slices.Backward(s.rollouts("sessions/*/*/*/rollout-*.jsonl")) {
		info, err := os.Stat(path)
		if err != nil || !info.ModTime().After(newest) {
			continue
		}
		head, _ := headOf(path)
		if there, err := os.Stat(head.Dir); err == nil && os.SameFile(here, there) && head.interactive() {
			id, newest = head.ID, info.ModTime()
		}
	}
	return id
}

func (s store) lacks(c launchspec.Conversation) error {
	return fmt.Errorf("there is no transcript of conversation %s in %s", cmp.Or(c.ID, c.ForkOf), s)
}

// newPath returns the place for a new conversation's transcript.
func (s store) newPath(id string) string {
	now := time.Now()
	return filepath.Join(string(s), "sessions", now.Format("2006/01/02"), "rollout-"+now.Format("2006-01-02T15-04-05")+"-"+id+".jsonl")
}
