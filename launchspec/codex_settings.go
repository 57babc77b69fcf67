package launchspec

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/berth/berth/launchspec/internal/secret"
)

const (
	codexResumeDir = "tui.resume_cwd"
	// codexToolSeconds outlasts the longest wait that berth's tools take.
	codexToolSeconds = 3700
	// codexToolsGrace is how long, in milliseconds, a prompt from the command line
	// waits for MCP servers. Codex chooses a turn's tools before any hook runs.
	codexToolsGrace = 15000
)

// codexHookEvents has each event's name in the configuration, and in the record of trust.
var codexHookEvents = [][2]string{
	{"UserPromptSubmit", "user_prompt_submit"}, {"PreToolUse", "pre_tool_use"}, {"PostToolUse", "post_tool_use"}, {"Stop", "stop"},
}

// A codexSetting is a key of Codex's configuration, with its value in TOML.
type codexSetting struct{ key, value string }

func (s codexSetting) word() string { return codexConfig + "=" + s.key + "=" + s.value }

func (s codexSetting) mayBeSecret() bool {
	table, _, _ := strings.Cut(s.key, ".")
	return slices.Contains([]string{"mcp_servers", "model_providers", "shell_environment_policy", "otel"}, table) ||
		table != "hooks" && secret.In(s.key, strings.Trim(s.value, `"'`))
}

// spelledOut returns the setting and, if it is a table, one for each member.
func (s codexSetting) spelledOut() []codexSetting {
	all := []codexSetting{s}
	members, isTable := strings.CutPrefix(strings.TrimSuffix(s.value, "}"), "{")
	if !isTable {
		return all
	}
	member := ""
	for piece := range strings.SplitSeq(members, ",") {
		// A comma ends a member only where what it follows is whole.
		if _, err := toml.Decode(member+piece, &struct{}{}); err != nil {
			member += piece + ","
			continue
		}
		key, value, _ := strings.Cut(member+piece, "=")
		all, member = append(all, codexSetting{s.key + "." + strings.Trim(key, " \t\r\n\"'"), strings.TrimSpace(value)}), ""
	}
	return all
}

// codexQuote writes strings, and lists of them, in what both JSON and TOML read.
func codexQuote[T string | []string](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // Strings cannot fail.
	return strings.TrimSuffix(text.String(), "\n")
}

// codexHooks returns our hooks, and trusts them for this launch alone: trust
// given in Codex's dialog is written to the person's configuration. Of two
// settings with one key only the last counts, so these include the person's.
func codexHooks(site Site, theirs codexArgs) (settings []codexSetting) {
	var set []codexSetting
	for _, arg := range theirs {
		if s := arg.setting(); s.key == "hooks" {
			set = s.spelledOut()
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
				_, _ = toml.Decode("Items="+s.value, &given) // Codex complains of what is no TOML.
			}
		}
		if items != "" {
			items += ","
		}
		settings = append(settings, codexSetting{key, brackets[:1] + items + item + brackets[1:]})
		return len(given.Items)
	}
	command := codexQuote(ShellJoin(site.Hook))
	var trusted []string
	for _, event := range codexHookEvents {
		place := add("hooks."+event[0], "[]", fmt.Sprintf(`{hooks=[{type="command",command=%s,timeout=%d}]}`, command, signInSeconds))
		// Codex knows a hook by the hash of this text.
		identity := fmt.Appendf(nil, `{"event_name":%q,"hooks":[{"async":false,"command":%s,"timeout":%d,"type":"command"}]}`, event[1], command, signInSeconds)
		trusted = append(trusted, fmt.Sprintf(`"/<session-flags>/config.toml:%s:%d:0"={trusted_hash="sha256:%x"}`, event[1], place, sha256.Sum256(identity)))
	}
	add("hooks.state", "{}", strings.Join(trusted, ","))
	return settings
}

// codexShell keeps the token from the commands that Codex runs, whose environment
// it writes to a file. To exclude the variable would replace the person's own
// exclusions, and would have berth take those commands for the person.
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
	variables := codexQuote([]string{EnvFlag, EnvURL, EnvToken, EnvTab, EnvPane, EnvMark})
	serve := func(name string, recipe MCPRecipe, approved []string) {
		var tools []string
		for _, tool := range approved {
			tools = append(tools, tool+`={approval_mode="approve"}`)
		}
		settings = append(settings, codexSetting{"mcp_servers." + name, fmt.Sprintf(
			`{command=%s,args=%s,env_vars=%s,tool_timeout_sec=%d,default_tools_approval_mode="prompt",tools={%s}}`,
			codexQuote(recipe.Command), codexQuote(append([]string{}, recipe.Args...)), variables, codexToolSeconds, strings.Join(tools, ","))})
	}
	if plan.MCP != nil {
		serve(ServerName, *plan.MCP, plan.Approved)
	}
	for _, service := range plan.Services {
		serve(service.ServerName(), service.Shim, nil)
	}
	if prompted && len(settings) > 0 {
		settings = append(settings, codexSetting{"mcp_optional_startup_grace_ms", strconv.Itoa(codexToolsGrace)})
	}
	return settings
}
