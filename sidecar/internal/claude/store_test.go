package claude

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/launchspec"
)

func TestAForkOfATranscriptInAnotherFormatIsRefused(t *testing.T) {
	c := launchspec.Conversation{ID: newID(), ConfigDir: t.TempDir(), Saved: true}
	c.Transcript = filepath.Join(c.ConfigDir, c.ID+".jsonl")
	if err := os.WriteFile(c.Transcript, []byte(`{"event":"said","text":"hello"}`+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	read, err := readConversation(c)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := read.Rewind(len(read.Turns)); err == nil || !strings.Contains(err.Error(), "would lose") {
		t.Errorf("the fork gives %v", err)
	}
}
