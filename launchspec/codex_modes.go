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
	asks := []string{"--ask-for-approval=on-request", codexSetting{"approvals_reviewer", `"user"`}.word()}
	if profile, named := strings.CutPrefix(mode, CodexProfile); named {
		return append(asks, codexSetting{"default_permissions", strconv.Quote(profile)}.word())
	}
	return map[string][]string{
		CodexReadOnly:   slices.Concat(asks, []string{"--sandbox=read-only"}),
		CodexWorkspace:  slices.Concat(asks, []string{"--sandbox=workspace-write"}),
		CodexAutoReview: {"--approve-for-me"},
		CodexFullAccess: {"--ask-for-approval=never", "--sandbox=danger-full-access"},
	}[mode]
}

// setsMode reports whether an argument has a say in the permission mode.
func (a codexArg) setsMode() bool {
	flags := []string{"--sandbox", "--ask-for-approval", "--approve-for-me", "--full-auto", "--yolo", "--dangerously-bypass-approvals-and-sandbox"}
	keys := []string{"sandbox_mode", "approval_policy", "approvals_reviewer", "default_permissions"}
	return slices.Contains(flags, a.flag) || slices.Contains(keys, a.setting().key)
}
