package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/fspath"
)

// A transcript is what a file's records add up to.
type transcript struct {
	path string
	// size is how much of the file was read.
	size             int64
	id, project      string
	started, updated time.Time
	messages         []record
	// unrun is set if the file ends with a header, as a copy does until it is run.
	unrun bool
	// spoken is set if the file has ever held a message that Gemini would resume.
	spoken bool
	// conversation is the one that it was read for.
	conversation launchspec.Conversation
}

func readTranscript(path string) (t *transcript, err error) {
	t = &transcript{path: path}
	t.size, err = readRecords(path, 0, t.apply)
	return t, err
}

func (t *transcript) apply(r record) {
	switch t.unrun = r.Session != ""; {
	case r.RewindTo != "":
		t.messages = t.messages[:max(t.index(r.RewindTo), 0)]
	case r.Patch != nil:
		t.messages = slices.DeleteFunc(t.messages, func(m record) bool { return slices.Contains(r.Patch.RemoveIDs, m.ID) })
		places := map[string]int{}
		for i, id := range r.Patch.OrderIDs {
			places[id] = i + 1
		}
		slices.SortStableFunc(t.messages, func(a, b record) int { return places[a.ID] - places[b.ID] })
	case r.ID != "":
		if i := t.index(r.ID); i >= 0 {
			t.messages[i] = r
		} else {
			t.messages = append(t.messages, r)
		}
	case r.Set != nil:
		if r.header = r.Set.header; r.Set.Messages != nil {
			t.messages = r.Set.Messages
		}
	}
	t.spoken = t.spoken || r.resumable() || r.Set != nil && slices.ContainsFunc(r.Set.Messages, record.resumable)
	t.id, t.project = cmp.Or(r.Session, t.id), cmp.Or(r.Project, t.project)
	t.started, t.updated = cmp.Or(r.Started, t.started), cmp.Or(r.Updated, t.updated)
}

func (t *transcript) index(id string) int {
	for i := len(t.messages) - 1; i >= 0; i-- {
		if t.messages[i].ID == id {
			return i
		}
	}
	return -1
}

// Read implements [agent.Agent]. Before the first turn there is nothing to read.
func (Agent) Read(c launchspec.Conversation) (agent.Transcript, error) {
	s := store(c.ConfigDir)
	t := s.find(c.ID)
	if t == nil && c.Saved {
		return nil, s.errNoTranscript(c.ID)
	}
	t = cmp.Or(t, &transcript{})
	t.conversation = c
	return t, nil
}

// Discard implements [agent.Agent].
func (Agent) Discard(c launchspec.Conversation) {
	if t := store(c.ConfigDir).find(c.ID); t != nil {
		_ = os.Remove(t.path)
	}
}

// Turns implements [agent.Transcript].
func (t *transcript) Turns() (turns []agent.Turn) {
	replied := false
	for _, m := range t.messages {
		if prompt := m.prompt(); prompt != "" {
			turns, replied = append(turns, agent.Turn{IDs: []string{m.ID}, Prompt: prompt, At: m.Timestamp}), false
		}
		replied = replied || m.Type == "gemini"
	}
	if len(turns) > 0 {
		turns[len(turns)-1].Void = !replied
	}
	return turns
}

// Answered implements [agent.Transcript]. Gemini writes a reply before its turn ends.
func (*transcript) Answered() bool { return true }

// Cut implements [agent.Transcript]. The copy has the original's lines, a rewind
// such as Gemini's own /rewind writes, and a header with its new id.
func (t *transcript) Cut(keep int) (launchspec.Conversation, error) {
	cut := launchspec.Conversation{ID: uuid.NewString(), ConfigDir: t.conversation.ConfigDir, Mode: t.conversation.Mode}
	kept, ending := t.messages, ""
	if turns := t.Turns(); keep < len(turns) {
		id, _ := json.Marshal(turns[keep].IDs[0])
		kept, ending = kept[:t.index(turns[keep].IDs[0])], fmt.Sprintf("{\"$rewindTo\":%s}\n", id)
	}
	if !slices.ContainsFunc(kept, record.resumable) {
		return cut, nil
	}
	content, err := os.ReadFile(t.path)
	if err != nil || int64(len(content)) < t.size {
		return launchspec.Conversation{}, fmt.Errorf("cannot copy the transcript: %w", cmp.Or(err, os.ErrNotExist))
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	renamed, _ := json.Marshal(header{cut.ID, t.project, now, now})
	name := fmt.Sprintf("session-%s-%s.jsonl", now.Format("2006-01-02T15-04"), cut.ID[:shortID])
	cut.Transcript, cut.Saved = filepath.Join(filepath.Dir(t.path), name), true
	return cut, renameio.WriteFile(cut.Transcript, fmt.Appendf(content[:t.size], "%s%s\n", ending, renamed), 0o600, renameio.WithTempDir(filepath.Dir(t.path)))
}

// Named implements [agent.Namer].
func (t *transcript) Named() (paths []string, _ error) {
	root := rootOf(projectOf(t.path))
	for _, m := range slices.Backward(t.messages) {
		for _, call := range slices.Backward(m.ToolCalls) {
			if named := cmp.Or(call.Args.File, call.Args.Dir); named != "" && !slices.Contains(paths, fspath.From(root, named)) {
				paths = append(paths, fspath.From(root, named))
			}
		}
	}
	return paths, nil
}
