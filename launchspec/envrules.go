package launchspec

import "slices"

// inheritedIDs would make a program act on a pane that is not its own.
var inheritedIDs = []string{
	EnvFlag, EnvURL, EnvToken, EnvTab, EnvPane, EnvMark, EnvDaemon, EnvProgram,
	"TMUX", "TMUX_PANE", "STY", "WINDOW", "ZELLIJ*", "WEZTERM_PANE", "KITTY_WINDOW_ID",
	"ITERM_SESSION_ID", "TERM_SESSION_ID", "ALACRITTY_WINDOW_ID", "TILIX_ID", "CMUX_*_ID",
}

// A parentAgent is known by the variables that it sets for its children. An
// agent that inherits them takes itself for a helper, and may save nothing.
type parentAgent struct {
	// markers are set by that agent alone; the first is always among them.
	markers []string
	// overrides are variables that a person may also set on purpose.
	overrides []string
}

var parentAgents = []parentAgent{
	{claudeMarkers, claudeOverrides},
	{
		[]string{"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_CI", "CODEX_SANDBOX*"},
		[]string{"CODEX_VERSION", "CODEX_PERMISSION_PROFILE", "CODEX_APPLY_PATCH_*", "NO_COLOR", "PAGER", "GIT_PAGER", "GH_PAGER"},
	},
	{markers: []string{"GEMINI_CLI", "GEMINI_CLI_IN_SHELL", "GEMINI_CLI_NESTED_SESSION", "GEMINI_CLI_NO_RELAUNCH"}},
	{[]string{"OPENCODE_PID", "OPENCODE"}, []string{"AGENT", "OPENCODE_CONFIG_CONTENT", "OPENCODE_TUI_CONFIG", "OPENCODE_PERMISSION"}},
}

// InsideAgent reports whether an agent has marked the environment as that of its child.
func InsideAgent(environ Environ) bool {
	return slices.ContainsFunc(parentAgents, func(agent parentAgent) bool { return environ.Get(agent.markers[0]) != "" })
}

// staleVariables returns globs for what no mode and no setting passes on.
func staleVariables(environ Environ) []string {
	stale := slices.Clone(inheritedIDs)
	for _, agent := range parentAgents {
		stale = append(stale, agent.markers...)
		if environ.Get(agent.markers[0]) != "" {
			stale = append(stale, agent.overrides...)
		}
	}
	return stale
}

var strictAllowlist = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "PWD", "TMPDIR", "TZ", "LANG", "LANGUAGE", "LC_*",
	"TERM", "TERM_PROGRAM*", "TERMINFO*", "COLORTERM", "NO_COLOR", "EDITOR", "VISUAL",
	"XDG_*_HOME", "XDG_RUNTIME_DIR", "BERTH_HOME",
}

// proxyVariables pass even with a password in them, since nothing reaches the network without them.
var proxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "http_proxy", "https_proxy", "all_proxy"}

// networkVariables let an agent reach its provider from behind a proxy.
var networkVariables = slices.Concat(proxyVariables, []string{
	"NO_PROXY", "no_proxy", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR",
})
