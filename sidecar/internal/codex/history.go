package codex

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/google/renameio/v2"
	"github.com/google/uuid"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

// A history is a conversation that was read. Before the first turn it has no file.
type history struct {
	store   store
	mode    launchspec.Mode
	rollout rollout
	turns   []agent.Turn
	// starts has the number of each turn's first line, and then that of all lines.
	starts   []int
	answered bool
	// named has the files that Codex has read or edited, the latest last.
	named []string
}

// readConversation is [agent.Transcripts.Read].
func readConversation(c launchspec.Conversation) (_ agent.Transcript, err error) {
	h := history{store: store(c.ConfigDir), mode: c.Mode}
	path := cmp.Or(h.store.find(c.ID), h.store.find(c.ForkOf))
	switch {
	case path == "" && c.Saved:
		return agent.Transcript{}, agent.NoTranscript(cmp.Or(c.ID, c.ForkOf), h.store)
	case path == "":
		return h.transcript(), nil
	}
	h.rollout, err = h.store.open(path)
	if err != nil {
		return agent.Transcript{}, err
	}
	// A task counts as a turn once it has a prompt. A compaction has none,
	// and neither has a task that a hook refused.
	number, task, start := 0, "", 0
	for line, err := range h.rollout.lines() {
		if err != nil {
			return agent.Transcript{}, err
		}
		e := eventOf(line)
		switch prompt, prompted := e.prompt(); {
		case e.Type == "task_started":
			task, start, h.answered = e.Turn, number, false
		case prompted && task != "":
			h.turns = append(h.turns, agent.Turn{IDs: []string{task}, Prompt: prompt, At: e.at})
			h.starts, task = append(h.starts, start), ""
		case e.Type == "task_complete", e.Type == "turn_aborted":
			if last := len(h.turns) - 1; task != "" && last >= 0 {
				h.turns[last].IDs = append(h.turns[last].IDs, task)
			}
			task, h.answered = "", true
		case e.Type == "thread_rolled_back":
			kept := min(max(len(h.turns)-e.Dropped, 0), len(h.turns))
			h.turns, h.starts = h.turns[:kept], h.starts[:kept]
		}
		h.named = append(h.named, e.paths()...)
		number++
	}
	h.starts = append(h.starts, number)
	return h.transcript(), nil
}

func (h history) transcript() agent.Transcript {
	named := func() ([]string, error) { return agent.LatestFirst(h.named), nil }
	return agent.Transcript{Turns: h.turns, Answered: h.answered, Rewind: h.rewind, NamedPaths: named}
}

// rewind is [agent.Transcript.Rewind]. Unlike Codex's own forks the copy is whole,
// so it outlasts the original.
func (h history) rewind(keep int) (launchspec.Conversation, error) {
	copied := launchspec.Conversation{ConfigDir: string(h.store), Mode: h.mode}
	if keep == 0 {
		return copied, nil
	}
	copied.ID, copied.Saved = uuid.Must(uuid.NewV7()).String(), true
	copied.Transcript = h.store.newPath(copied.ID)
	if err := h.rollout.copy(copied.Transcript, copied.ID, h.starts[keep]); err != nil {
		return launchspec.Conversation{}, fmt.Errorf("cannot copy conversation %s: %w", h.rollout.head.ID, err)
	}
	return copied, nil
}

// copy writes the first lines as a conversation of its own.
func (r rollout) copy(path, id string, lines int) error {
	first, err := r.head.renamed(id)
	err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700))
	if err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
		renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	out, number := bufio.NewWriter(file), 0
	_, _ = out.Write(first) // Flush has the error.
	ordinal := regexp.MustCompile(`^(\{"timestamp":"[^"]*","ordinal":)\d+`)
	for line, err := range r.lines() {
		if err != nil {
			return err
		}
		number++
		if number > lines {
			break
		}
		for _, old := range r.ids {
			line = bytes.ReplaceAll(line, []byte(`"thread_id":"`+old+`"`), []byte(`"thread_id":"`+id+`"`))
		}
		_, _ = out.Write(ordinal.ReplaceAll(line, []byte("${1}"+strconv.Itoa(number))))
	}
	if err := out.Flush(); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// renamed returns the head for a copy, with all that berth does not know kept.
func (h head) renamed(id string) ([]byte, error) {
	var record struct {
		At      json.RawMessage            `json:"timestamp"`
		Ordinal *int                       `json:"ordinal,omitempty"`
		Type    string                     `json:"type"`
		Payload map[string]json.RawMessage `json:"payload"`
	}
	if err := json.Unmarshal(h.line, &record); err != nil {
		return nil, err
	}
	if record.Ordinal != nil {
		*record.Ordinal = 0
	}
	quoted := []byte(strconv.Quote(id))
	record.Payload["id"], record.Payload["session_id"] = quoted, quoted
	for _, key := range []string{"history_base", "forked_from_id", "forked_from_ordinal_exclusive"} {
		delete(record.Payload, key)
	}
	line, err := json.Marshal(record)
	return append(line, '\n'), err
}
