// Package review is the part of "berth review" that runs where a pane's files are: it reads their changes, and
// reverts hunks.
package review

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/branch"
	"github.com/berth/berth/sidecar/internal/git"
)

// The limits of a review.
const (
	// LargestPatch is in bytes.
	LargestPatch = 16 << 20
	mostLines    = 250_000
	// A file above largestText is listed without its lines. So is one above largestInLongDiff, if the diff is
	// otherwise too long. Both are as git spells sizes.
	largestText, largestInLongDiff = "8m", "256k"
)

var errTooLarge = fmt.Errorf(`its diff has more than %d lines or %d MiB; "berth diff PANE --all --stat" `+
	`lists the files, and git can be told to ignore those that are generated`, mostLines, LargestPatch>>20)

// A Folder is a pane's working folder.
type Folder struct {
	Pane, Dir string
	// Environ is for git.
	Environ launchspec.Environ
}

// A Request asks for the changes in a folder's checkout.
type Request struct {
	Folder
	// WithNew also asks for what is new since the review whose Whole patch was Reviewed. That may have been empty.
	WithNew  bool
	Reviewed []byte
}

// Changes is what a checkout has changed. Its patches have full object ids, and paths that start at the top.
type Changes struct {
	// Branch is empty if HEAD is detached. Since names the base for a person.
	Branch string `json:"branch"`
	Since  string `json:"since"`
	// Prefix is the path from the checkout's top to the pane's folder: "" or "web/".
	Prefix string `json:"prefix"`
	// Whole is everything since the base. New is what differs from the earlier review, if one was given.
	Whole []byte `json:"whole"`
	New   []byte `json:"new,omitempty"`
	// Omitted has the changes that no patch can hold.
	Omitted []branch.Omission `json:"omitted,omitempty"`
}

// Read returns the changes, and leaves nothing behind in the repository.
func Read(ctx context.Context, h home.Home, r Request) (Changes, error) {
	checkout, err := branch.Open(ctx, h, r.Environ, r.Dir)
	if err != nil {
		return Changes{}, err
	}
	checkout, now, scratch, err := checkout.Peek(ctx)
	defer os.RemoveAll(scratch)
	if err != nil {
		return Changes{}, err
	}
	changes := Changes{Branch: checkout.Branch, Since: checkout.Since, Prefix: checkout.Prefix, Omitted: now.Omitted}
	changes.Whole, err = diff(ctx, checkout.Git, checkout.Fork, now.Tree)
	if err != nil || !r.WithNew {
		return changes, err
	}
	reviewed, err := reviewedTree(ctx, checkout.Git, scratch, checkout.Fork, now.Tree, string(r.Reviewed))
	if err == nil {
		changes.New, err = diff(ctx, checkout.Git, reviewed, now.Tree)
	}
	return changes, err
}

// diff returns a patch that no setting of the person's has shaped. A few generated files do not keep the person
// from reading the rest.
func diff(ctx context.Context, g git.Git, from, to string) ([]byte, error) {
	content, err := boundedDiff(ctx, g, from, to, largestText)
	if errors.Is(err, errTooLarge) {
		return boundedDiff(ctx, g, from, to, largestInLongDiff)
	}
	return content, err
}

// boundedDiff stops git as soon as a limit is passed.
func boundedDiff(ctx context.Context, g git.Git, from, to, largestFile string) ([]byte, error) {
	var out boundedPatch
	g = g.Config("core.quotePath=true", "diff.suppressBlankEmpty=false", "core.bigFileThreshold="+largestFile)
	err := g.Env("GIT_DIFF_OPTS", "").Stream(ctx, nil, &out,
		"diff-tree", "-r", "--patch", "--find-renames", "--full-index", "--ignore-submodules=none", from, to)
	if out.exceeded() {
		return nil, errTooLarge
	}
	return out.content, err
}

type boundedPatch struct {
	content []byte
	lines   int
}

func (p *boundedPatch) exceeded() bool { return len(p.content) > LargestPatch || p.lines > mostLines }

func (p *boundedPatch) Write(more []byte) (int, error) {
	p.content, p.lines = append(p.content, more...), p.lines+bytes.Count(more, []byte("\n"))
	if p.exceeded() {
		return 0, errors.New("the patch is too large")
	}
	return len(more), nil
}
