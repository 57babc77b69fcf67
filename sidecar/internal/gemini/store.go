package gemini

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/fspath"
)

const (
	// rootFile says which working folder a project's folder belongs to.
	rootFile = ".project_root"
	// shortID is how much of its id a transcript's name has.
	shortID = 8
)

// A store is the person's .gemini. Transcripts are in tmp/PROJECT/chats.
type store string

// matching is filepath.Glob in a folder whose own name is no pattern.
func matching(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, path := range paths {
		paths[i] = filepath.Join(dir, path)
	}
	return paths
}

// files returns the files that may hold a conversation.
func (s store) files(id string) []string {
	if id == "" {
		return nil
	}
	return slices.DeleteFunc(matching(string(s), "tmp/*/chats/session-*.jsonl"), func(path string) bool {
		return !strings.HasSuffix(path, "-"+id[:min(len(id), shortID)]+".jsonl")
	})
}

// resumable reads those of the files that Gemini would resume, the last used last.
func resumable(paths []string) (found []*transcript) {
	for _, path := range paths {
		if t, err := readTranscript(path); err == nil && slices.ContainsFunc(t.messages, record.resumable) {
			found = append(found, t)
		}
	}
	slices.SortStableFunc(found, func(a, b *transcript) int { return a.updated.Compare(b.updated) })
	return found
}

// find returns a conversation that can be resumed, or nil.
func (s store) find(id string) *transcript {
	for _, t := range slices.Backward(resumable(s.files(id))) {
		if t.id == id {
			return t
		}
	}
	return nil
}

func (s store) errNoTranscript(id string) error {
	return fmt.Errorf("there is no transcript of conversation %s in %s", id, s)
}

// pick returns what --resume finds in a folder: the latest, a number in the
// list of sessions, or an id.
func (s store) pick(dir string, asked launchspec.Invocation) *transcript {
	number, err := strconv.Atoi(asked.Resume)
	if !asked.Continue && err != nil {
		return s.find(asked.Resume)
	}
	all := resumable(matching(s.project(dir), "chats/session-*.jsonl"))
	if asked.Continue {
		number = len(all)
	} else {
		slices.SortStableFunc(all, func(a, b *transcript) int { return a.started.Compare(b.started) })
	}
	if number < 1 || number > len(all) {
		return nil
	}
	return all[number-1]
}

// project returns the folder that Gemini has for a working folder, or "".
func (s store) project(dir string) string {
	dir = fspath.Real(dir)
	var registry struct{ Projects map[string]string }
	_ = json.Unmarshal(readJSON(filepath.Join(string(s), "projects.json")), &registry) // The folders themselves say it too.
	if name := registry.Projects[dir]; filepath.IsLocal(name) {
		return filepath.Join(string(s), "tmp", name)
	}
	for _, project := range matching(string(s), "tmp/*") {
		if rootOf(project) == dir {
			return project
		}
	}
	return ""
}

// own returns the path in the store of a transcript that Gemini knows by its
// path in the overlay.
func (s store) own(transcript string) string {
	if transcript == "" {
		return ""
	}
	return filepath.Join(string(s), "tmp", filepath.Base(projectOf(transcript)), "chats", filepath.Base(transcript))
}

func projectOf(transcript string) string { return filepath.Dir(filepath.Dir(transcript)) }

func rootOf(project string) string {
	root, _ := os.ReadFile(filepath.Join(project, rootFile))
	return strings.TrimSpace(string(root))
}

// bring returns the path of a conversation among those of a working folder, where
// alone Gemini looks. It refuses one that Gemini's own flags chose from another folder.
func (s store) bring(c launchspec.Conversation, dir string) (string, error) {
	if s.project(dir) != projectOf(c.Transcript) {
		return "", fmt.Errorf(`its conversation belongs to %s, and Gemini resumes it only there; `+
			`launch from that folder, or run "berth resume %s --profile gemini --cwd ."`,
			rootOf(projectOf(c.Transcript)), c.ID)
	}
	return c.Transcript, nil
}

// move files a transcript among those of a working folder, and returns its path there.
func (s store) move(transcript, dir string) (string, error) {
	project := s.project(dir)
	if project == projectOf(transcript) {
		return transcript, nil
	}
	if project == "" {
		project = filepath.Join(string(s), "tmp", "berth-"+strings.ToLower(rand.Text()[:shortID]))
	}
	path := filepath.Join(project, "chats", filepath.Base(transcript))
	err := errors.Join(
		os.MkdirAll(filepath.Dir(path), 0o700),
		os.WriteFile(filepath.Join(project, rootFile), []byte(fspath.Real(dir)), 0o600),
	)
	if err != nil {
		return "", err
	}
	return path, os.Rename(transcript, path)
}
