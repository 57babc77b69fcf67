package records

import (
	"slices"

	"github.com/berth/berth/launchspec"
)

// mostBranches bounds a record. A conversation that drops out of it can still
// be resumed by its id.
const mostBranches = 100

// A Lineage is how a pane's conversation came about. A handoff takes it along.
type Lineage struct {
	// Branches is the other conversations that share a start with this one.
	Branches []Branch `json:"branches,omitempty"`
	// Undone is what redo returns to, the last first.
	Undone []Undone `json:"undone,omitempty"`
	// Left is the folders that "resume --cwd" took the conversation out of.
	Left []string `json:"left,omitempty"`
	// HandedTo is the pane that the conversation went to, if it has left.
	HandedTo string `json:"handed_to,omitempty"`
}

// A Branch is a conversation that was left, or that split off.
type Branch struct {
	// Kind is undone, parent, fork, or left: from inside the agent, as with /clear.
	Kind         string                  `json:"kind"`
	Conversation launchspec.Conversation `json:"conversation"`
	Dir          string                  `json:"cwd"`
}

// An Undone is one undo.
type Undone struct {
	// From is the conversation as it was, and Kept how many turns stayed.
	From launchspec.Conversation `json:"from"`
	Kept int                     `json:"kept"`
	// Files names the checkpoint of what the undo did to the folder, if anything.
	Files string `json:"files,omitempty"`
}

// Conversations returns the pane's conversation, and those of its branches.
func (r Record) Conversations() []launchspec.Conversation {
	all := []launchspec.Conversation{r.Status.Conversation}
	for _, branch := range r.Lineage.Branches {
		all = append(all, branch.Conversation)
	}
	return all
}

// With returns the lineage with one more branch.
func (l Lineage) With(kind string, conversation launchspec.Conversation, dir string) Lineage {
	others := slices.DeleteFunc(slices.Clone(l.Branches), func(b Branch) bool {
		return b.Conversation.ID == conversation.ID
	})
	l.Branches = slices.Concat(others[max(len(others)+1-mostBranches, 0):], []Branch{{kind, conversation, dir}})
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
