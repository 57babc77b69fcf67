package claude

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/google/uuid"
)

// A store is Claude's configuration folder, where it keeps its transcripts.
type store string

func newID() string { return uuid.NewString() }

func isID(text string) bool { return len(text) == 36 && uuid.Validate(text) == nil }

// A record is the part of a transcript's line that tells what it is.
type record struct {
	Type           string `json:"type"`
	PromptSource   string `json:"promptSource"`
	Entrypoint     string `json:"entrypoint"`
	PermissionMode string `json:"permissionMode"`
	ID             string `json:"uuid"`
	Plan           string `json:"planContent"`
	// Relocated is the folder that Claude has moved to.
	Relocated string          `json:"relocatedCwd"`
	Worktree  worktreeSession `json:"worktreeSession"`
}

// recordsSince yields a transcript's lines past an offset that contain the
// marker. It skips what does not parse: the last line may be half written.
func recordsSince(path string, offset int64, marker string) iter.Seq[record] {
	return func(yield func(record) bool) {
		file, err := os.Open(path)
		if err != nil {
			return
		}
		defer file.Close()
		reader := bufio.NewReader(io.NewSectionReader(file, offset, math.MaxInt64-offset))
		for {
			line, err := reader.ReadBytes('\n')
			var r record
			if bytes.Contains(line, []byte(marker)) && json.Unmarshal(line, &r) == nil && !yield(r) || err != nil {
				return
			}
		}
	}
}

// firstTurn returns the first user record of a transcript, if it has one.
func firstTurn(path string) (record, bool) {
	for r := range recordsSince(path, 0, `"user"`) {
		if r.Type == "user" {
			return r, true
		}
	}
	return record{}, false
}

func hasTurns(path string) bool {
	_, ok := firstTurn(path)
	return ok
}

// find returns the transcript of a conversation that can be resumed, or "".
// Claude moves a transcript when it changes folder, so hint may be out of date.
func (s store) find(id, hint string) string {
	if !isID(id) {
		return ""
	}
	if strings.HasPrefix(hint, string(s)) && hasTurns(hint) {
		return hint
	}
	projects, _ := os.ReadDir(filepath.Join(string(s), "projects"))
	for _, project := range projects {
		if path := filepath.Join(string(s), "projects", project.Name(), id+".jsonl"); hasTurns(path) {
			return path
		}
	}
	return ""
}

// latest returns the conversation that --continue picks in dir, or "". Only
// a run with --print picks the conversation of another such run.
func (s store) latest(dir string, printing bool) (id string) {
	var newest time.Time
	for _, project := range s.projects(dir) {
		entries, _ := os.ReadDir(project)
		for _, entry := range entries {
			name, ok := strings.CutSuffix(entry.Name(), ".jsonl")
			info, err := entry.Info()
			if !ok || err != nil || !info.ModTime().After(newest) {
				continue
			}
			if first, ok := firstTurn(filepath.Join(project, entry.Name())); ok && (printing || !strings.HasPrefix(first.Entrypoint, "sdk")) {
				id, newest = name, info.ModTime()
			}
		}
	}
	return id
}

// projectName returns the name of the folder for the transcripts of dir: the path
// with a dash for all but letters and digits. A long one is truncated, and Claude
// then adds a hash.
func projectName(dir string) (_ string, truncated bool) {
	const longest = 200
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	var name []byte
	for _, unit := range utf16.Encode([]rune(dir)) {
		if lower := unit | ' '; (unit < '0' || unit > '9') && (lower < 'a' || lower > 'z') {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	return string(name[:min(len(name), longest)]), len(name) > longest
}

// isTranscriptOf reports whether a transcript lies among those of dir.
func isTranscriptOf(transcript, dir string) bool {
	project := filepath.Base(filepath.Dir(transcript))
	name, truncated := projectName(dir)
	return project == name || truncated && strings.HasPrefix(project, name)
}

// movedTranscript returns the present path of a transcript that was at path, or "".
func movedTranscript(path string) string {
	s := store(filepath.Dir(filepath.Dir(filepath.Dir(path))))
	return s.find(strings.TrimSuffix(filepath.Base(path), ".jsonl"), "")
}

// projects returns the folders for the transcripts of dir.
func (s store) projects(dir string) []string {
	root := filepath.Join(string(s), "projects")
	name, truncated := projectName(dir)
	if !truncated {
		return []string{filepath.Join(root, name)}
	}
	var found []string
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), name) {
			found = append(found, filepath.Join(root, entry.Name()))
		}
	}
	return found
}

// modeSince returns the permission mode that Claude noted past that offset of
// a transcript, or "". It notes the mode as it exits, and no hook tells of a
// change made after the last turn.
func modeSince(path string, offset int64) (mode string) {
	for r := range recordsSince(path, offset, `"permission-mode"`) {
		if r.Type == "permission-mode" {
			mode = r.PermissionMode
		}
	}
	return mode
}

func sizeOf(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}
