package transcript

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
)

// A tree is the shape of a conversation, without the bulk of its records.
type tree struct {
	nodes map[string]*node
	// last is the record that was written last, and leaf the one that a resume
	// goes on from.
	last, leaf *node
	whole      prefix
	// worktree is the one that Claude is in at the end.
	worktree Worktree
	// outline is a buffer that each line uses in turn.
	outline []byte
}

type node struct {
	id, parent string
	promptID   string
	line       int
	before     prefix
	// input is set for what the person sent, and fromModel for a reply or a summary.
	input     *input
	fromModel bool
}

// lines scans lines of any length, each with its newline if it has one.
func lines(from io.Reader) *bufio.Scanner {
	scanner := bufio.NewScanner(from)
	scanner.Buffer(make([]byte, 256<<10), math.MaxInt)
	scanner.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		end := bytes.IndexByte(data, '\n') + 1
		if end == 0 && atEOF {
			end = len(data)
		}
		if end == 0 {
			return 0, nil, nil
		}
		return end, data[:end], nil
	})
	return scanner
}

func readTree(from io.Reader) (*tree, error) {
	t := &tree{nodes: map[string]*node{}}
	scanner := lines(from)
	for number := 1; scanner.Scan(); number++ {
		line := scanner.Bytes()
		if !bytes.HasSuffix(line, []byte("\n")) && !json.Valid(line) {
			break
		}
		if err := t.add(line, number); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		t.whole.extend(line)
	}
	return t, scanner.Err()
}

func (t *tree) add(line []byte, number int) error {
	if len(bytes.TrimSpace(line)) == 0 {
		return nil
	}
	t.outline = appendOutline(t.outline[:0], line)
	r, err := parseRecord(t.outline)
	if err != nil {
		return err
	}
	if r.Type == leafMarkType && r.Explicit {
		// A mark with no leaf empties the conversation. One with a leaf that is
		// no record, such as the nil UUID, takes back the mark before it.
		t.leaf = t.nodes[r.Leaf]
		if t.leaf == nil && r.Leaf != "" {
			t.leaf = t.last
		}
	}
	if r.Type == worktreeType {
		t.worktree = worktreeOf(line)
	}
	if r.ID == "" || r.Sidechain || t.nodes[r.ID] != nil {
		return nil
	}
	n := &node{
		id: r.ID, parent: r.Parent, promptID: r.PromptID, line: number, before: t.whole,
		fromModel: r.Type == "assistant" || r.Summary,
	}
	switch {
	case n.parent != "" || r.Compacted == "":
	case t.nodes[r.Compacted] != nil:
		n.parent = r.Compacted
	case t.leaf != nil:
		// What was summarised may end in a record that Claude never saved.
		n.parent = t.leaf.id
	}
	t.nodes[n.id], t.last, t.leaf = n, n, n
	n.input, err = r.input(line)
	return err
}

// liveBranch returns the records from the root to the leaf.
func (t *tree) liveBranch() ([]*node, error) {
	var branch []*node
	for n := t.leaf; n != nil; {
		branch = append(branch, n)
		parent := t.nodes[n.parent]
		// This also rules out a cycle, and makes every prefix a whole history.
		if n.parent != "" && (parent == nil || parent.line >= n.line) {
			return nil, fmt.Errorf("line %d: its parent %s is on no earlier line", n.line, n.parent)
		}
		n = parent
	}
	slices.Reverse(branch)
	return branch, nil
}
