package claude

import (
	"encoding/json"
	"os"
	"time"

	"github.com/berth/berth/sidecar/internal/agent/configfile"
)

// An activity is what a running Claude notes about itself in sessions/PID.json, for its other instances.
type activity struct {
	Conversation string `json:"sessionId"`
	// Status is "idle", "shell" (idle, with a command in the background), "busy" or "waiting".
	Status string `json:"status"`
	// WaitingFor is "permission prompt", "input needed", or names another dialog.
	WaitingFor string `json:"waitingFor"`
	// Started is when the process started, and Changed when the status last changed, in Unix milliseconds.
	Started int64 `json:"startedAt"`
	Changed int64 `json:"statusUpdatedAt"`
}

// known reports whether berth understands the activity.
func (a activity) known() bool {
	return a.Changed > 0 && (a.Status == "idle" || a.Status == "shell" || a.Status == "busy" || a.Status == "waiting")
}

// An activityFile finds and reads the file of one launch.
type activityFile struct {
	store    store
	launched time.Time
	// path is kept once it is found, because the conversation may change.
	path string
}

// read returns the zero activity while the file is missing, or is being written.
func (f *activityFile) read(conversation string) activity {
	if f.path != "" || conversation == "" {
		return readActivity(f.path)
	}
	// A Claude that was killed leaves its file behind, with the same conversation.
	for _, path := range configfile.Glob(string(f.store), "sessions/*.json") {
		if a := readActivity(path); a.Conversation == conversation && a.Started >= f.launched.UnixMilli() {
			f.path = path
			return a
		}
	}
	return activity{}
}

func readActivity(path string) (a activity) {
	content, _ := os.ReadFile(path)
	if json.Unmarshal(content, &a) != nil {
		return activity{}
	}
	return a
}
