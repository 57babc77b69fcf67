package codex

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/berth/berth/launchspec"
)

// Folder implements [agent.Locator]. The head has the folder in which the
// conversation began, and each turn has its own.
func (Agent) Folder(_ context.Context, plan launchspec.Plan, environ launchspec.Environ) string {
	path := storeOf(plan.Dir, environ).find(plan.Conversation.ID)
	first, err := headOf(path)
	if err != nil {
		return ""
	}
	dir := first.Dir
	for line, err := range since(path, 0).lines() {
		if err != nil {
			return ""
		}
		var record struct {
			Type    string
			Payload struct {
				Dir string `json:"cwd"`
			}
		}
		if !bytes.Contains(line, []byte(`"turn_context"`)) || json.Unmarshal(line, &record) != nil {
			continue
		}
		if record.Type == "turn_context" && record.Payload.Dir != "" {
			dir = record.Payload.Dir
		}
	}
	return dir
}
