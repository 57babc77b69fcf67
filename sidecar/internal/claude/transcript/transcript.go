// Package transcript reads Claude Code's transcripts, and makes the copies that
// undo and fork resume. It never changes a file that exists.
//
// A transcript has one JSON record on each line, and grows at its end. The
// records of the conversation form a tree, each naming its parent; the others
// are Claude's bookkeeping. A resume follows one branch, the live one.
package transcript

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"slices"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/fspath"
)

// A Transcript is a conversation as its file was when it was read.
//
// Its turns are the prompts on the live branch, oldest first and across compactions. A command that makes
// the model work counts as one. Other commands, the messages that Claude writes to itself and a prompt
// that joined a running turn belong to the turn before them, and add their ids to it.
type Transcript struct {
	agent.Transcript
	// Rewound is set if [Read] left messages out.
	Rewound bool

	path string
	// histories[n] is the history that has n turns.
	histories []history
	// sent has the offset of each [Message].
	sent []int64
	// opening is the id of the record that opened the last turn.
	opening   string
	renamings []renaming
	// untrusted is why no copy can be made, or nil.
	untrusted error
	// unknown names the last live record of an unknown shape, which a copy of fewer than unknownIn turns would lack.
	unknown   error
	unknownIn int
}

// A prefix is the start of a file, up to the end of some line.
type prefix struct {
	size     int64
	checksum uint32
}

func (p *prefix) extend(line jsonl.Line) {
	p.size, p.checksum = line.To, crc32.Update(p.checksum, crc32.IEEETable, line.Raw)
}

// A history is the start of a conversation: the lines that hold it, and the id of its
// last record. That leaf is empty if there is nothing to resume.
type history struct {
	prefix
	leaf string
}

// Read reads a transcript, which Claude may be writing. If message is set, Claude has rewound to before that message,
// and may not have written that down yet. Read then leaves it out, with all that follows it.
func Read(path, message string) (*Transcript, error) {
	tree, err := readTree(path, message)
	if err != nil {
		return nil, err
	}
	t := &Transcript{path: path, Rewound: tree.rewound}
	t.CanRewind, t.NamedPaths = t.canCopy, t.named
	t.Turns, t.histories = slices.Grow(t.Turns, tree.turns), make([]history, 0, tree.turns+1)
	var r record
	end, started, replied := history{prefix: tree.whole}, false, 0
	for s, err := range tree.steps() {
		if err != nil {
			return nil, err
		}
		if s.damage != nil {
			t.noteDamage(s.damage)
		}
		if s.role.has(rewoundTo) {
			end.prefix = s.before
		}
		isTaken := s.role.has(live) && s.role.has(sent|newPrompt|leaf)
		if isTaken || s.role.has(opens) {
			_ = r.parse(s.Line) // The tree has only records that parse.
		}
		if s.role.has(opens) {
			t.renameIfCopied(&r, s.From)
		}
		if isTaken {
			t.take(&r, s, tree.worktree, started)
		}
		if !s.role.has(live) {
			continue
		}
		if s.role.has(unknown) {
			t.unknown, t.unknownIn = s.Damage(errUnknownShape), len(t.Turns)
		}
		if s.role.has(fromModel) {
			replied = len(t.Turns)
		}
		t.Answered = s.role.has(fromModel) || t.Answered && !s.role.has(inPrompt)
		started = started || s.role.has(opens|fromModel)
		if started && s.role.has(leaf) {
			end.leaf = r.id.Text()
		}
	}
	t.histories = append(t.histories, end)
	for i := replied; i < len(t.Turns); i++ {
		t.Turns[i].NoReply = true
	}
	return t, nil
}

// Path returns the file that was read.
func (t *Transcript) Path() string { return t.path }

// noteDamage also rules out a copy, unless the line is only long or still being written. It
// may have been a prompt, and Claude resumes without all that precedes a lost record.
func (t *Transcript) noteDamage(damage error) {
	t.AddDamage(damage)
	if t.untrusted == nil && !errors.Is(damage, jsonl.ErrUnfinished) && !jsonl.Usable(damage) {
		t.untrusted = agent.Untrusted(damage)
	}
}

var errUnknownShape = errors.New(`berth does not know this kind of message; ` +
	`"berth doctor" tells whether Claude's version is a tested one`)

// canCopy is [agent.Transcript.CanRewind]. An unknown message may be a prompt, so berth cannot
// count the turns that would go with it, or tell that there is nothing to copy.
func (t *Transcript) canCopy(keep int) error {
	isEmpty := keep >= 0 && keep < len(t.histories) && t.histories[keep].leaf == ""
	if t.untrusted == nil && t.unknown != nil && (keep < t.unknownIn || isEmpty) {
		return fmt.Errorf("a copy of the transcript could lose turns: %w", t.unknown)
	}
	return t.untrusted
}

// take adds a record of the live branch to the turns. started is set if there is something to resume before it.
func (t *Transcript) take(r *record, s step, worktree Worktree, started bool) {
	id := r.promptID.Text()
	if s.role.has(sent) {
		t.sent = append(t.sent, s.From)
	}
	if last := len(t.Turns) - 1; last >= 0 {
		ids := &t.Turns[last].IDs
		switch at := slices.Index(*ids, id); {
		case s.role.has(opens) && at > 0: // A note that Claude writes ahead of a command already has its id.
			*ids = slices.Delete(*ids, at, at+1)
		case !s.role.has(opens) && at < 0 && id != "":
			*ids = append(*ids, id)
		}
	}
	if !s.role.has(opens) {
		return
	}
	t.opening = r.id.Text()
	t.AddTurn(agent.Turn{
		IDs: []string{cmp.Or(id, t.opening)}, Prompt: promptOf(r.message.Get("content")), At: r.at.Time(),
		ReturnTo: worktree.originFor(r.dir.Text()),
	})
	before := history{prefix: s.before}
	if started {
		before.leaf = r.parent.Text()
	}
	t.histories = append(t.histories, before)
}

// named returns the paths that Claude's own tools were called with, on any
// branch: absolute, each once, the latest first. A path that is given to an MCP
// server may be of another machine, and one in a shell command is a guess.
func (t *Transcript) named() ([]string, error) {
	var named []string
	var r record
	for line, err := range jsonl.Since(t.path, 0).Scan() {
		if err != nil {
			return nil, fmt.Errorf("cannot read the transcript: %w", err)
		}
		if !jsonl.Usable(r.parse(line)) || !r.kind.Is("assistant") {
			continue
		}
		for b := range blocksOf(r.message.Get("content")) {
			input := func(key string) string { return b.content.Get(key).Text() }
			path := cmp.Or(input("file_path"), input("notebook_path"), input("path"))
			if !b.kind.Is("tool_use") || path == "" || b.name.HasPrefix("mcp__") {
				continue
			}
			if full := fspath.From(r.dir.Text(), path); filepath.IsAbs(full) {
				named = append(named, full)
			}
		}
	}
	return agent.LatestFirst(named), nil
}
