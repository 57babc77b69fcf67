package checkpoint

import "testing"

func TestAFolderAmongAnAgentsTranscriptsIsNoProject(t *testing.T) {
	t.Parallel()
	r := newRig(t, "cd ~; "+
		"mkdir -p .claude/projects/app .claude/skills/mine .codex/sessions .codex/worktrees/app .gemini/tmp")
	for _, dir := range []string{".claude/projects", ".claude/projects/app", ".codex/sessions", ".gemini/tmp"} {
		r.contains(r.in("../home/"+dir).Warning(t.Context()), "will not be undoable: the working folder is "+
			agentsState)
	}
	for _, dir := range []string{".claude/skills/mine", ".codex/worktrees/app"} {
		r.equal(r.in("../home/"+dir).Warning(t.Context()), "")
	}
}
