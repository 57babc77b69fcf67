package records

import (
	"cmp"
	"slices"
	"time"

	"github.com/berth/berth/launchspec"
)

// mostBranches bounds a record. A conversation that drops out of it can still
// be resumed by its id.
const mostBranches = 100

// A Lineage is how a pane's conversation came about. A handoff takes it along.
type Lineage struct {
	// Earlier has the turns from before a handoff to another profile.
	Earlier Parts `json:"earlier,omitempty"`
	// Notes has the latest that the agent was to be told.
	Notes []Note `json:"notes,omitempty"`
	// Branches is the other conversations that share a start with this one.
	Branches []Branch `json:"branches,omitempty"`
	// Undone is what redo returns to, the last first.
	Undone []Undone `json:"undone,omitempty"`
	// FilesUndone is the same for a program whose conversation berth cannot rewind.
	FilesUndone FilesUndos `json:"files_undone,omitempty"`
	// Left is the folders that "resume --cwd" took the conversation out of.
	Left []string `json:"left,omitempty"`
	// Began is when its first pane was created, once a handoff has taken it to another.
	Began time.Time `json:"began,omitzero"`
	// HandedTo is the pane that the conversation went to, if it has left.
	HandedTo string `json:"handed_to,omitempty"`
}

// A Branch is a conversation that was left, or that split off.
type Branch struct {
	// Kind is undone, parent, fork, or left: from inside the agent, as with /clear.
	Kind         string                  `json:"kind"`
	Conversation launchspec.Conversation `json:"conversation"`
	Dir          string                  `json:"cwd"`
	// Earlier is the branch's own [Lineage.Earlier]. Agent is nil if it is the pane's present one.
	Earlier Parts  `json:"earlier,omitempty"`
	Agent   *Agent `json:"agent,omitempty"`
	// Pane is set for a fork to another profile, and for any other whose agent has yet to name its conversation.
	Pane string `json:"pane,omitempty"`
}

// An Undone is one undo.
type Undone struct {
	// From is the conversation as it was, and Kept how many turns stayed. From is zero after a
	// handoff to another profile, which has made it the last of Earlier.
	From    launchspec.Conversation `json:"from"`
	Kept    int                     `json:"kept"`
	Earlier Parts                   `json:"earlier,omitempty"`
	// Files names the checkpoint of what the undo did to the folder, if anything.
	Files string `json:"files,omitempty"`
}

// A FilesUndo is an undo that has reverted the files of some turns, and has left the turns.
type FilesUndo struct {
	// Turns has their ids. Files is as in [Undone].
	Turns []string `json:"turns"`
	Files string   `json:"files,omitempty"`
	// Partial is set if it was limited to some paths, so that the next undo is of the same turns.
	Partial bool `json:"partial,omitempty"`
}

// FilesUndos has the last undo first.
type FilesUndos []FilesUndo

// With returns the list after one more undo.
func (all FilesUndos) With(latest FilesUndo) FilesUndos {
	return slices.Concat(FilesUndos{latest}, all[:min(len(all), mostBranches-1)])
}

// Has reports whether the files of the turn with that id are undone.
func (all FilesUndos) Has(turn string) bool {
	return slices.ContainsFunc(all, func(u FilesUndo) bool { return !u.Partial && slices.Contains(u.Turns, turn) })
}

// Held returns each conversation that the pane has or had as a branch, its present one last.
func (r Record) Held() (all []Branch) {
	present := Branch{Conversation: r.Status.Conversation, Dir: r.Dir, Earlier: r.Lineage.Earlier}
	for _, branch := range append(slices.Clip(r.Lineage.Branches), present) {
		for i, part := range branch.Earlier {
			all = append(all, Branch{
				Conversation: part.Conversation, Dir: branch.Dir, Earlier: branch.Earlier[:i], Agent: &part.Agent,
			})
		}
		all = append(all, branch)
	}
	return all
}

// Conversations returns the pane's conversation, followed by all others that it has had.
func (r Record) Conversations() (all []launchspec.Conversation) {
	for _, held := range slices.Backward(r.Held()) {
		all = append(all, held.Conversation)
	}
	return all
}

// On returns the record as it would be if the pane ran one of its branches.
func (r Record) On(branch Branch) Record {
	r.Dir, r.Lineage.Earlier = branch.Dir, branch.Earlier
	return r.WithAgent(*cmp.Or(branch.Agent, new(r.Agent())), branch.Conversation)
}

// With returns the lineage with one more branch, which has the same earlier parts.
func (l Lineage) With(kind string, conversation launchspec.Conversation, dir string) Lineage {
	return l.WithBranch(Branch{Kind: kind, Conversation: conversation, Dir: dir, Earlier: l.Earlier})
}

// WithBranch returns the lineage with one more branch.
func (l Lineage) WithBranch(branch Branch) Lineage {
	others := slices.DeleteFunc(slices.Clone(l.Branches), func(b Branch) bool {
		return b.Conversation.ID == branch.Conversation.ID && b.Pane == branch.Pane
	})
	l.Branches = slices.Concat(others[max(len(others)+1-mostBranches, 0):], []Branch{branch})
	return l
}

// Entering returns the lineage after the person has left a conversation from inside the agent, for the one with
// that id. If the pane has had that one before, its earlier parts come back.
func (l Lineage) Entering(id string, left launchspec.Conversation, dir string) Lineage {
	l = l.With("left", left, dir)
	l.Undone, l.FilesUndone, l.Earlier, l.Notes = nil, nil, nil, nil
	for _, branch := range l.Branches {
		if branch.Conversation.ID == id && id != "" {
			l.Earlier = branch.Earlier
		}
	}
	return l
}

// Undoing returns the lineage after an undo.
func (l Lineage) Undoing(undone Undone, dir string) Lineage {
	l.Undone = slices.Concat([]Undone{undone}, l.Undone[:min(len(l.Undone), mostBranches-1)])
	return l.With("undone", undone.From, dir)
}

// Leaving returns the lineage of a conversation that goes on outside dir.
func (l Lineage) Leaving(dir string) Lineage {
	if !slices.Contains(l.Left, dir) {
		l.Left = append(slices.Clip(l.Left), dir)
	}
	return l
}

// Moved returns the lineage with the chosen branches in dir.
func (l Lineage) Moved(dir string, chosen func(Branch) bool) Lineage {
	l.Branches = slices.Clone(l.Branches)
	for i, branch := range l.Branches {
		if chosen(branch) {
			l.Branches[i].Dir = dir
		}
	}
	return l
}

// Dirs returns the folders in which turns of the lineage may have been made.
func (l Lineage) Dirs() []string {
	dirs := slices.Clone(l.Left)
	for _, branch := range l.Branches {
		dirs = append(dirs, branch.Dir)
	}
	return dirs
}
