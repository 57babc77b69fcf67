package offline

import (
	"fmt"
	"path/filepath"
)

// By default Qwen Code has a model judge each call; here it asks what the other agents ask. Its memory
// would send requests of its own, which look like turns.
const qwenSettings = `{
  "$version": 4,
  "security": {"auth": {"selectedType": "anthropic"}},
  "tools": {"approvalMode": "default", "useRipgrep": false},
  "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
  "privacy": {"usageStatisticsEnabled": false},
  "general": {"enableAutoUpdate": false}
}
`

// Qwen writes <home>/.qwen/settings.json for Qwen Code, and is otherwise like [Claude].
// By default Qwen Code trusts every folder.
func Qwen(home, modelURL string, _ ...string) (env []string, err error) {
	if err := writeFile(filepath.Join(home, ".qwen", "settings.json"), []byte(qwenSettings)); err != nil {
		return nil, fmt.Errorf("set Qwen Code up for an offline start: %w", err)
	}
	return []string{
		"HOME=" + home, "ANTHROPIC_API_KEY=" + Key, "ANTHROPIC_BASE_URL=" + modelURL, "ANTHROPIC_MODEL=scripted",
	}, nil
}
