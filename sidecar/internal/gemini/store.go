package gemini

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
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

// files returns the files that may hold a conversation.
func (s store) files(id string) []string {
	if id == "" {
		return nil
	}
	return slices.DeleteFunc(configfile.Glob(string(s), "tmp/*/chats/session-*.jsonl"), func(path string) bool {
		return !strings.HasSuffix(path, "-"+id[:min(len(id), shortID)]+".jsonl")
	})
}

// resumable reads those of the files that Gemini would resume, the last used last.
func resumable(paths []string) (found []*history) {
	for _, path := range paths {
		if t, err := readTranscript(path); err == nil && t.resumesBefore(len(t.messages)) {
			found = append(found, t)
		}
	}
	slices.SortStableFunc(found, func(a, b *history) int { return a.updated.Compare(b.updated) })
	return found
}

// find returns a conversation that can be resumed, or nil.
func (s store) find(id string) *history {
	for _, t := range slices.Backward(resumable(s.files(id))) {
		if t.id == id {
			return t
		}
	}
	return nil
}

// isEmpty reports whether a conversation has a transcript but no turns, as after a rewind of them all.
func (s store) isEmpty(id string) bool {
	h, err := readTranscript(cmp.Or(s.files(id)...))
	return err == nil && h.id == id && len(h.turns) == 0 && h.unknown() == nil
}

// unknown is [history.unknown] for any file of a conversation.
func (s store) unknown(id string) (fault error) {
	for _, path := range s.files(id) {
		h, _ := readTranscript(path) // Of one that cannot be read, nothing is known.
		fault = cmp.Or(fault, h.unknown())
	}
	return fault
}

// pick returns what --resume finds in a folder: the latest, a number in the
// list of sessions, or an id.
func (s store) pick(dir string, asked launchspec.Invocation) *history {
	number, err := strconv.Atoi(asked.Resume)
	if !asked.Continue && err != nil {
		return s.find(asked.Resume)
	}
	all := resumable(configfile.Glob(s.project(dir), "chats/session-*.jsonl"))
	if asked.Continue {
		number = len(all)
	} else {
		slices.SortStableFunc(all, func(a, b *history) int { return a.started.Compare(b.started) })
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
	// The folders themselves say it too.
	_ = json.Unmarshal(readJSON(filepath.Join(string(s), "projects.json")), &registry)
	if name := registry.Projects[dir]; filepath.IsLocal(name) {
		return filepath.Join(string(s), "tmp", name)
	}
	for _, project := range configfile.Glob(string(s), "tmp/*") {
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

// checkFolder refuses a conversation that Gemini's own flags chose from another working folder.
// Gemini looks only among the transcripts of the folder that it runs in.
func (s store) checkFolder(c launchspec.Conversation, dir string) error {
	if s.project(dir) == projectOf(c.Transcript) {
		return nil
	}
	return fmt.Errorf(`its conversation belongs to %s, and Gemini resumes it only there; `+
		`launch from that folder, or run "berth resume %s --profile gemini --cwd ."`,
		rootOf(projectOf(c.Transcript)), c.ID)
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

// conversationFolder is [agent.Transcripts.Folder].
func conversationFolder(_ context.Context, plan launchspec.Plan, environ launchspec.Environ) string {
	t := storeOf(plan.Dir, environ).find(plan.Conversation.ID)
	if t == nil {
		return ""
	}
	return rootOf(projectOf(t.path))
}

// moveConversation is [agent.Transcripts.Move]. It files the transcript under the other folder.
func moveConversation(
	_ context.Context, plan launchspec.Plan, environ launchspec.Environ,
) (launchspec.Conversation, error) {
	c, s := plan.Conversation, storeOf(plan.Dir, environ)
	t := s.find(c.ID)
	if t == nil {
		return c, nil // The launch will report that it is missing.
	}
	path, err := s.move(t.path, plan.Dir)
	if c.Transcript == t.path { // In the ACP lane it is berth's own list of turns.
		c.Transcript = path
	}
	return c, err
}
