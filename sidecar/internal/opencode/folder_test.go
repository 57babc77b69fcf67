package opencode

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent/turnlist"
)

// standIn has OpenCode's export and import, for one conversation whose folder is in a file.
const standIn = `#!/bin/sh
echo "$1" >>"$HOME/calls"
case $1 in
export) printf '{"info":{"id":"%s","directory":"%s"},"messages":[{"truncat' "$2" "$(cat "$HOME/folder")" ;;
import) printf %s "$PWD" >"$HOME/folder" ;;
esac`

func TestAConversationGoesBackAfterALaunchElsewhereFailed(t *testing.T) {
	home, first, second := t.TempDir(), t.TempDir(), t.TempDir()
	// A file that this process had open for writing might not be runnable yet.
	const write = `cd "$1"; printf %s "$2" >opencode; chmod +x opencode; printf %s "$3" >folder`
	if err := exec.Command("/bin/sh", "-ec", write, "sh", home, standIn, first).Run(); err != nil {
		t.Fatal(err)
	}
	c := launchspec.Conversation{ID: "ses_1", Saved: true, Transcript: lists.Path(home, "ses_1")}
	x := turnlist.List{Turns: []turnlist.Entry{{ID: "one"}}}
	x.Dir = first
	if err := x.Write(c.Transcript); err != nil {
		t.Fatal(err)
	}
	environ := launchspec.Environ{"HOME=" + home, "PATH=" + home + ":/usr/bin:/bin"}
	for _, step := range []struct{ dir, calls string }{
		{first, ""}, {second, "export\nimport\n"}, {first, "export\nimport\nexport\nimport\n"},
	} {
		plan := launchspec.Plan{Program: launchspec.Program{Command: "opencode", Dir: step.dir}}
		plan.Conversation = c
		if _, err := moveConversation(t.Context(), plan, environ); err != nil {
			t.Fatal(err)
		}
		folder, _ := os.ReadFile(filepath.Join(home, "folder"))
		calls, _ := os.ReadFile(filepath.Join(home, "calls"))
		if string(folder) != step.dir || string(calls) != step.calls {
			t.Fatalf("it is in %s after %q; want %+v", folder, calls, step)
		}
	}
	if x, err := readList(c.Transcript); err != nil || len(x.Turns) != 1 {
		t.Errorf("the list of turns is %+v (%v)", x, err)
	}
}
