package transcript

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/berth/berth/sidecar/internal/agent/jsonl"
)

// A role says what a record is to the conversation, so that a reader decodes only the records that it needs.
type role uint16

const (
	// live is on the branch that a resume follows, and leaf is its end.
	live role = 1 << iota
	leaf
	// kept is live, or beside the live branch in the same turn, as the results of parallel calls are.
	kept
	// sent is a [Message]. It opens a turn, or opensIfAnswered by the model, or does neither.
	sent
	opens
	opensIfAnswered
	// rewoundTo is the message that Claude has rewound to.
	rewoundTo
	// fromModel is a reply or a summary.
	fromModel
	// inPrompt has the id of a prompt, and newPrompt another one than the record before it.
	inPrompt
	newPrompt
	// toolResult answers a call, and joined is a prompt that came while a turn ran.
	toolResult
	joined
	// subagent is a record of a subagent's, or the result that names one.
	subagent
	// orphan has a parent that is on no earlier line, though none of those is damaged, nor later in its turn.
	orphan
	// other is a user record that is none of the above, such as the mark of an interrupt.
	other
	// unknown may be a part of the conversation, but has a shape that berth cannot place.
	unknown
)

// has reports whether r has any of those roles.
func (r role) has(roles role) bool { return r&roles != 0 }

// A node is a record that has an id. There may be millions, so it has no more than this.
type node struct {
	line, parent int32
	role         role
}

// none is the number of no node.
const none = -1

// A tree is the shape of a conversation, without the content of its records.
type tree struct {
	path  string
	nodes jsonl.List[node]
	// damaged has the numbers of the lines that do not parse.
	damaged []int32
	// whole is all of the file but a half-written last line, whose damage is unfinished.
	whole      prefix
	unfinished error
	// rewound is set if a rewind has shortened the live branch, and turns counts the turns on that.
	rewound bool
	turns   int
	// worktree is the one that Claude is in at the end.
	worktree Worktree
}

func (t *tree) node(number int32) *node { return t.nodes.At(int(number)) }

// A builder has what is needed only while a tree grows.
type builder struct {
	*tree
	// ids numbers the nodes.
	ids jsonl.Index
	// last is the node that was written last, and leaf the one that a resume goes on from.
	last, leaf int32
	// promptID is the latest on the way to last.
	promptID []byte
	// marked is set once a prompt has had a source.
	marked bool
	// early has the orphans since the last message, and awaited the ids of their parents. While Claude moves a
	// transcript to another folder, a record can overtake the one that it follows.
	early   []earlyRecord
	awaited map[string]bool
}

type earlyRecord struct {
	number int32
	parent string
}

// readTree reads the shape of a transcript. If message is set, the live branch ends before it.
func readTree(path, message string) (*tree, error) {
	b := builder{tree: &tree{path: path}, last: none, leaf: none, awaited: map[string]bool{}}
	var r record
	for line, err := range jsonl.Since(path, 0).Scan() {
		if err != nil {
			return nil, fmt.Errorf("cannot read the transcript: %w", err)
		}
		switch err := r.parse(line); {
		case errors.Is(err, jsonl.ErrUnfinished):
			b.unfinished = line.Damage(err)
		case jsonl.Usable(err):
			b.add(&r, line)
		default:
			b.skip(&r, line)
		}
		if b.unfinished != nil {
			break
		}
		b.whole.extend(line)
	}
	b.linkEarly()
	rewound, _ := b.ids.Find([]byte(message))
	b.markLive(b.leaf, int32(rewound))
	return b.tree, nil
}

func (b *builder) find(id jsonl.Value) (_ int32, found bool) {
	n, found := b.ids.Find(id.Word())
	return int32(n), found
}

// skip passes over a damaged line. If that still names its parent, the next record goes on from there.
func (b *builder) skip(r *record, line jsonl.Line) {
	b.damaged = append(b.damaged, int32(line.Number))
	if parent, found := b.find(r.parent); found && !r.sidechain.Bool() {
		b.leaf = parent
	}
}

func (b *builder) add(r *record, line jsonl.Line) {
	if r.kind.Is(leafMarkType) && r.explicit.Bool() {
		// A mark with no leaf empties the conversation. One with a leaf that is
		// no record, such as the nil UUID, takes back the mark before it.
		b.leaf, _ = b.find(r.leaf)
		if b.leaf == none && !r.leaf.Is("") {
			b.leaf = b.last
		}
	}
	if r.kind.Is(worktreeType) {
		b.worktree = Worktree{}
		_ = json.Unmarshal(r.worktree, &b.worktree) // It is null once Claude has left.
	}
	if r.id.Is("") {
		return
	}
	n := node{line: int32(line.Number), parent: b.leaf, role: subagent}
	if !r.sidechain.Bool() {
		n.parent, n.role = b.parentOf(r)
	}
	number, isNew := b.ids.Add(r.id.Word())
	if !isNew {
		return
	}
	if r.sidechain.Bool() {
		b.nodes.Append(n)
		return
	}
	n.role |= b.roleOf(r, n.parent)
	switch {
	case n.role.has(sent): // A copy ends before a message, so no link may cross one.
		b.linkEarly()
	case n.role.has(orphan):
		b.early = append(b.early, earlyRecord{int32(number), r.parent.Text()})
		b.awaited[r.parent.Text()] = true
	}
	if b.awaited[string(r.id.Word())] { // What came before it in the file is still the end of the conversation.
		n.role &^= inPrompt | newPrompt
	} else {
		b.last, b.leaf = int32(number), int32(number)
	}
	b.nodes.Append(n)
}

// linkEarly gives the early records the parents that have come since, unless that would close a loop.
func (b *builder) linkEarly() {
	for _, early := range slices.Backward(b.early) {
		parent, found := b.ids.Find([]byte(early.parent))
		if !found || parent >= b.nodes.Len() {
			continue
		}
		above := int32(parent)
		for above > early.number {
			above = b.node(above).parent
		}
		if n := b.node(early.number); above != early.number {
			n.parent, n.role = int32(parent), n.role&^orphan
		}
	}
	b.early = b.early[:0]
	clear(b.awaited)
}

// parentOf returns the node that a record follows. The leaf stands in for a lost one, so that earlier turns stay.
func (b *builder) parentOf(r *record) (int32, role) {
	named := r.parent
	if named.Is("") {
		named = r.compacted
	}
	switch parent, found := b.find(named); {
	case found, named.Is(""):
		return parent, 0
	case len(b.damaged) > 0, r.parent.Is(""): // What was summarised may end in a record that Claude never saved.
		return b.leaf, 0
	default:
		return b.leaf, orphan
	}
}

func (b *builder) roleOf(r *record, parent int32) role {
	b.marked = b.marked || r.promptSource.Exists()
	is := r.input(!b.marked)
	switch {
	case r.kind.Is("assistant"), r.summary.Bool():
		is |= fromModel
	case r.toolResult.Get("agentId").IsText():
		is |= toolResult | subagent
	case r.toolCall.Exists():
		is |= toolResult
	case r.kind.Is("user") && is == 0:
		is |= other
	case r.attachment.Get("type").Is("queued_command"):
		is |= joined
	}
	if parent != b.last {
		b.promptID = b.promptID[:0]
	}
	if id := r.promptID.Word(); len(id) > 0 {
		is |= inPrompt
		if !bytes.Equal(id, b.promptID) {
			is, b.promptID = is|newPrompt, append(b.promptID[:0], id...)
		}
	}
	if r.isUnknown(is) {
		is |= unknown
	}
	return is
}

// markLive finds the live branch, which ends at last, or before rewound if that is on it.
func (t *tree) markLive(last, rewound int32) {
	for n := last; n != none; n = t.node(n).parent {
		if n == rewound {
			t.node(n).role |= rewoundTo
			last, t.rewound = t.node(n).parent, true
		}
	}
	answered := false
	for i := last; i != none; i = t.node(i).parent {
		n := t.node(i)
		n.role |= live
		if i == last {
			n.role |= leaf
		}
		if answered && n.role.has(opensIfAnswered) {
			n.role |= opens
		}
		if n.role.has(opens) {
			t.turns++
		}
		answered = !n.role.has(sent|newPrompt) && (answered || n.role.has(fromModel))
	}
	for i := range t.nodes.Len() {
		n := t.nodes.At(i)
		if n.role.has(live) || !n.role.has(sent) && n.parent != none && t.node(n.parent).role.has(kept) {
			n.role |= kept
		}
	}
}

// A step is a line that has a node, or is damaged.
type step struct {
	jsonl.Line
	role   role
	damage error
	// before is the file up to the line.
	before prefix
}

// steps reads the file again, as far as the tree knows it.
func (t *tree) steps() iter.Seq2[step, error] {
	return func(yield func(step, error) bool) {
		next, damaged := 0, t.damaged
		var seen prefix
		for line, err := range (jsonl.Section{Path: t.path, To: t.whole.size}).Scan() {
			if err != nil {
				yield(step{}, fmt.Errorf("cannot read the transcript: %w", err))
				return
			}
			s := step{Line: line, before: seen}
			seen.extend(line)
			switch {
			case len(damaged) > 0 && int(damaged[0]) == line.Number:
				s.damage, damaged = line.Damage(new(record).parse(line)), damaged[1:]
			case next < t.nodes.Len() && int(t.nodes.At(next).line) == line.Number:
				s.role, next = t.nodes.At(next).role, next+1
			case !line.TooLong:
				continue
			}
			if line.TooLong && s.damage == nil {
				s.damage = line.Damage(jsonl.ErrTooLong)
			}
			if s.role.has(orphan) && s.role.has(live) {
				parent := line.Value().Get("parentUuid").Word()
				s.damage = line.Damage(fmt.Errorf("its parent %.40s is on no earlier line", parent))
			}
			if !yield(s, nil) {
				return
			}
		}
		if seen != t.whole {
			yield(step{}, fmt.Errorf("cannot read the transcript %s: %w", t.path, errRewritten))
		} else if t.unfinished != nil {
			yield(step{damage: t.unfinished}, nil)
		}
	}
}
