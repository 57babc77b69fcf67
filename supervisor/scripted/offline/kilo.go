package offline

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Kilo writes <home>/.config/kilo/kilo.json, and is otherwise like [OpenCode], of which Kilo is a fork.
func Kilo(home, modelURL string, _ ...string) (env []string, err error) {
	// Its own snapshots of the folder take it seconds, and berth does not use them.
	template := strings.NewReplacer("opencode.ai", "app.kilo.ai", `"model":`, `"snapshot": false, "model":`)
	config := fmt.Appendf(nil, template.Replace(openCodeConfig), modelURL+"/v1")
	if err := writeFile(filepath.Join(home, ".config", "kilo", "kilo.json"), config); err != nil {
		return nil, fmt.Errorf("set Kilo up for an offline start: %w", err)
	}
	return append([]string{
		"HOME=" + home,
		"ANTHROPIC_API_KEY=" + Key,
		"KILO_DISABLE_MODELS_FETCH=1",
		"KILO_DISABLE_AUTOUPDATE=1",
		"KILO_DISABLE_LSP_DOWNLOAD=1",
		"KILO_DISABLE_CODEBASE_INDEXING=1",
		"KILO_DISABLE_PRESENCE=1",
		"KILO_DISABLE_SESSION_INGEST=1",
		"KILO_TELEMETRY_LEVEL=off",
		"npm_config_offline=true",
	}, shortRun...), nil
}
