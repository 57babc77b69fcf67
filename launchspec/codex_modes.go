package launchspec

import (
	"slices"
	"strconv"
	"strings"
)

// Codex's permission modes: the four that /permissions offers, a named profile of the
// person's after CodexProfile, and CodexAsGiven for any other that the arguments or the
// configuration set.
const (
	CodexReadOnly   = "read-only"
	CodexWorkspace  = "workspace-write"
	CodexAutoReview = "agent"
	CodexFullAccess = "agent-full-access"
	CodexProfile    = "profile:"
	CodexAsGiven    = "as-given"
)

// codexModeFlags returns the arguments that give Codex a mode, or nil if those that it has do.
func codexModeFlags(mode string) []string {
	// With --sandbox=workspace-write, the configuration could add the network and other folders.
	asking := func(reviewer, profile string) []string {
		return []string{
			"--ask-for-approval=on-request", codexSetting{"approvals_reviewer", strconv.Quote(reviewer)}.word(),
			codexSetting{"default_permissions", strconv.Quote(profile)}.word(),
		}
	}
	if profile, named := strings.CutPrefix(mode, CodexProfile); named {
		return asking("user", profile)
	}
	return map[string][]string{
		CodexReadOnly:   asking("user", ":read-only"),
		CodexWorkspace:  asking("user", ":workspace"),
		CodexAutoReview: asking("auto_review", ":workspace"),
		CodexFullAccess: {"--ask-for-approval=never", "--sandbox=danger-full-access"},
	}[mode]
}

// setsMode reports whether an argument has a say in the permission mode.
func (a codexArg) setsMode() bool {
	flags := []string{"--sandbox", "--ask-for-approval", "--approve-for-me", "--full-auto", "--yolo", "--dangerously-bypass-approvals-and-sandbox"}
	keys := []string{"sandbox_mode", "approval_policy", "approvals_reviewer", "default_permissions"}
	return slices.Contains(flags, a.flag) || slices.Contains(keys, a.setting().key)
}
