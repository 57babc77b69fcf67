package offline

import (
	"fmt"
	"path/filepath"
)

// Copilot writes <home>/.copilot/config.json for GitHub Copilot CLI, and is otherwise like [Claude].
func Copilot(home, modelURL string, trusted ...string) (env []string, err error) {
	config := map[string][]string{"trustedFolders": append([]string{}, withRealPaths(trusted)...)}
	if err := writeJSON(filepath.Join(home, ".copilot", "config.json"), config); err != nil {
		return nil, fmt.Errorf("set Copilot CLI up for an offline start: %w", err)
	}
	return []string{
		"HOME=" + home,
		"COPILOT_OFFLINE=true",
		"COPILOT_AUTO_UPDATE=false",
		"COPILOT_MODEL=claude-sonnet-4.5",
		"COPILOT_PROVIDER_TYPE=anthropic",
		"COPILOT_PROVIDER_BASE_URL=" + modelURL,
		"COPILOT_PROVIDER_API_KEY=" + Key,
	}, nil
}
