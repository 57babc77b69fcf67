package merge

import (
	"context"

	"github.com/berth/berth/launchspec"
)

// A branch can begin on commits that its base does not have: the base has been reset or amended since, or they are
// those of a lower branch in a stack, which has landed by a squash. They are not the branch's work. Landing them
// would bring back what the person has taken out, and what no diff of the branch has shown.

// findInherited notes the last such commit of a branch. It returns the commit to compare the branch with: the base,
// or a stand-in that has the base's files and those commits in its history.
func (m *merger) findInherited(ctx context.Context, base, tip string) (known string, err error) {
	m.inherited = ""
	start := m.request.Start
	if start == "" || isAncestor(ctx, m.git, start, base) || !isAncestor(ctx, m.git, start, tip) {
		return base, nil
	}
	last := start
	if !hasLanded(ctx, m.git, start, base) {
		last, err = m.git.Ask(ctx, "merge-base", "--fork-point", heads+m.request.Base, start)
	}
	if err != nil || last == "" || isAncestor(ctx, m.git, last, base) {
		return base, err
	}
	// A branch that has merged the base since has settled how the two histories go together.
	fork, err := m.git.Ask(ctx, "merge-base", base, tip)
	if err != nil || fork != "" && !isAncestor(ctx, m.git, fork, last) {
		return base, err
	}
	m.inherited = last
	return commitTree(ctx, m.git.AsBerth(), "", base+"^{tree}", "-p", base, "-p", last)
}

// sayWhatIsLeftOut names the inherited commits, unless the base has their changes.
func (m *merger) sayWhatIsLeftOut(ctx context.Context, base string) {
	if m.inherited == "" || hasLanded(ctx, m.git, m.inherited, base) {
		return
	}
	listed, _ := m.git.Run(ctx, "log", "--max-count=8", "--no-show-signature", "--format=  %h %s",
		base+".."+m.inherited, "--")
	m.say("leaving out what %s began on and %s no longer has:\n%s", m.Branch, m.request.Base, listed)
}

// rebaseCommand returns the command with which the person or the agent makes the same rebase.
func (m *merger) rebaseCommand() string {
	if m.inherited != "" {
		return launchspec.ShellJoin([]string{"git", "rebase", "--onto", m.request.Base, m.inherited[:12]})
	}
	return launchspec.ShellJoin([]string{"git", "rebase", m.request.Base})
}
