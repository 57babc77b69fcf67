package claude

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/berth/berth/launchspec"
)

// Folder implements [agent.Locator]. Each record has the folder that Claude's shell
// was in, which a cd changes. The transcript is filed under the folder of the launch,
// so that one counts if the shell was last somewhere inside it.
func (Agent) Folder(_ context.Context, plan launchspec.Plan, environ launchspec.Environ) string {
	s := storeOf(launchspec.ClaudeLaunchSpec(plan), environ)
	path := s.find(plan.Conversation.ID, "")
	last := lastFolder(path)
	for dir := last; dir != filepath.Dir(dir) && dir != ""; dir = filepath.Dir(dir) {
		if slices.Contains(s.projects(dir), filepath.Dir(path)) {
			return dir
		}
	}
	return last
}

func lastFolder(transcript string) string {
	file, err := os.Open(transcript)
	if err != nil {
		return ""
	}
	defer file.Close()
	var latest struct {
		Dir string `json:"cwd"`
	}
	for reader := bufio.NewReader(file); err == nil; {
		var line []byte
		line, err = reader.ReadBytes('\n')
		_ = json.Unmarshal(line, &latest) // A line without a folder leaves the one before.
	}
	return latest.Dir
}
