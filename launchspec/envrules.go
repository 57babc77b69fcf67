package launchspec

import (
	"slices"
	"strings"
	"unicode"
)

// inheritedIDs would make a program act on a pane that is not its own.
var inheritedIDs = []string{
	EnvFlag, EnvURL, EnvToken, EnvTab, EnvPane, EnvMark, EnvDaemon,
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

// networkVariables let an agent reach its provider from behind a proxy.
var networkVariables = []string{
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
	"NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR",
}

// The lists below are matched against a name in upper case.
var (
	// harmless names would otherwise be caught. Git refuses to run when one of
	// its numbered configuration variables is missing.
	harmless = []string{
		"PWD", "OLDPWD", "*PROXY", "SSH_AUTH_SOCK", "*ASKPASS*", "GIT_CONFIG_KEY_*", "GIT_CONFIG_VALUE_*",
		"PASSWORD_STORE_*", "STARSHIP_SESSION_KEY", "GOAUTH", "GPG_KEY", "*PUBLIC_KEY", "*_KEY_BINDINGS",
	}
	secretNames = []string{"BW_SESSION", "OP_SESSION*", "SSHPASS", "*CONNECTION_STRING", "*CONNECTIONSTRING*"}
	// secretWords count only as whole words: KEY, but not KEYMAP or MONKEY.
	secretWords = []string{"KEY", "KEYS", "AUTH", "AUTHORIZATION", "PASS", "PWD", "PAT", "DSN", "JWT", "BEARER", "COOKIE", "WEBHOOK", "CREDS"}
	// secretEndings also count at the end of a word, as in PGPASSWORD.
	secretEndings = []string{
		"TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE", "CREDENTIAL", "CREDENTIALS",
		"APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY",
	}
)

// secretPrefixes open the keys of well-known services.
var secretPrefixes = []string{
	"sk-", "sk_live_", "rk_live_", "ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "AKIA", "AIza",
}

// shortestKey keeps a locale such as sk-SK from passing for a key.
const shortestKey = 20

func looksSecret(name, value string) bool {
	name = strings.ToUpper(name)
	if value == "" || Matches(harmless, name) {
		return false
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) })
	return Matches(secretNames, name) || slices.ContainsFunc(words, isSecretWord) || isSecretValue(value)
}

func isSecretWord(word string) bool {
	return slices.Contains(secretWords, word) ||
		slices.ContainsFunc(secretEndings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

func isSecretValue(value string) bool {
	opens := func(prefix string) bool { return strings.HasPrefix(value, prefix) }
	if len(value) >= shortestKey && slices.ContainsFunc(secretPrefixes, opens) {
		return true
	}
	return strings.Contains(value, "PRIVATE KEY-----") || hasURLPassword(value)
}

// hasURLPassword does without url.Parse, which rejects the unescaped
// passwords and nested schemes that connection strings often have.
func hasURLPassword(value string) bool {
	_, rest, _ := strings.Cut(value, "://")
	_, query, _ := strings.Cut(rest, "?")
	for parameter := range strings.SplitSeq(query, "&") {
		if name, password, _ := strings.Cut(parameter, "="); strings.EqualFold(name, "password") && password != "" {
			return true
		}
	}
	user, _, hasUser := strings.Cut(rest, "@")
	if !hasUser || strings.HasPrefix(user, "[") {
		return false
	}
	end := strings.IndexAny(user, "/?,")
	if end < 0 {
		return strings.Contains(user, ":")
	}
	// After a host and its port, the "@" is part of a path, a query or a list.
	_, port, _ := strings.Cut(user[:end], ":")
	return strings.Trim(port, "0123456789") != ""
}
