package gemini

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"iter"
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

// historyOf reads a conversation. Before the first turn it has no file.
func historyOf(c launchspec.Conversation) (*history, error) {
	if c.Listed {
		return readTranscript(c.Transcript)
	}
	s := store(c.ConfigDir)
	if h := s.find(c.ID); h != nil {
		return h, nil
	}
	// Gemini may have dropped its only turns, or the line with its id may be damaged.
	h, err := readTranscript(cmp.Or(s.files(c.ID)...))
	switch {
	case err == nil && len(h.turns) > 0 && (h.id == c.ID || h.id == ""):
		return h, nil
	case err == nil && h.unknown() != nil:
		return nil, h.unknown()
	case c.Saved && !s.isEmpty(c.ID):
		return nil, agent.NoTranscript(c.ID, s)
	default:
		return &history{dropped: h.dropped}, nil
	}
}

// readConversation is [agent.Transcripts.Read].
func readConversation(c launchspec.Conversation) (agent.Transcript, error) {
	h, err := historyOf(c)
	if err != nil {
		return agent.Transcript{}, err
	}
	read := agent.Transcript{
		Answered:   true, // Gemini writes a reply before its turn ends.
		Rewind:     func(keep int) (launchspec.Conversation, error) { return h.rewind(c, keep) },
		Dropped:    h.dropped,
		CanRewind:  h.canRewind,
		NamedPaths: h.namedPaths,
	}
	read.Turns = slices.Grow(read.Turns, len(h.turns))
	for s, err := range h.steps() {
		if err != nil {
			return agent.Transcript{}, err
		}
		if s.damage != nil {
			read.AddDamage(s.damage)
		}
		if s.opens {
			turn := h.turns[s.turn-1]
			read.AddTurn(agent.Turn{
				IDs: []string{s.id.Text()}, Prompt: s.prompt().Text(), At: s.at.Time(), NoReply: h.awaitsReply(turn),
			})
		}
	}
	return read, nil
}

// A step is one version of a message, or a damaged line.
type step struct {
	record
	// first is set for the message's first version.
	first bool
	// turn is 0 if the message's turn was taken back. opens is set for the prompt of any other.
	turn   int
	opens  bool
	damage error
}

// steps reads the file again, as far as it is known. It leaves out what a compression has written.
func (h *history) steps() iter.Seq2[*step, error] {
	return func(yield func(*step, error) bool) {
		if h.path == "" {
			return
		}
		var r record
		var s step
		seen, opened, turn := 0, 0, 0
		for line, err := range (jsonl.Section{Path: h.path, To: h.size}).Scan() {
			if err != nil {
				yield(nil, err)
				return
			}
			if err := r.parse(line); err != nil && !yield(&step{turn: turn, damage: line.Damage(err)}, nil) {
				return
			}
			for m := range r.messages() {
				n, known := h.ids.Find(m.id.Word())
				s, seen = step{record: m, first: n >= seen}, max(seen, n+1)
				if !known || h.messages[n].has(restated) {
					continue
				}
				s.opens = opened < len(h.turns) && h.turns[opened].prompt == n
				if s.opens {
					opened++
					turn = opened
				} else if s.first && h.messages[n].has(isPrompt) {
					turn = 0
				}
				s.turn = turn
				if !yield(&s, nil) {
					return
				}
			}
		}
		if h.unfinished != nil {
			yield(&step{turn: turn, damage: h.unfinished}, nil)
		}
	}
}

func (h *history) namedPaths() (paths []string, _ error) {
	root := rootOf(projectOf(h.path))
	for s, err := range h.steps() {
		if err != nil {
			return nil, err
		}
		for _, path := range s.paths() {
			if s.turn > 0 {
				paths = append(paths, fspath.From(root, path))
			}
		}
	}
	return agent.LatestFirst(paths), nil
}

// discard is [agent.Transcripts.Discard].
func discard(c launchspec.Conversation) {
	if h := store(c.ConfigDir).find(c.ID); h != nil {
		_ = os.Remove(h.path)
	}
}

// canRewind is [agent.Transcript.CanRewind]. Gemini skips a damaged line as berth does, so most do no harm.
func (h *history) canRewind(int) error {
	if err := h.unknown(); err != nil {
		return err
	}
	if h.untrusted != nil {
		return agent.Untrusted(h.untrusted)
	}
	if h.project == "" && h.damage != nil { // Gemini would not load it.
		return agent.Untrusted(h.damage)
	}
	return nil
}

// rewind is [agent.Transcript.Rewind]. The copy has the original's lines, and a rewind such as Gemini's own /rewind
// writes. A header with its new id comes last, to count, and also first, where Gemini's clean-up looks for it.
func (h *history) rewind(c launchspec.Conversation, keep int) (launchspec.Conversation, error) {
	if err := h.canRewind(keep); err != nil {
		return launchspec.Conversation{}, err
	}
	copied := launchspec.Conversation{ID: uuid.NewString(), ConfigDir: c.ConfigDir, Mode: c.Mode}
	// An empty change keeps the new header from directly following a rewind of Gemini's.
	end, ending := len(h.messages), `{"$set":{}}`
	if keep < len(h.turns) {
		first := h.turns[keep]
		id := h.promptID(first)
		if first.holder != first.prompt || id == nil {
			return h.copyUpTo(c, keep)
		}
		end, ending = first.prompt, fmt.Sprintf(`{"$rewindTo":%s}`, id)
	}
	if !h.resumesBefore(end) {
		return copied, nil
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	renamed, _ := json.Marshal(header{copied.ID, h.project, now, now})
	name := transcriptName(secondName, now, copied.ID)
	copied.Transcript, copied.Saved = filepath.Join(filepath.Dir(h.path), name), true
	opening := string(renamed) + "\n"
	if err := h.copy(copied.Transcript, opening, "\n"+ending+"\n"+opening); err != nil {
		return launchspec.Conversation{}, fmt.Errorf("cannot copy the transcript: %w", err)
	}
	return copied, nil
}

// promptID reads the id of a turn's prompt again. It returns nil if the file is gone.
func (h *history) promptID(turn pastTurn) jsonl.Value {
	r := recordOf(jsonl.LineAt(h.path, turn.offset).Value())
	for m := range r.messages() {
		if n, _ := h.ids.Find(m.id.Word()); n == turn.prompt {
			return m.id
		}
	}
	return nil
}

// copyUpTo copies the lines before a turn, since Gemini cannot rewind to a message that it no longer has.
func (h *history) copyUpTo(c launchspec.Conversation, keep int) (launchspec.Conversation, error) {
	before, err := readSection(jsonl.Section{Path: h.path, To: h.turns[keep].offset})
	if err != nil && keep > 0 { // Gemini deletes a file that has no other turn.
		return launchspec.Conversation{}, fmt.Errorf("cannot copy the transcript: %w", err)
	}
	return before.rewind(c, len(before.turns))
}

// copy writes what was read of the file to another one, with an opening and an ending.
func (h *history) copy(path, opening, ending string) error {
	original, err := os.Open(h.path)
	if err != nil {
		return err
	}
	defer original.Close()
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
		renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := file.WriteString(opening); err != nil {
		return err
	}
	if _, err := io.CopyN(file, original, h.size); err != nil {
		return err
	}
	if _, err := file.WriteString(ending); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
