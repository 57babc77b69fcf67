// Package toolcall describes an agent's tool calls, with what a checkpoint needs
// to tell the agent's changes to the working folder from the person's.
package toolcall

import (
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/fspath"
)

// Writes says which files a call may change.
type Writes int

// A tool that berth does not know is taken to write anywhere.
const (
	Anywhere Writes = iota
	NamedFiles
	Nothing
)

// A Call is one use of a tool.
type Call struct {
	// ID is unique among the calls that are running.
	ID string
	// Tool is the tool's name, and Command what it runs, if it is a shell.
	Tool, Command string
	Writes        Writes
	// Paths has the absolute paths of the files that the call names.
	Paths []string
	// Began is set by an agent that does not wait for berth before it runs a tool.
	// Such a call may be under way, or over, when berth hears of it.
	Began time.Time
	// Hooked is set if hooks of the person's, such as a formatter, may run with the call.
	Hooked bool
	// Background is set if the command goes on after the tool has returned.
	Background bool
	// Subagent is set if a subagent makes the call, which may outlast the turn.
	Subagent bool
}

// An End says that a call's tool has returned.
type End struct {
	ID string
	// At is the time, if it was not just now.
	At     time.Time
	Failed bool
	// Created is set if the agent says that the named file did not exist before.
	Created bool
}

// Late describes a turn that was under way before berth heard of it.
type Late struct {
	// Since is the earliest time at which it can have changed a file.
	Since    time.Time
	Baseline Baseline
}

// A Baseline says what berth knows of the folder as it was just before a [Late] turn.
type Baseline int

const (
	// NoBaseline leaves berth without an earlier copy of what has changed since.
	NoBaseline Baseline = iota
	// OldBaseline is from some time before, so a path may also have changed ahead of the turn.
	OldBaseline
	// FreshBaseline was taken just before the input that started the turn.
	FreshBaseline
)

// OnFiles returns the call as one that writes only those files, whose relative
// paths start at dir. A call that turns out to name none may write anywhere.
func (c Call) OnFiles(dir string, paths ...string) Call {
	c.Writes, c.Paths = Anywhere, nil
	for _, path := range paths {
		if path == "" {
			continue
		}
		c.Writes, c.Paths = NamedFiles, append(c.Paths, fspath.From(dir, path))
	}
	return c
}

// Label is how a list of changes names the call. It is stored, so it has only
// the start of a command, without the words that could be a secret.
func (c Call) Label() string {
	const maxWords, longestWord = 8, 24
	words := strings.Fields(c.Command)
	if len(words) == 0 {
		return c.Tool
	}
	if len(words) > maxWords {
		words = append(words[:maxWords], "…")
	}
	for i, word := range words {
		if len(word) > longestWord || strings.ContainsAny(word, `=:@"'`) || launchspec.EndsInSecret(words[:i+1]) {
			words = append(words[:i], "…")
			break
		}
	}
	return c.Tool + ": " + strings.Join(words, " ")
}

// PatchedFiles returns the files that a patch names, in the format of the
// apply_patch tool that several agents have.
func PatchedFiles(patch string) (paths []string) {
	for line := range strings.Lines(patch) {
		for _, header := range []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "} {
			if path, ok := strings.CutPrefix(strings.TrimSpace(line), header); ok {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
