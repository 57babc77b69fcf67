package launchspec

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/berth/berth/launchspec/internal/secret"
)

const (
	codexResumeDir   = "tui.resume_cwd"
	codexToolSeconds = int(CallLimit / time.Second)
	// codexToolsGrace is how long, in milliseconds, a prompt from the command line
	// waits for MCP servers. Codex chooses a turn's tools before any hook runs.
	codexToolsGrace = 15000
)

// codexHookEvents has each event's name in the configuration, and in the record of trust.
var codexHookEvents = [][2]string{
	{"UserPromptSubmit", "user_prompt_submit"}, {"PreToolUse", "pre_tool_use"}, {"PostToolUse", "post_tool_use"},
	{"Stop", "stop"},
}

// A codexSetting is a key of Codex's configuration, with its value in TOML.
type codexSetting struct{ key, value string }

func (s codexSetting) word() string { return codexConfig + "=" + s.key + "=" + s.value }

func (s codexSetting) mayBeSecret() bool {
	table, _, _ := strings.Cut(s.key, ".")
	return slices.Contains([]string{"mcp_servers", "model_providers", "shell_environment_policy", "otel"}, table) ||
		table != "hooks" && secret.In(s.key, strings.Trim(s.value, `"'`))
}

// withMembers returns the setting and, if it is a table, one for each member.
func (s codexSetting) withMembers() []codexSetting {
	all := []codexSetting{s}
	members, isTable := strings.CutPrefix(strings.TrimSuffix(s.value, "}"), "{")
	if !isTable {
		return all
	}
	member := ""
	for piece := range strings.SplitSeq(members, ",") {
		// A comma ends a member only if the text before it parses.
		if _, err := toml.Decode(member+piece, &struct{}{}); err != nil {
			member += piece + ","
			continue
		}
		key, value, _ := strings.Cut(member+piece, "=")
		all = append(all, codexSetting{s.key + "." + strings.Trim(key, " \t\r\n\"'"), strings.TrimSpace(value)})
		member = ""
	}
	return all
}

// codexQuote writes a string, or a list of strings, in a form that is both JSON and TOML.
func codexQuote[T string | []string](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Strings cannot fail.
	return strings.TrimSuffix(text.String(), "\n")
}

// codexHooks returns berth's hooks, and trusts them for this launch alone: trust
// given in Codex's dialog is written to the person's configuration. Of two
// settings with one key only the last counts, so these include the person's.
func codexHooks(rt Runtime, theirs argList) (settings []codexSetting) {
	var set []codexSetting
	for _, a := range theirs {
		if s := a.setting(); s.key == "hooks" {
			set = s.withMembers()
		} else {
			set = append(set, s)
		}
	}
	// add puts an item at the end of a list or a table, and returns its place there.
	add := func(key, brackets, item string) int {
		var given struct{ Items []struct{} }
		items := ""
		for _, s := range set {
			if s.key == key && len(s.value) >= len(brackets) {
				items = strings.TrimRight(s.value[1:len(s.value)-1], ", \t\r\n")
				_, _ = toml.Decode("Items="+s.value, &given) // Codex itself complains about a value that is not TOML.
			}
		}
		if items != "" {
			items += ","
		}
		settings = append(settings, codexSetting{key, brackets[:1] + items + item + brackets[1:]})
		return len(given.Items)
	}
	command := codexQuote(ShellJoin(rt.Hook))
	var trusted []string
	for _, event := range codexHookEvents {
		group := fmt.Sprintf(`{hooks=[{type="command",command=%s,timeout=%d}]}`, command, signInSeconds)
		place := add("hooks."+event[0], "[]", group)
		// Codex knows a hook by the hash of this text.
		identity := fmt.Appendf(nil, `{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":%d,`+
			`"type":"command"}]}`, event[1], command, signInSeconds)
		trusted = append(trusted, fmt.Sprintf(`"/<session-flags>/config.toml:%s:%d:0"={trusted_hash="sha256:%x"}`,
			event[1], place, sha256.Sum256(identity)))
	}
	add("hooks.state", "{}", strings.Join(trusted, ","))
	return settings
}

// codexShell hides the token from the commands that Codex runs, because Codex writes their
// environment to a file. It sets a placeholder. Excluding the variable would replace the person's
// own exclusions, and berth would then take those commands for the person's.
func codexShell(env Environ) []codexSetting {
	const table = "shell_environment_policy.set."
	settings := []codexSetting{{table + EnvToken, codexQuote(string(TokenWithSidecar))}}
	for _, name := range []string{EnvURL, EnvPane, EnvMark} {
		settings = append(settings, codexSetting{table + name, codexQuote(env.Get(name))})
	}
	return settings
}

// codexServers returns berth's MCP server, and those of the services. Left to
// itself, Codex would approve any tool that claims to do no harm.
func codexServers(plan Plan, prompted bool) (settings []codexSetting) {
	variables := codexQuote(serverVariables)
	for name, recipe := range plan.Servers() {
		var tools []string
		for _, tool := range plan.Approved {
			if name == ServerName {
				tools = append(tools, tool+`={approval_mode="approve"}`)
			}
		}
		settings = append(settings, codexSetting{"mcp_servers." + name, fmt.Sprintf(
			`{command=%s,args=%s,env_vars=%s,tool_timeout_sec=%d,default_tools_approval_mode="prompt",tools={%s}}`,
			codexQuote(recipe.Command), codexQuote(append([]string{}, recipe.Args...)), variables, codexToolSeconds,
			strings.Join(tools, ","))})
	}
	if prompted && len(settings) > 0 {
		settings = append(settings, codexSetting{"mcp_optional_startup_grace_ms", strconv.Itoa(codexToolsGrace)})
	}
	return settings
}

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

// setsMode reports whether an argument affects the permission mode.
func (a arg) setsMode() bool {
	flags := []string{
		"--sandbox", "--ask-for-approval", "--approve-for-me", "--full-auto", "--yolo",
		"--dangerously-bypass-approvals-and-sandbox",
	}
	keys := []string{"sandbox_mode", "approval_policy", "approvals_reviewer", "default_permissions"}
	return slices.Contains(flags, a.flag) || slices.Contains(keys, a.setting().key)
}
