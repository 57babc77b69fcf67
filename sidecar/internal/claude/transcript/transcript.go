// Package transcript reads Claude Code's transcripts, and makes the copies that
// undo and fork resume. It never changes a file that exists.
//
// A transcript has one JSON record on each line, and grows at its end. The
// records of the conversation form a tree, each naming its parent; the others
// are Claude's bookkeeping. A resume follows one branch, the live one.
package transcript

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/fspath"
)

// A Transcript is a conversation as its file was when it was read.
type Transcript struct {
	// Turns has the prompts on the live branch, oldest first and across compactions. A command that makes
	// the model work counts as one. Other commands, the messages that Claude writes to itself and a prompt
	// that joined a running turn belong to the turn before them, and add their ids to it.
	Turns []agent.Turn
	// Answered is set if the transcript ends with a reply of the model's.
	Answered bool
	// Rewound is set if [Read] left messages out.
	Rewound bool

	path string
	// histories[n] is the history that has n turns.
	histories []history
	messages  []Message
}

// A prefix is the start of a file, up to the end of some line.
type prefix struct {
	size     int64
	checksum uint32
}

func (p *prefix) extend(line []byte) {
	p.size += int64(len(line))
	p.checksum = crc32.Update(p.checksum, crc32.IEEETable, line)
}

// A history is the start of a conversation: the lines that hold it, and the id of its
// last record. That leaf is empty if there is nothing to resume.
type history struct {
	prefix
	leaf string
}

// Read reads a transcript, which Claude may be writing: a half-written last line is ignored. For anything else that
// it cannot understand, the error names the line. If message is set, Claude has rewound to before that message, and
// may not have written that down yet. Read then leaves it out, with all that follows it.
func Read(path, message string) (*Transcript, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the transcript: %w", err)
	}
	defer file.Close()
	tree, err := readTree(file)
	if err != nil {
		return nil, fmt.Errorf("cannot read the transcript %s: %w", path, err)
	}
	branch, err := tree.liveBranch()
	if err != nil {
		return nil, fmt.Errorf("cannot read the transcript %s: %w", path, err)
	}

	t := &Transcript{path: path}
	end := tree.whole
	if i := slices.IndexFunc(branch, func(n *node) bool { return n.id == message }); i >= 0 {
		branch, end, t.Rewound = branch[:i], branch[i].before, true
	}
	leaf, replied := "", 0
	for i, n := range branch {
		if n.input != nil {
			t.messages = append(t.messages, Message{n.id, n.input.Prompt})
		}
		opens := opensTurn(branch[i:])
		if opens {
			t.beginTurn(n.input, tree.worktree)
			t.histories = append(t.histories, history{n.before, leaf})
		}
		if last := len(t.Turns) - 1; last >= 0 && n.promptID != "" && !slices.Contains(t.Turns[last].IDs, n.promptID) {
			t.Turns[last].IDs = append(t.Turns[last].IDs, n.promptID)
		}
		if n.fromModel {
			replied = len(t.Turns)
		}
		t.Answered = n.fromModel || t.Answered && n.promptID == ""
		if leaf != "" || opens || n.fromModel {
			leaf = n.id
		}
	}
	t.histories = append(t.histories, history{end, leaf})
	for i := replied; i < len(t.Turns); i++ {
		t.Turns[i].NoReply = true
	}
	return t, nil
}

func (t *Transcript) beginTurn(in *input, worktree Worktree) {
	if last := len(t.Turns) - 1; last >= 0 {
		// A note that Claude writes ahead of a command already has the command's id.
		others := slices.DeleteFunc(t.Turns[last].IDs[1:], func(id string) bool { return id == in.ID })
		t.Turns[last].IDs = t.Turns[last].IDs[:1+len(others)]
	}
	turn := agent.Turn{IDs: []string{in.ID}, Prompt: in.Prompt, At: in.At, ReturnTo: worktree.originFor(in.dir)}
	t.Turns = append(t.Turns, turn)
}

// A callRecord is the part of a reply that tells which paths its tool calls name.
type callRecord struct {
	Dir     string `json:"cwd"`
	Message struct {
		Content []struct {
			Type  string `json:"type"`
			Name  string `json:"name"`
			Input struct {
				File     string `json:"file_path"`
				Notebook string `json:"notebook_path"`
				Searched string `json:"path"`
			} `json:"input"`
		} `json:"content"`
	} `json:"message"`
}

// Named returns the paths that Claude's own tools were called with, on any
// branch: absolute, each once, the latest first. A path that is given to an MCP
// server may be of another machine, and one in a shell command is a guess.
func (t *Transcript) Named() ([]string, error) {
	file, err := os.Open(t.path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the transcript: %w", err)
	}
	defer file.Close()
	var named []string
	scanner := lines(file)
	for scanner.Scan() {
		if !bytes.Contains(scanner.Bytes(), []byte(`"tool_use"`)) {
			continue
		}
		var r callRecord
		_ = json.Unmarshal(scanner.Bytes(), &r) // An input of another shape leaves the rest readable.
		for _, block := range r.Message.Content {
			path := cmp.Or(block.Input.File, block.Input.Notebook, block.Input.Searched)
			if block.Type != "tool_use" || path == "" || strings.HasPrefix(block.Name, "mcp__") {
				continue
			}
			if full := fspath.From(r.Dir, path); filepath.IsAbs(full) {
				named = append(named, full)
			}
		}
	}
	return agent.LatestFirst(named), scanner.Err()
}
