package described

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/launchspec/jsonc"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
)

// repeatOwnRules puts the person's rules for berth's tools after berth's own, in the variable that has those.
// The agent applies that variable after its files and lets the last rule count, so it would ignore them otherwise.
func repeatOwnRules(d *launchspec.Description, run agent.TerminalLaunch) {
	key, launch := d.Tools.Rules, run.Launch
	if key == "" || run.MCP == nil {
		return
	}
	project := projectFiles(d, run.Plan, launch.Env)
	slices.Reverse(project) // The nearest folder counts most.
	rules := ownRules(key, d.Tools.NameOf(""), configurations(d, launch.Env, project))
	quotedKey, _ := json.Marshal(key)
	own := fmt.Appendf(nil, "{%s: {%s}}", quotedKey, strings.Join(rules, ","))
	for name, content := range d.Tools.JSON {
		merged, err := launchspec.MergeJSON(own, []byte(launch.Env.Get(name)), launchspec.Plan{})
		if err == nil && len(rules) > 0 && strings.Contains(string(content), string(quotedKey)) {
			launch.Env = launch.Env.With(name, string(merged))
		}
	}
}

// ownRules returns, as members of a JSON object, the rules that name berth's tools, and those that deny any tool.
// Each glob gets an extra star. Otherwise the agent would merge it with the rule of the same name, further up.
func ownRules(key, prefix string, texts [][]byte) (rules []string) {
	add := func(glob, action string) {
		switch denies := action == `"deny"`; {
		case glob == "*" && denies:
			glob = prefix + glob
		case strings.HasPrefix(glob, "*") && denies:
			glob = launchspec.ServerName + glob
		case !strings.HasPrefix(glob, launchspec.ServerName):
			return
		}
		name, _ := json.Marshal(glob + "*")
		rules = append(rules, string(name)+":"+action)
	}
	for _, text := range texts {
		var settings map[string]json.RawMessage
		_ = jsonc.Unmarshal(text, &settings) // The agent reports a file that it cannot read.
		for glob, action := range configfile.Rules(settings[key]) {
			add(glob, action)
		}
	}
	return rules
}

// configurations returns the texts of the person's files, of those of a project, and of the person's JSON variables.
func configurations(d *launchspec.Description, environ launchspec.Environ, project []string) [][]byte {
	environ = launchspec.Kinds{launchspec.Described{Description: d}}.OutsideAgents(environ)
	texts := configfile.ReadAll(slices.Concat(launchspec.Paths(d.Env.Config, environ), project)...)
	for _, additions := range []launchspec.Additions{d.Launch, d.Tools.Additions} {
		for name := range additions.JSON {
			texts = append(texts, []byte(environ.Get(name)))
		}
	}
	return texts
}

// projectFiles returns the paths at which a project can configure a launch.
func projectFiles(d *launchspec.Description, plan launchspec.Plan, environ launchspec.Environ) []string {
	folders, _ := configfile.UpToCheckout(launchspec.WorkingFolder(specOf(d, plan)))
	own := launchspec.Paths(d.Env.Config, environ)
	return configfile.Without(configfile.Join(folders, d.Env.ProjectConfig...), own)
}
