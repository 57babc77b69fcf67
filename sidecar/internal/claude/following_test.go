package claude

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/sidecar/internal/agent"
)

type folderPane struct {
	agent.Pane
	dir string
}

func (p *folderPane) SetFolder(dir string) { p.dir = dir }

func TestClaudesFolderIsNotItsShells(t *testing.T) {
	const id = "00000000-0000-4000-8000-000000000001"
	projects := filepath.Join(t.TempDir(), "projects")
	transcriptIn := func(dir string) string {
		name, _ := projectName(dir)
		return filepath.Join(projects, name, id+".jsonl")
	}
	pane := &folderPane{}
	folder := folderTracker{pane: pane}
	for _, step := range []struct{ shell, transcript, want string }{
		{"/p", "/p", "/p"},
		{"/p/sub", "/p", "/p"},
		{"/added", "/p", "/p"},
		{"/p/trees/side/sub", "/p/trees/side", "/p/trees/side"},
		{"/p/trees/side", "/p", "/p/trees/side"},
		{"/p", "/p", "/p"},
	} {
		folder.noteHook("Stop", step.shell, transcriptIn(step.transcript))
		if pane.dir != step.want {
			t.Fatalf("after %+v the folder is %s", step, pane.dir)
		}
	}

	moved := transcriptIn("/other")
	if err := os.MkdirAll(filepath.Dir(moved), 0o700); err != nil {
		t.Fatal(err)
	}
	const content = `{"type":"user"}` + "\n" + `{"type":"relocated","relocatedCwd":"/other"}` + "\n"
	if err := os.WriteFile(moved, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	folder.checkMoved()
	if pane.dir != "/other" {
		t.Errorf("after /cd the folder is %s", pane.dir)
	}
}

func TestTheMessagesAfterTheChosenOneAreCounted(t *testing.T) {
	const entry, chosen = "    go on\n    No code changes\n\n", "  ❯ go on\n    No code changes\n\n"
	for list, want := range map[string]int{
		"…\n\n" + entry + chosen + "    (current)\n\n  Enter to continue":                    0,
		"…\n\n" + chosen + entry + entry + "    (current)\n\n  Enter to continue":            2,
		"…\n\n    ↑ 3 more\n\n" + chosen + entry + "\n\n    ↓ 7 more\n\n  Enter to continue": 7,
	} {
		if got, found := countLater(list); !found || got != want {
			t.Errorf("%d messages are counted, want %d, in\n%s", got, want, list)
		}
	}
}
