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
	agent.Transcript
	store   store
	mode    launchspec.Mode
	rollout rollout
	// starts has the number of each turn's first record, and then that of all records.
	starts []int
	// preface is set if tasks without a prompt, such as the person's own shell commands, come before the first turn.
	preface bool
	// refusal is why no copy may be made, or nil.
	refusal error
}

// readConversation is [agent.Transcripts.Read].
func readConversation(c launchspec.Conversation) (_ agent.Transcript, err error) {
	h := &history{store: store(c.ConfigDir), mode: c.Mode}
	h.rollout, err = rolloutOf(c)
	if err != nil {
		return agent.Transcript{}, err
	}
	if h.rollout.broken != nil {
		h.AddDamage(h.rollout.broken)
	}
	var tasks tasks
	var shape shapeCheck
	for _, p := range h.rollout.parts {
		shape.takeHead(p.head)
	}
	number, start := 0, 0
	for r, err := range h.rollout.records() {
		if err != nil {
			return agent.Transcript{}, err
		}
		if r.damage != nil {
			h.AddDamage(r.damage)
		}
		if r.isEvent("task_started") || tasks.id == "" {
			start = number
		}
		shape.take(r, tasks)
		unprompted := tasks.unprompted()
		switch id := tasks.take(r); {
		case id != "":
			h.AddTurn(agent.Turn{IDs: []string{id}, Prompt: r.prompt(), At: r.at.Time()})
			h.starts, h.Answered = append(h.starts, start), false
		case r.isEvent("task_started"):
			h.Answered = false
		case r.endsTask():
			if last := len(h.Turns) - 1; unprompted != "" && last >= 0 {
				h.Turns[last].IDs = append(h.Turns[last].IDs, unprompted)
			}
			h.Answered, h.preface = true, h.preface || len(h.Turns) == 0 && unprompted != ""
		case r.rolledBack() > 0:
			h.KeepTurns(max(len(h.Turns)-r.rolledBack(), 0))
			h.starts = h.starts[:len(h.Turns)]
		}
		if r.damage == nil || r.Finished() {
			number++
		}
	}
	h.starts = append(h.starts, number)
	if len(h.rollout.parts) > 0 {
		h.refusal = cmp.Or(h.rollout.broken, shape.err(h.rollout.own().path, len(h.Turns)))
	}
	h.Rewind, h.CanRewind, h.NamedPaths = h.rewind, func(int) error { return h.refusal }, h.rollout.named
	return h.Transcript, nil
}

// named returns the files that Codex has read or edited, the latest first.
func (r rollout) named() ([]string, error) {
	var named []string
	for rec, err := range r.records() {
		if err != nil {
			return nil, err
		}
		named = append(named, rec.paths()...)
	}
	return agent.LatestFirst(named), nil
}

// rewind is [agent.Transcript.Rewind]. Unlike Codex's own forks the copy is whole,
// so it outlasts the original.
func (h *history) rewind(keep int) (launchspec.Conversation, error) {
	copied := launchspec.Conversation{ConfigDir: string(h.store), Mode: h.mode}
	if keep == 0 && !h.preface || h.refusal != nil {
		return copied, h.refusal
	}
	copied.ID, copied.Saved = uuid.Must(uuid.NewV7()).String(), true
	copied.Transcript = h.store.newPath(copied.ID)
	if err := h.rollout.copy(copied.Transcript, copied.ID, h.starts[keep]); err != nil {
		return launchspec.Conversation{}, fmt.Errorf("cannot copy conversation %s: %w", h.rollout.own().head.ID, err)
	}
	return copied, nil
}

// copy writes the first records as a conversation of its own.
func (r rollout) copy(path, id string, records int) error {
	first, err := r.own().head.renamed(id)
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
	adopt := func(line []byte) []byte {
		for _, p := range r.parts {
			line = bytes.ReplaceAll(line, []byte(`"thread_id":"`+p.head.ID+`"`), []byte(`"thread_id":"`+id+`"`))
		}
		return ordinal.ReplaceAll(line, []byte("${1}"+strconv.Itoa(number)))
	}
	for rec, err := range r.records() {
		number++
		if number > records {
			break
		}
		if err == nil && rec.ordinal > 0 && rec.ordinal != int64(number) && rec.damage == nil &&
			!ordinal.Match(rec.Value()) {
			err = errors.New("berth does not know how this version of Codex numbers its records")
		}
		if err == nil && rec.TooLong {
			err = rec.CopyLong(out, adopt)
		} else if err == nil {
			_, _ = out.Write(adopt(rec.Value()))
			err = out.WriteByte('\n')
		}
		if err != nil {
			return err
		}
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
