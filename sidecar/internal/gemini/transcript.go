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
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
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
	// hadMessages is set if the file has ever held a message that Gemini would resume.
	hadMessages bool
	// offsets has, by id, where each message was first written in the file.
	offsets map[string]int64
	dropped []droppedTurn
	// droppedBefore is how many there were before the last record.
	droppedBefore int
	// named has the paths of the tool calls, even those whose messages an interrupt or a compression has dropped.
	named []namedPath
}

// A namedPath is a path of a tool call, with the offset of its record in the file.
type namedPath struct {
	path   string
	offset int64
}

func readTranscript(path string) (*transcript, error) { return readSection(jsonl.Since(path, 0)) }

func readSection(unread jsonl.Section) (*transcript, error) {
	t := &transcript{path: unread.Path, offsets: map[string]int64{}}
	err := readRecords(&unread, func(r record) {
		t.apply(r)
		t.size = unread.From
	})
	return t, err
}

func (t *transcript) apply(r record) {
	droppedBefore := t.droppedBefore
	t.droppedBefore = len(t.dropped)
	for _, path := range r.paths() {
		t.named = append(t.named, namedPath{path, t.size})
	}
	switch {
	case r.Session != "": // In a copy, a header follows berth's own rewind, which drops nothing.
		t.dropped = t.dropped[:droppedBefore]
	case r.RewindTo != "":
		t.noteDropped(r.RewindTo)
		if from, known := t.offsets[r.RewindTo]; known && len(t.dropped) == t.droppedBefore { // The turns were undone.
			t.named = slices.DeleteFunc(t.named, func(n namedPath) bool { return n.offset >= from })
		}
		t.messages = t.messages[:max(t.index(r.RewindTo), 0)]
	case r.Patch != nil:
		t.noteDropped(r.Patch.RemoveIDs...)
		t.messages = slices.DeleteFunc(t.messages, func(m record) bool {
			return slices.Contains(r.Patch.RemoveIDs, m.ID)
		})
		places := map[string]int{}
		for i, id := range r.Patch.OrderIDs {
			places[id] = i + 1
		}
		slices.SortStableFunc(t.messages, func(a, b record) int { return places[a.ID] - places[b.ID] })
	case r.ID != "":
		if i := t.index(r.ID); i >= 0 {
			t.messages[i] = r
		} else {
			t.messages, t.offsets[r.ID] = append(t.messages, r), t.size
		}
	case r.Set != nil:
		r.header = r.Set.header
		if r.Set.Messages != nil {
			t.messages = r.Set.Messages
		}
	}
	t.hadMessages = t.hadMessages || r.resumable() ||
		r.Set != nil && slices.ContainsFunc(r.Set.Messages, record.resumable)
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

// readConversation is [agent.Transcripts.Read]. Before the first turn there is nothing to read.
func readConversation(c launchspec.Conversation) (agent.Transcript, error) {
	s := store(c.ConfigDir)
	t := s.find(c.ID)
	if t == nil { // Gemini may have dropped its only turns.
		first, err := readTranscript(cmp.Or(s.files(c.ID)...))
		if err == nil && first.id == c.ID && len(first.dropped) > 0 {
			t = first
		}
	}
	if t == nil && c.Saved {
		return agent.Transcript{}, agent.NoTranscript(c.ID, s)
	}
	t = cmp.Or(t, &transcript{})
	rewind := func(keep int) (launchspec.Conversation, error) { return t.rewind(c, keep) }
	// Gemini writes a reply before its turn ends.
	return agent.Transcript{Turns: t.turns(), Answered: true, Rewind: rewind, NamedPaths: t.namedPaths}, nil
}

// discard is [agent.Transcripts.Discard].
func discard(c launchspec.Conversation) {
	if t := store(c.ConfigDir).find(c.ID); t != nil {
		_ = os.Remove(t.path)
	}
}

// keptTurns returns the turns that Gemini would resume with.
func (t *transcript) keptTurns() (turns []agent.Turn) {
	replied := false
	for _, m := range t.messages {
		if prompt := m.prompt(); prompt != "" {
			turns, replied = append(turns, agent.Turn{IDs: []string{m.ID}, Prompt: prompt, At: m.Timestamp}), false
		}
		replied = replied || m.Type == "gemini"
	}
	if len(turns) > 0 {
		turns[len(turns)-1].NoReply = !replied
	}
	return turns
}

// rewind is [agent.Transcript.Rewind]. The copy has the original's lines, a rewind
// such as Gemini's own /rewind writes, and a header with its new id.
func (t *transcript) rewind(c launchspec.Conversation, keep int) (launchspec.Conversation, error) {
	copied := launchspec.Conversation{ID: uuid.NewString(), ConfigDir: c.ConfigDir, Mode: c.Mode}
	// An empty change keeps the new header from directly following a rewind of Gemini's.
	kept, ending := t.messages, "{\"$set\":{}}\n"
	if turns := t.turns(); keep < len(turns) {
		isFirstToGo := func(d droppedTurn) bool { return d.IDs[0] == turns[keep].IDs[0] }
		if i := slices.IndexFunc(t.dropped, isFirstToGo); i >= 0 {
			return t.copyUpTo(c, t.dropped[i])
		}
		id, _ := json.Marshal(turns[keep].IDs[0])
		kept, ending = kept[:t.index(turns[keep].IDs[0])], fmt.Sprintf("{\"$rewindTo\":%s}\n", id)
	}
	if !slices.ContainsFunc(kept, record.resumable) {
		return copied, nil
	}
	content, err := os.ReadFile(t.path)
	if err != nil || int64(len(content)) < t.size {
		return launchspec.Conversation{}, fmt.Errorf("cannot copy the transcript: %w", cmp.Or(err, os.ErrNotExist))
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	renamed, _ := json.Marshal(header{copied.ID, t.project, now, now})
	name := fmt.Sprintf("session-%s-%s.jsonl", now.Format("2006-01-02T15-04"), copied.ID[:shortID])
	copied.Transcript, copied.Saved = filepath.Join(filepath.Dir(t.path), name), true
	return copied, renameio.WriteFile(copied.Transcript, fmt.Appendf(content[:t.size], "%s%s\n", ending, renamed),
		0o600, renameio.WithTempDir(filepath.Dir(t.path)))
}

func (t *transcript) namedPaths() (paths []string, _ error) {
	root := rootOf(projectOf(t.path))
	for _, named := range t.named {
		paths = append(paths, fspath.From(root, named.path))
	}
	return agent.LatestFirst(paths), nil
}
