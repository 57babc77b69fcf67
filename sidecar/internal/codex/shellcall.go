package codex

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/fspath"
)

// The hooks of an older Codex leave out two things about a shell command: its folder, and that it is a patch.

// callReach is how far before its hook a call is looked for in the transcript, in bytes.
const callReach = 4 << 20

// commandFolder returns the folder in which a command is to run, or "" if the transcript does not have the call.
// turnFolder is what an older Codex gives each hook, and written the transcript's size at this one.
func commandFolder(call hooks.Event, turnFolder string, written int64) string {
	if call.ParentCallID != "" || call.Dir != turnFolder || call.Transcript == "" {
		return call.Dir
	}
	type record struct {
		Payload struct {
			Call      string `json:"call_id"`
			Arguments string `json:"arguments"`
		}
	}
	for r := range jsonl.Records[record](jsonl.Since(call.Transcript, max(written-callReach, 0)), call.CallID) {
		var arguments struct{ Workdir string }
		if r.Payload.Call == call.CallID && json.Unmarshal([]byte(r.Payload.Arguments), &arguments) == nil {
			return filepath.Clean(fspath.From(call.Dir, arguments.Workdir))
		}
	}
	return ""
}

// patchOf returns the patch of a call of apply_patch, or of a command that does nothing but run that, or else "".
func patchOf(call hooks.Event) string {
	command := call.Input().Command
	if call.Tool == "apply_patch" {
		return command
	}
	first, rest, _ := strings.Cut(strings.TrimSpace(command), "\n")
	word, found := strings.CutPrefix(first, "apply_patch <<")
	word = strings.Trim(word, ` '"`)
	patch, after, _ := strings.Cut(rest+"\n", "\n"+word+"\n")
	if call.Tool != "Bash" || call.Dir == "" || !found || after != "" || !strings.HasSuffix(patch, "\n*** End Patch") {
		return ""
	}
	return patch
}
