package api

import (
	"context"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
)

// Handoff moves a conversation to another lane, another pane, or both.
type Handoff struct {
	Origin
	Lane launchspec.Lane `json:"lane,omitempty"`
	// Profile is the one that goes on with the conversation, and may be another agent's.
	Profile string `json:"profile,omitempty"`
	// Unattended is set if berth hands off by itself. Such a handoff drops no restriction.
	Unattended bool `json:"-"`
	// To is an exited pane, an idle shell, or [NewPane].
	To string `json:"to,omitempty"`
}

// NewPane is the [Handoff.To] that asks for a pane in a new tab.
const NewPane = "new"

// Undo takes back the last turns of a conversation.
type Undo struct {
	Origin
	// Turns is 1 if left out, but the undo is then refused if the agent has dropped the last prompt by itself.
	Turns int `json:"turns,omitempty"`
	// Files also reverts what those turns did to the working folder.
	Files bool `json:"files,omitempty"`
	// Paths limits that to some files and folders, and Keep spares some. A relative one
	// starts at the origin's folder if that leads into the pane's, and else at the pane's.
	Paths []string `json:"paths,omitempty"`
	Keep  []string `json:"keep,omitempty"`
	// Plan, if set, is that of a dry run. The undo is refused if it would now do anything else.
	Plan string `json:"plan,omitempty"`
	// Force accepts the risks to other work. DryRun changes nothing.
	Force  bool `json:"force,omitempty"`
	DryRun bool `json:"dry_run,omitempty"`
}

// Redo returns to the conversation, and the files, from before the last undo.
type Redo struct {
	Origin
	Force  bool `json:"force,omitempty"`
	DryRun bool `json:"dry_run,omitempty"`
}

// Rewound is the result of an undo or a redo, or what it would be.
type Rewound struct {
	Launched
	// Prompts is those of the turns that went, or came back, oldest first.
	Prompts []string `json:"prompts"`
	// Changes is what was done to the working folder, and Risks what was at stake.
	Changes []sidecar.Change `json:"changes,omitempty"`
	Risks   []string         `json:"risks,omitempty"`
	// Left is what the agent changed and could not be taken back. Others has the paths
	// that somebody else changed in those turns, whose changes stay.
	Left   []sidecar.Left `json:"left,omitempty"`
	Others []string       `json:"others,omitempty"`
	// Copies is the folder that has the files as they were.
	Copies string `json:"copies,omitempty"`
	// FilesOnly is set if berth cannot rewind the program's conversation. The program then goes on as it is.
	FilesOnly bool `json:"files_only,omitempty"`
	// Plan names all of this, for [Undo.Plan].
	Plan string `json:"plan"`
}

// Fork starts a new conversation from the finished turns of another.
type Fork struct {
	Origin
	Place Place `json:"place,omitempty"`
	// Profile is another one for the fork, which then runs in a split unless Place is a tab.
	Profile string `json:"profile,omitempty"`
	// Worktree names a branch, to run in a git worktree of its own.
	Worktree string `json:"worktree,omitempty"`
}

// A Place says where a fork runs.
type Place string

// The places. In place, the fork takes over its parent's pane.
const (
	InPlace Place = ""
	InSplit Place = "split"
	InTab   Place = "tab"
)

// A History is a pane's conversation, and those that branch off it.
type History struct {
	Pane         string   `json:"pane"`
	Profile      string   `json:"profile"`
	Conversation string   `json:"conversation"`
	Turns        []Turn   `json:"turns"`
	Branches     []Branch `json:"branches"`
	Warnings     []string `json:"warnings,omitempty"`
}

// A Turn is a prompt, and what the agent did to the working folder for it.
type Turn struct {
	// Number counts from 1.
	Number int       `json:"turn"`
	Time   time.Time `json:"time"`
	Prompt string    `json:"prompt"`
	// Profile is the one that had the turn.
	Profile string `json:"profile"`
	sidecar.Files
	Spent
}

// A Branch is a conversation that parts from a pane's.
type Branch struct {
	// Kind is undone, parent, fork, or left: from inside the agent, as with /clear.
	Kind         string `json:"kind"`
	Conversation string `json:"conversation"`
	// Pane is set while a pane runs it.
	Pane string `json:"pane,omitempty"`
	// After is how many turns the two share, and Turns the branch's own.
	After int    `json:"after"`
	Turns []Turn `json:"turns"`
}

// Diff asks for what some turns did to the working folder, or for all that its checkout has changed.
type Diff struct {
	Origin
	// Turn is the last one if left out. With Through it is the first of a range, which includes both ends.
	Turn    int `json:"turn,omitempty"`
	Through int `json:"through,omitempty"`
	// All asks for everything since the base branch, committed or not, in place of turns.
	All bool `json:"all,omitempty"`
	// Paths limits it to those files, folders and patterns, as they were typed in the origin's folder.
	Paths []string `json:"paths,omitempty"`
	// Stat asks for counts of lines in place of the patch.
	Stat   bool `json:"stat,omitempty"`
	Colour bool `json:"colour,omitempty"`
}

// LastTurn is the [Diff.Through] of a range that ends with the last finished turn.
const LastTurn = -1

// Patch is the answer to a [Diff]. Turn is 0 if that was for all changes, and Through unless it was for a range.
type Patch struct {
	Turn    int `json:"turn"`
	Through int `json:"through,omitempty"`
	sidecar.Difference
	// Warnings names the lines of the transcript that could not be read.
	Warnings []string `json:"warnings,omitempty"`
}

// Handoff moves a pane's conversation. If its agent does not start there, the
// conversation is back where it was.
func (c *Client) Handoff(ctx context.Context, pane string, handoff Handoff) (Launched, error) {
	return post[Launched](ctx, c, pane, "handoff", handoff)
}

// Undo takes back a pane's last turns.
func (c *Client) Undo(ctx context.Context, pane string, undo Undo) (Rewound, error) {
	return post[Rewound](ctx, c, pane, "undo", undo)
}

// Redo takes back a pane's last undo.
func (c *Client) Redo(ctx context.Context, pane string, redo Redo) (Rewound, error) {
	return post[Rewound](ctx, c, pane, "redo", redo)
}

// Fork branches a pane's conversation, and returns the pane that runs the fork.
func (c *Client) Fork(ctx context.Context, pane string, fork Fork) (Launched, error) {
	return post[Launched](ctx, c, pane, "fork", fork)
}

// History returns a pane's turns and branches.
func (c *Client) History(ctx context.Context, pane string, origin Origin) (History, error) {
	return post[History](ctx, c, pane, "history", origin)
}

// Diff returns a pane's changes.
func (c *Client) Diff(ctx context.Context, pane string, diff Diff) (Patch, error) {
	return post[Patch](ctx, c, pane, "diff", diff)
}

// Recover asks for the files that an undo, a redo or rm has replaced or removed.
type Recover struct {
	Origin
	// Target is a pane, or the id of one that was removed. With List and outside any
	// pane, it may be left out for all panes.
	Target string `json:"target"`
	// Host is the machine of a pane that was removed.
	Host string `json:"host,omitempty"`
	// List changes nothing, and asks what is kept.
	List bool `json:"list,omitempty"`
	// From is the number of a set of copies. Left out, it is the latest that has the files.
	From int `json:"from,omitempty"`
	// Paths limits it to those files and folders.
	Paths []string `json:"paths,omitempty"`
}

// Recovered has what is kept, or else what was put back.
type Recovered struct {
	Pane string            `json:"pane,omitempty"`
	Kept []sidecar.KeptSet `json:"kept,omitempty"`
	sidecar.Restored
}

// Recover lists the files that berth has kept for a pane, or puts some back.
func (c *Client) Recover(ctx context.Context, request Recover) (Recovered, error) {
	return act[Recovered](ctx, c, "/recover", request)
}
