package gemini

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"time"

	"github.com/berth/berth/launchspec"
)

// As it starts, Gemini deletes the folder's transcripts that have no turn, also those of
// another Gemini that still runs. That one then writes a file without its first line,
// which nothing can resume, and which the next start deletes too.

// replaceDeleted gives a conversation whose empty transcript is gone a new one, before a prompt is written there.
func replaceDeleted(path, id string) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	project := fmt.Sprintf("%x", sha256.Sum256([]byte(rootOf(projectOf(path)))))
	first, _ := json.Marshal(struct {
		header
		Kind string `json:"kind"`
	}{header{Session: id, Project: project, Started: now, Updated: now}, "main"}) // Strings and times cannot fail.
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		defer file.Close()
		_, _ = file.Write(append(first, '\n')) // Then Gemini cannot write there either, and says so.
	}
}

// Guard implements [agent.Guarded].
func (Agent) Guard(id, dir string, environ launchspec.Environ) func() {
	path := cmp.Or(storeOf(dir, environ).files(id)...)
	return func() { replaceDeleted(path, id) }
}
