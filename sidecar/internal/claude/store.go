package claude

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/claude/transcript"
)

// A store is Claude's configuration folder, where it keeps its transcripts.
type store string

func newID() string { return uuid.NewString() }

// A record is the part of a transcript's line that tells what it is.
type record struct {
	Type           string `json:"type"`
	PromptSource   string `json:"promptSource"`
	Entrypoint     string `json:"entrypoint"`
	PermissionMode string `json:"permissionMode"`
	ID             string `json:"uuid"`
	Plan           string `json:"planContent"`
	// Dir is the folder that Claude's shell is in, and Relocated the one that Claude has moved to.
	Dir       string              `json:"cwd"`
	Relocated string              `json:"relocatedCwd"`
	Worktree  transcript.Worktree `json:"worktreeSession"`
}

// recordsSince yields a transcript's records past an offset that contain the marker.
func recordsSince(path string, offset int64, marker string) iter.Seq[record] {
	return jsonl.Records[record](jsonl.Since(path, offset), marker)
}

// lastRecord returns a transcript's last record of that type past an offset, or the zero record.
func lastRecord(path string, offset int64, recordType string) (last record) {
	for r := range recordsSince(path, offset, `"`+recordType+`"`) {
		if r.Type == recordType {
			last = r
		}
	}
	return last
}

// firstTurn returns the first user record of a transcript, or the zero record.
func firstTurn(path string) record {
	for r := range recordsSince(path, 0, `"user"`) {
		if r.Type == "user" {
			return r
		}
	}
	return record{}
}

func hasTurns(path string) bool { return firstTurn(path).Type != "" }

// find returns the transcript of a conversation that can be resumed, or "".
// Claude moves a transcript when it changes folder, so hint may be out of date.
func (s store) find(id, hint string) string {
	if !agent.IsUUID(id) {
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
			first := firstTurn(filepath.Join(project, entry.Name()))
			if first.Type != "" && (printing || !strings.HasPrefix(first.Entrypoint, "sdk")) {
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
	return configfile.Glob(root, name+"*")
}

// readConversation is [agent.Transcripts.Read].
func readConversation(c launchspec.Conversation) (agent.Transcript, error) {
	file, err := readFile(c)
	if err != nil {
		return agent.Transcript{}, err
	}
	read := agent.Transcript{NamedPaths: func() ([]string, error) { return nil, nil }}
	if file != nil {
		read = file.Transcript
	}
	read.Rewind = func(keep int) (launchspec.Conversation, error) { return rewind(c, file, keep) }
	return read, nil
}

// readFile reads a conversation's transcript. It returns nil before the first turn, when there is no file yet.
func readFile(c launchspec.Conversation) (*transcript.Transcript, error) {
	path, err := pathOf(c)
	if path == "" {
		return nil, err
	}
	return transcript.Read(path, c.RewoundTo)
}

// pathOf returns the file that holds a conversation, or "" before its first turn.
func pathOf(c launchspec.Conversation) (string, error) {
	s := store(c.ConfigDir)
	if c.Listed {
		return c.Transcript, nil
	}
	switch path := cmp.Or(s.find(c.ID, c.Transcript), s.find(c.ForkOf, "")); {
	case path != "", !c.Saved:
		return path, nil
	case jsonl.Size(c.Transcript) > 0: // Its only prompts are damaged.
		return c.Transcript, nil
	default:
		return "", agent.NoTranscript(c.ID, s)
	}
}

// rewind copies the first keep turns of a conversation. The copy is a file from the start, so
// that it can be resumed before it has had a turn of its own.
func rewind(c launchspec.Conversation, file *transcript.Transcript, keep int) (launchspec.Conversation, error) {
	copied := launchspec.Conversation{ID: newID(), ConfigDir: c.ConfigDir, Mode: c.Mode}
	if file == nil {
		return copied, nil
	}
	path, err := file.Copy(keep, copied.ID)
	if errors.Is(err, transcript.ErrEmpty) && c.Saved && !hasTurns(file.Path()) {
		return copied, fmt.Errorf("berth finds no message that it knows in the transcript of conversation %s, so "+
			`a copy would lose them all; "berth doctor" tells whether Claude's version is a tested one`, c.ID)
	}
	if errors.Is(err, transcript.ErrEmpty) {
		return copied, nil
	}
	copied.Transcript, copied.Saved = path, true
	return copied, err
}

// conversationFolder is [agent.Transcripts.Folder]. Each record has the folder that Claude's shell
// was in, which a cd changes. The transcript is filed under the folder of the launch,
// so that one counts if the shell was last somewhere inside it.
func conversationFolder(_ context.Context, plan launchspec.Plan, environ launchspec.Environ) string {
	s := storeOf(launchspec.ClaudeLaunchSpec(plan), environ)
	path := s.find(plan.Conversation.ID, "")
	last := ""
	for r := range recordsSince(path, 0, `"cwd"`) {
		last = cmp.Or(r.Dir, last)
	}
	for dir := last; dir != filepath.Dir(dir) && dir != ""; dir = filepath.Dir(dir) {
		if slices.Contains(s.projects(dir), filepath.Dir(path)) {
			return dir
		}
	}
	return last
}
