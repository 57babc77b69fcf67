package launchspec

// DescribedHooks says how the agent's hooks differ from Claude Code's.
type DescribedHooks struct{}
