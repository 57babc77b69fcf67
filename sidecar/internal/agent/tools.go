package agent

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"math"
	"os"
	"slices"
	"time"

	"github.com/berth/berth/sidecar/internal/toolcall"
)

// Tools is told of an agent's tool calls, its subagents' too. They decide which
// changes to the working folder are the agent's.
type Tools interface {
	// BeforeTool returns once the agent may make the call.
	BeforeTool(toolcall.Call)
	// AfterTool says that the call's tool has returned.
	AfterTool(toolcall.End)
	// AfterHooks says that the call was over at that time, with the hooks that follow it.
	// For a call that had no AfterTool, it says that too.
	AfterHooks(id string, at time.Time)
	// BeforeStopHooks says that the agent runs the hooks that end a turn.
	BeforeStopHooks()
	// WatchFolder is for an agent that runs tools without waiting for BeforeTool. It is
	// called after [Pane.WorkOn], and returns once the agent may have the prompt.
	WatchFolder()
}

// OwnHooks says where an agent may run hooks of the person's, such as a formatter.
type OwnHooks struct {
	// Tools is set for hooks around tool calls, and Stop for those at the end of a turn.
	Tools, Stop bool
}

// HooksIn looks for the names of hook events in an agent's configuration. A false
// alarm costs little: a change must still fall into the moment in which hooks run.
func HooksIn(configurations [][]byte, toolEvents []string, stopEvent string) (own OwnHooks) {
	for _, text := range configurations {
		own.Tools = own.Tools || slices.ContainsFunc(toolEvents, func(event string) bool { return bytes.Contains(text, []byte(event)) })
		own.Stop = own.Stop || bytes.Contains(text, []byte(stopEvent))
	}
	return own
}

// ReadFiles returns the content of those paths that are regular files. Reading a
// pipe would take its content away from the agent.
func ReadFiles(paths ...string) (contents [][]byte) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			content, _ := os.ReadFile(path)
			contents = append(contents, content)
		}
	}
	return contents
}

// FollowLines shows each whole line that a file gets after an offset, until done
// reports true or the context ends.
func FollowLines(ctx context.Context, path string, offset int64, done func(line []byte) bool) {
	const interval = 20 * time.Millisecond
	file, err := os.Open(path)
	if err != nil {
		return
	}
	defer file.Close()
	reader := bufio.NewReader(nil)
	for ctx.Err() == nil {
		reader.Reset(io.NewSectionReader(file, offset, math.MaxInt64-offset))
		for line, err := reader.ReadBytes('\n'); err == nil; line, err = reader.ReadBytes('\n') {
			if done(line) {
				return
			}
			offset += int64(len(line))
		}
		time.Sleep(interval)
	}
}
