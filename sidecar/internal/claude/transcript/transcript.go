// Package transcript reads Claude Code's transcripts, and makes the copies that
// undo and fork resume. It never changes a file that exists.
//
// A transcript has one JSON record on each line, and grows at its end. The
// records of the conversation form a tree, each naming its parent; the others
// are Claude's bookkeeping. A resume follows one branch, the live one.
package transcript

import (
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"time"
)

// A Transcript is a conversation as its file was when it was read.
type Transcript struct {
	path  string
	turns []Turn
	// prompts has, for each turn, the ids that hooks may have reported in it.
	prompts [][]string
	// answered is set if the last of the prompts and replies is a reply.
	answered bool
	// replied counts the turns up to the last that has any reply.
	replied int
	// cuts[n] is where the history with n turns ends.
	cuts     []cut
	messages []Message
	rewound  bool
}

// A Turn is a prompt, with all that follows it up to the next one.
type Turn struct {
	// ID is what hooks report as prompt_id, or else the id of the prompt's record.
	ID     string
	Prompt string
	At     time.Time
	// ReturnTo is the folder in which the turn began, if Claude has since gone from there into a worktree.
	ReturnTo string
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

// A cut is a history: the lines that hold it, and its last record. The leaf is
// empty if there is nothing to resume.
type cut struct {
	prefix
	leaf string
}

// Read reads a transcript, which Claude may be writing: a half-written last
// line is ignored. For anything else that it cannot understand, the error names
// the line.
func Read(path string) (*Transcript, error) { return ReadRewound(path, "") }

// ReadRewound is [Read] for a conversation that Claude has rewound to before a
// message, which it does not write down at once. If the live branch lacks that
// message, the transcript has caught up.
func ReadRewound(path, message string) (*Transcript, error) {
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
		branch, end, t.rewound = branch[:i], branch[i].before, true
	}
	leaf, resumable := "", false
	for i, n := range branch {
		if n.input != nil {
			t.messages = append(t.messages, Message{n.id, n.input.Prompt})
		}
		opens := opensTurn(branch[i:])
		if opens {
			if last := len(t.prompts) - 1; last >= 0 {
				// A note that Claude writes ahead of a command already has the command's id.
				others := slices.DeleteFunc(t.prompts[last][1:], func(id string) bool { return id == n.input.ID })
				t.prompts[last] = t.prompts[last][:1+len(others)]
			}
			turn := n.input.Turn
			turn.ReturnTo = tree.worktree.originFor(n.input.dir)
			t.turns, t.cuts = append(t.turns, turn), append(t.cuts, cut{n.before, leaf})
			t.prompts = append(t.prompts, []string{n.input.ID})
		}
		if last := len(t.prompts) - 1; last >= 0 && n.promptID != "" && !slices.Contains(t.prompts[last], n.promptID) {
			t.prompts[last] = append(t.prompts[last], n.promptID)
		}
		if n.fromModel {
			t.replied = len(t.turns)
		}
		t.answered = n.fromModel || t.answered && n.promptID == ""
		if resumable = resumable || opens || n.fromModel; resumable {
			leaf = n.id
		}
	}
	t.cuts = append(t.cuts, cut{end, leaf})
	return t, nil
}

// Turns returns the prompts that were given on the live branch, oldest first
// and across compactions. A command that makes the model work counts as one.
// Other commands, the messages that Claude writes to itself and a prompt that
// joined a running turn belong to the turn before them.
func (t *Transcript) Turns() []Turn { return slices.Clone(t.turns) }

// Prompts returns the id of turn i, and then those of the commands and messages
// that belong to it. Claude may have worked on each.
func (t *Transcript) Prompts(i int) []string { return slices.Clone(t.prompts[i]) }

// Rewound reports whether [ReadRewound] left messages out.
func (t *Transcript) Rewound() bool { return t.rewound }

// Answered reports whether the transcript ends with a reply of the model's.
func (t *Transcript) Answered() bool { return t.answered }

// Replied counts the turns up to the last that has any reply. A prompt after it
// was taken back, or never got anywhere.
func (t *Transcript) Replied() int { return t.replied }
