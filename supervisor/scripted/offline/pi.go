package offline

import (
	"errors"
	"fmt"
	"path/filepath"
)

const (
	piModels = `{"providers": {"scripted": {
  "baseUrl": %q, "api": "anthropic-messages", "apiKey": "$ANTHROPIC_API_KEY", "models": [{"id": "scripted"}]
}}}
`
	piSettings = `{"defaultProvider": "scripted", "defaultModel": "scripted", "enableInstallTelemetry": false}
`
)

// Pi writes models.json and settings.json in <home>/.pi/agent, and is otherwise like [Claude].
// pi asks for no permission, and for trust only in a folder that has settings for it.
func Pi(home, modelURL string, _ ...string) (env []string, err error) {
	dir := filepath.Join(home, ".pi", "agent")
	err = errors.Join(writeFile(filepath.Join(dir, "models.json"), fmt.Appendf(nil, piModels, modelURL)),
		writeFile(filepath.Join(dir, "settings.json"), []byte(piSettings)))
	if err != nil {
		return nil, fmt.Errorf("set pi up for an offline start: %w", err)
	}
	return []string{"HOME=" + home, "ANTHROPIC_API_KEY=" + Key, "PI_OFFLINE=1", "PI_TELEMETRY=0"}, nil
}
