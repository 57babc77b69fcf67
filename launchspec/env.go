package launchspec

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/launchspec/internal/secret"
)

// The variables that berth sets.
const (
	EnvFlag  = "BERTH"
	EnvURL   = "BERTH_URL"
	EnvToken = "BERTH_TOKEN"
	EnvTab   = "BERTH_TAB_ID"
	EnvPane  = "BERTH_PANE_ID"
	// EnvPort is the first of a worktree's ten ports, and EnvMain the main checkout of its repository.
	EnvPort = "BERTH_PORT"
	EnvMain = "BERTH_MAIN"
	// EnvMark is on every process of one launch, and on none of berth's own.
	EnvMark = "BERTH_MARK"
	// EnvProgram lists the programs that were started as a launch's agent. All but the last
	// turned out to be wrappers that call berth.
	EnvProgram = "BERTH_PROGRAM"
	// EnvDaemon is on supervisors and sidecars, which no clean-up may end.
	EnvDaemon = "BERTH_DAEMON"
)

// An EnvMode says how much of the launcher's environment a program gets.
type EnvMode string

// The modes, from the tightest to the loosest.
const (
	// EnvStrict passes a short allowlist and what the agent needs.
	EnvStrict EnvMode = "strict"
	// EnvSecrets withholds credentials that the agent does not need. It is
	// what the empty mode means.
	EnvSecrets EnvMode = "secrets"
	// EnvInherit withholds only the ids and markers that no mode passes.
	EnvInherit EnvMode = "inherit"
)

// LooserThan reports whether m passes variables that other withholds.
func (m EnvMode) LooserThan(other EnvMode) bool {
	rank := map[EnvMode]int{EnvStrict: -1, EnvInherit: 1}
	return rank[m] > rank[other]
}

// An EnvPolicy decides which variables a program gets. Keep and Drop hold
// globs and win over the mode; Drop wins over Keep.
type EnvPolicy struct {
	Mode EnvMode  `json:"mode"`
	Keep []string `json:"keep,omitempty"`
	Drop []string `json:"drop,omitempty"`
	// Set names the variables whose values are the profile's own. They always pass.
	Set []string `json:"set,omitempty"`
	// Denied names the launcher's variables that the pane which asked for this launch
	// did not get itself. Nothing in the settings overrides it.
	Denied []string `json:"denied,omitempty"`
	// OwnKeys tells the sidecar to remove from Denied the provider keys that are
	// named in the person's own configuration of the agent.
	OwnKeys bool `json:"own_keys,omitempty"`
}

// Scrubbed is an environment after a policy was applied.
type Scrubbed struct {
	Env Environ
	// Removed names every variable that the policy took out, and Withheld the
	// credentials among them that env.keep would bring back. Both are sorted.
	Removed, Withheld []string
	// ProxyPasswords names the proxies that pass with a password in them, unless the settings ask for that.
	ProxyPasswords []string
}

// Scrub applies the policy. The needed globs name what the agent cannot work
// without; those variables pass in every mode. What the agents in kinds have set
// for their children passes in none.
func (p EnvPolicy) Scrub(kinds Kinds, environ Environ, needed []string) Scrubbed {
	var out Scrubbed
	for _, entry := range kinds.OutsideAgents(environ) {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case Matches(inheritedIDs, name):
		case slices.Contains(p.Set, name):
			out.Env = append(out.Env, entry)
		case Matches(p.Drop, name), slices.Contains(p.Denied, name):
			out.Removed = append(out.Removed, name)
		case Matches(p.Keep, name), p.Mode == EnvInherit:
			out.Env = append(out.Env, entry)
		case slices.Contains(proxyVariables, name) && (p.Mode != EnvStrict || Matches(needed, name)):
			out.Env = append(out.Env, entry)
			if secret.In(name, value) {
				out.ProxyPasswords = append(out.ProxyPasswords, name)
			}
		case isNeeded(needed, name):
			out.Env = append(out.Env, entry)
		case secret.In(describingName(name, environ), value):
			out.Removed = append(out.Removed, name)
			out.Withheld = append(out.Withheld, name)
		case p.Mode == EnvStrict && !Matches(strictAllowlist, name):
			out.Removed = append(out.Removed, name)
		default:
			out.Env = append(out.Env, entry)
		}
	}
	out.Env = closeGitConfigGaps(out.Env, out.Removed)
	slices.Sort(out.ProxyPasswords)
	slices.Sort(out.Removed)
	slices.Sort(out.Withheld)
	return out
}

// isNeeded reports whether the globs give an agent a variable. A provider's admin key manages the whole
// organisation and opens no model, so only its exact name counts.
func isNeeded(globs []string, name string) bool {
	if Matches([]string{"*_ADMIN_*KEY"}, name) {
		return slices.Contains(globs, name)
	}
	return Matches(globs, name)
}

// Environment returns the environment for a spec's program: the scrubbed one, with berth's own variables.
func Environment(spec Spec, rt Runtime) Scrubbed {
	plan := spec.Plan()
	kinds := slices.Concat(rt.Kinds, Kinds{spec.Kind()})
	out := plan.Env.Scrub(kinds, rt.Environ, slices.Concat(spec.Kind().Needs(rt.Environ), rt.Needed))
	if out.Env.Get("PWD") != "" {
		out.Env = out.Env.With("PWD", plan.Dir)
	}
	out.Env = append(out.Env, rt.Worktree...)
	if plan.Pane != nil {
		out.Env = append(out.Env,
			EnvFlag+"=1",
			EnvURL+"="+rt.URL,
			EnvToken+"="+string(rt.Token),
			EnvTab+"="+plan.Pane.TabID,
			EnvPane+"="+plan.Pane.PaneID,
			EnvMark+"="+rt.Mark,
		)
	}
	return out
}

// Matches reports whether any of the globs matches a variable's name.
func Matches(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		ok, _ := path.Match(glob, name)
		return ok
	})
}

// EndsInSecret judges the last word of a command as a variable's value is judged: among
// the words before it, and as if the nearest one were its name.
func EndsInSecret(words []string) bool {
	last := len(words) - 1
	return secret.In("", strings.Join(words, " ")) || last > 0 && secret.In(words[last-1], words[last])
}

// serverVariables are those that berth's MCP servers need from the agent that starts them.
var serverVariables = []string{EnvFlag, EnvURL, EnvToken, EnvTab, EnvPane, EnvMark}

// inheritedIDs would make a program act on a pane that is not its own.
var inheritedIDs = []string{
	EnvFlag, EnvURL, EnvToken, EnvTab, EnvPane, EnvMark, EnvDaemon, EnvProgram, EnvPort, EnvMain,
	"TMUX", "TMUX_PANE", "STY", "WINDOW", "ZELLIJ*", "WEZTERM_PANE", "KITTY_WINDOW_ID",
	"ITERM_SESSION_ID", "TERM_SESSION_ID", "ALACRITTY_WINDOW_ID", "TILIX_ID", "CMUX_*_ID",
}

// InsideAgent reports whether one of the agents has marked the environment as that of its child.
func (kinds Kinds) InsideAgent(environ Environ) bool {
	return slices.ContainsFunc(kinds, func(kind Kind) bool { return kind.Traits().marks(environ) })
}

func (t Traits) marks(environ Environ) bool {
	return len(t.Markers) > 0 && environ.Get(t.Markers[0]) != ""
}

// OutsideAgents returns the environment as it was before any of the agents, or berth for its sake, changed it.
func (kinds Kinds) OutsideAgents(environ Environ) Environ {
	var added []string
	for _, kind := range kinds {
		traits := kind.Traits()
		added = append(added, traits.Markers...)
		if traits.marks(environ) {
			added = append(added, traits.Overrides...)
		}
		if traits.RestoreEnv != nil {
			environ = traits.RestoreEnv(environ)
		}
	}
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return Matches(added, name)
	})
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

// Git takes settings from numbered pairs of variables, and refuses to run if one below the count is missing.
const (
	gitConfigCount = "GIT_CONFIG_COUNT"
	gitConfigKey   = "GIT_CONFIG_KEY_"
	gitConfigValue = "GIT_CONFIG_VALUE_"
)

// describingName returns the name that says what a variable holds: for one of git's values, its setting's.
func describingName(name string, environ Environ) string {
	if number, ok := strings.CutPrefix(name, gitConfigValue); ok {
		return environ.Get(gitConfigKey + number)
	}
	if strings.HasPrefix(name, gitConfigKey) {
		return "GIT_SETTING_NAME"
	}
	return name
}

// closeGitConfigGaps renumbers git's pairs of variables, and drops those whose key or value was removed.
func closeGitConfigGaps(passed Environ, removed []string) Environ {
	isHalf := func(text string) bool {
		return strings.HasPrefix(text, gitConfigKey) || strings.HasPrefix(text, gitConfigValue)
	}
	count, err := strconv.Atoi(passed.Get(gitConfigCount))
	if err != nil || !slices.ContainsFunc(removed, isHalf) {
		return passed
	}
	values := map[string]string{}
	for _, entry := range passed {
		name, value, _ := strings.Cut(entry, "=")
		values[name] = value
	}
	out, whole := slices.DeleteFunc(slices.Clone(passed), isHalf), 0
	for i := range min(count, len(passed)+len(removed)) {
		key, hasKey := values[gitConfigKey+strconv.Itoa(i)]
		value, hasValue := values[gitConfigValue+strconv.Itoa(i)]
		if hasKey && hasValue {
			number := strconv.Itoa(whole)
			out = append(out, gitConfigKey+number+"="+key, gitConfigValue+number+"="+value)
			whole++
		}
	}
	return out.With(gitConfigCount, strconv.Itoa(whole))
}
