package launchspec

import (
	"path"
	"slices"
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
	// Denied names the variables that the pane which asked for this launch
	// did not get itself. Nothing in the settings overrides it.
	Denied []string `json:"denied,omitempty"`
	// OwnKeys has the sidecar take out of Denied the provider keys that the
	// person's own configuration of the agent names.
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
// without; those variables pass in every mode.
func (p EnvPolicy) Scrub(environ Environ, needed []string) Scrubbed {
	var out Scrubbed
	stale := staleVariables(environ)
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		switch {
		case Matches(stale, name):
		case Matches(p.Drop, name), slices.Contains(p.Denied, name):
			out.Removed = append(out.Removed, name)
		case Matches(p.Keep, name), p.Mode == EnvInherit:
			out.Env = append(out.Env, entry)
		case slices.Contains(proxyVariables, name) && (p.Mode != EnvStrict || Matches(needed, name)):
			out.Env = append(out.Env, entry)
			if secret.In(name, value) {
				out.ProxyPasswords = append(out.ProxyPasswords, name)
			}
		case Matches(needed, name):
			out.Env = append(out.Env, entry)
		case secret.In(judgedAs(name, environ), value):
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

// environment is the scrub plus berth's own variables.
func environment(spec Spec, site Site) Scrubbed {
	plan := spec.Plan()
	out := plan.Env.Scrub(outsideGemini(site.Environ), slices.Concat(spec.Kind().Needs(site.Environ), site.Needed))
	if out.Env.Get("PWD") != "" {
		out.Env = out.Env.With("PWD", plan.Dir)
	}
	if plan.Pane != nil {
		out.Env = append(out.Env,
			EnvFlag+"=1",
			EnvURL+"="+site.URL,
			EnvToken+"="+string(site.Token),
			EnvTab+"="+plan.Pane.TabID,
			EnvPane+"="+plan.Pane.PaneID,
			EnvMark+"="+site.Mark,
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
