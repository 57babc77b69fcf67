package opencode

import (
	_ "embed" // For the plugin.
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
)

//go:embed plugin.js
var plugin []byte

const (
	tuiVariable   = "OPENCODE_TUI_CONFIG"
	rulesVariable = "OPENCODE_PERMISSION"
)

// install has the interface load the plugin, through a file that it lays over the
// person's own. If they name such a file themselves, ours is a copy of that.
func install(run agent.Run) error {
	launch, script := run.Launch, filepath.Join(run.Site.FilesDir, "berth.js")
	settings, err := ownSettings(run.Dir, launch.Env.Get(tuiVariable))
	var plugins []json.RawMessage
	if err == nil && settings["plugin"] != nil {
		err = json.Unmarshal(settings["plugin"], &plugins)
	}
	if err != nil {
		return fmt.Errorf("cannot read the file that %s names: %w; mend it, or unset that", tuiVariable, err)
	}
	type options struct {
		Hook []string `json:"hook"`
	}
	ours, _ := json.Marshal([]any{script, options{run.Site.Hook}}) // Strings cannot fail, nor what has been parsed.
	settings["plugin"], _ = json.Marshal(append(plugins, ours))
	content, _ := json.Marshal(settings)

	path := filepath.Join(run.Site.FilesDir, "tui.json")
	launch.Env = launch.Env.With(tuiVariable, path)
	project := within(run.Dir, launchspec.OpenCodeLaunchSpec(run.Plan).Project())
	if rules := ownRules(configurations(launch.Env, project)); run.MCP != nil && len(rules) > 0 {
		launch.Env = launch.Env.With(rulesVariable, strings.TrimSuffix(launch.Env.Get(rulesVariable), "}")+","+strings.Join(rules, ",")+"}")
	}
	return errors.Join(os.MkdirAll(run.Site.FilesDir, 0o700), os.WriteFile(script, plugin, launchspec.FileMode), os.WriteFile(path, content, launchspec.FileMode))
}

// ownSettings reads the person's file, with its relative paths made absolute.
func ownSettings(dir, path string) (map[string]json.RawMessage, error) {
	settings := map[string]json.RawMessage{}
	if path == "" {
		return settings, nil
	}
	path = within(dir, path)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return settings, nil // So it is for OpenCode.
	} else if err != nil {
		return nil, err
	}
	quoted, _ := json.Marshal(filepath.Dir(path) + "/")
	base := strings.ReplaceAll(string(quoted[1:len(quoted)-1]), "$", "$$")
	text = regexp.MustCompile(`("|\{file:)(\.\.?/)`).ReplaceAll(text, []byte("${1}"+base+"${2}"))
	if err = parse(text, &settings); err == nil && settings == nil {
		err = errors.New("it holds no object")
	}
	return settings, err
}
