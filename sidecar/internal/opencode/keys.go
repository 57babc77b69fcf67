package opencode

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/launchspec/jsonc"
	"github.com/berth/berth/sidecar/internal/agent/configfile"
)

// providerKeys has the variables from which OpenCode takes a provider's key unasked.
var providerKeys = map[string][]string{
	"anthropic":    {"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL"},
	"cerebras":     {"CEREBRAS_API_KEY"},
	"deepseek":     {"DEEPSEEK_API_KEY"},
	"fireworks-ai": {"FIREWORKS_API_KEY"},
	"google":       {"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GENERATIVE_AI_API_KEY"},
	"groq":         {"GROQ_API_KEY"},
	"mistral":      {"MISTRAL_API_KEY"},
	"moonshotai":   {"MOONSHOT_API_KEY"},
	"openai":       {"OPENAI_API_KEY", "OPENAI_BASE_URL"},
	"openrouter":   {"OPENROUTER_API_KEY"},
	"togetherai":   {"TOGETHER_API_KEY"},
	"xai":          {"XAI_API_KEY"},
}

// cloudKeys open more than a model, so they pass only for a provider that is named.
var cloudKeys = map[string][]string{
	"amazon-bedrock":          {"AWS_*"},
	"azure":                   {"AZURE_API_KEY", "AZURE_RESOURCE_NAME"},
	"google-vertex":           {"GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_VERTEX_*", "GOOGLE_CLOUD_*"},
	"google-vertex-anthropic": {"GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_VERTEX_*", "GOOGLE_CLOUD_*"},
}

// A providerChoice is what the person has said about providers.
type providerChoice struct {
	Enabled  []string `json:"enabled_providers"`
	Disabled []string `json:"disabled_providers"`
	// named has the providers that are named anywhere, with the variables that
	// their entries name. settled is set if the one to start with is among them.
	named   map[string][]string
	settled bool
	// others has the variables that the rest of the configuration names.
	others []string
}

// projectConfigFiles is [trust.Variables.ProjectFiles].
func projectConfigFiles(plan launchspec.Plan, environ launchspec.Environ) []string {
	return configfile.Without(choiceFiles(workingFolder(plan), environ), choiceFiles("", environ))
}

// choiceFiles returns the files that can name a provider, in order. Without a folder, it leaves out a project's.
func choiceFiles(dir string, environ launchspec.Environ) []string {
	return append(serverFiles(dir, environ), definitions(configFolders(dir, environ))...)
}

// neededVariables is [trust.Variables.Needed].
func neededVariables(plan launchspec.Plan, environ launchspec.Environ, project []string) []string {
	left := configfile.Without(projectConfigFiles(plan, environ), project)
	c := readProviderChoice(environ, configfile.Without(choiceFiles(workingFolder(plan), environ), left))
	if provider, _, ok := strings.Cut(launchspec.OpenCodeLaunchSpec(plan).Model(), "/"); ok {
		c.name(provider)
		c.settled = true
	}
	return append(c.keys(environ), c.others...)
}

// providerKeyNames is [agent.Config.ProviderKeys]. An argument or a project may pick any of the usual
// providers, and Needed then says which.
func providerKeyNames(environ launchspec.Environ, _ []string) []string {
	c := readProviderChoice(environ, choiceFiles("", environ))
	c.settled = false
	return c.keys(environ)
}

// readProviderChoice skips what is unreadable. OpenCode itself complains about that.
func readProviderChoice(environ launchspec.Environ, paths []string) providerChoice {
	c := providerChoice{named: map[string][]string{}}
	const reference = `\{env:(\w+)\}`
	// It finds a model in JSON and in a Markdown file's head, and a recent one's provider.
	const provider = `model"?\s*:\s*["']?([\w.-]+)/|"providerID"\s*:\s*"([^"]+)`
	var texts, heads [][]byte
	for _, path := range paths {
		if filepath.Ext(path) == ".md" {
			head, _, _ := bytes.Cut(readFile(path), []byte("\n---"))
			heads = append(heads, head)
		} else {
			texts = append(texts, readFile(path))
		}
	}
	texts = append(texts, []byte(environ.Get("OPENCODE_CONFIG_CONTENT")))
	for i, text := range texts {
		var members, entries map[string]json.RawMessage
		if jsonc.Unmarshal(text, &members) != nil {
			c.others = append(c.others, configfile.Captures(reference, text)...)
		}
		_ = jsonc.Unmarshal(text, &c) // A later list replaces an earlier one.
		_ = json.Unmarshal(members["provider"], &entries)
		for id, entry := range entries {
			var own struct{ Env []string }
			_ = json.Unmarshal(entry, &own)
			c.name(id, append(own.Env, configfile.Captures(reference, entry)...)...)
		}
		c.settled = c.settled || len(entries) > 0 || bytes.Contains(members["model"], []byte("/"))
		delete(members, "provider")
		rest, _ := json.Marshal(members) // They have just been parsed.
		c.others = append(c.others, configfile.Captures(reference, rest)...)
		texts[i] = regexp.MustCompile(reference).ReplaceAllFunc(text, func(match []byte) []byte {
			return []byte(environ.Get(string(match[len("{env:") : len(match)-1])))
		})
	}
	recent := readFile(filepath.Join(environ.Folder("XDG_STATE_HOME", ".local/state"), "opencode", "model.json"))
	named := configfile.Captures(provider, slices.Concat(texts, heads, [][]byte{recent})...)
	for _, id := range append(named, c.Enabled...) {
		c.name(id)
	}
	return c
}

func (c providerChoice) name(provider string, variables ...string) {
	c.named[provider] = append(c.named[provider], variables...)
}

// keys returns the variables of the providers that are named and turned on. If
// the person has settled on none, OpenCode goes by the keys that it finds.
func (c providerChoice) keys(environ launchspec.Environ) (keys []string) {
	providers := slices.Collect(maps.Keys(c.named))
	if !c.settled {
		providers = slices.AppendSeq(providers, maps.Keys(providerKeys))
	}
	var catalog map[string]struct{ Env []string }
	for _, id := range providers {
		if c.Enabled != nil && !slices.Contains(c.Enabled, id) || slices.Contains(c.Disabled, id) {
			continue
		}
		names, known := slices.Clone(c.named[id]), slices.Concat(providerKeys[id], cloudKeys[id])
		if len(names)+len(known) == 0 {
			if catalog == nil {
				cached := filepath.Join(environ.Folder("XDG_CACHE_HOME", ".cache"), "opencode", "models.json")
				_ = json.Unmarshal(readFile(cmp.Or(environ.Get("OPENCODE_MODELS_PATH"), cached)), &catalog)
			}
			// Copilot has a login of its own, and that token opens repositories.
			names = slices.DeleteFunc(slices.Clone(catalog[id].Env), func(name string) bool {
				return name == "GITHUB_TOKEN"
			})
		}
		keys = slices.Concat(keys, known, configfile.WithoutGlobs(names))
	}
	return keys
}

// definitions returns the files of the agents and commands that are written in Markdown.
func definitions(folders []string) (paths []string) {
	for _, root := range configfile.Join(folders, "agent", "agents", "command", "commands", "mode", "modes") {
		_ = fs.WalkDir(os.DirFS(root), ".", func(path string, _ fs.DirEntry, _ error) error {
			if filepath.Ext(path) == ".md" {
				paths = append(paths, filepath.Join(root, path))
			}
			return nil
		})
	}
	return paths
}
