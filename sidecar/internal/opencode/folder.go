package opencode

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent/turnlist"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/job"
)

// A description is what "opencode export" prints of a conversation, less its messages.
type description struct {
	info json.RawMessage
	dir  string
}

// conversationFolder is [agent.Transcripts.Folder].
func conversationFolder(ctx context.Context, plan launchspec.Plan, environ launchspec.Environ) string {
	found, _ := describe(ctx, plan, environ) // The launch will report why there is none.
	return found.dir
}

// moveConversation is [agent.Transcripts.Move]. OpenCode works in a conversation's own folder,
// wherever it is started. Importing a conversation that it already has changes that
// folder to the command's, and nothing else.
func moveConversation(
	ctx context.Context, plan launchspec.Plan, environ launchspec.Environ,
) (launchspec.Conversation, error) {
	c := plan.Conversation
	last, _ := turnlist.Read(c.Transcript) // Without one, OpenCode is asked.
	if last.Dir == plan.Dir {
		return c, nil
	}
	found, err := describe(ctx, plan, environ)
	if err != nil && last.Dir == "" {
		return c, nil // Nothing says that it is elsewhere, and the launch tells if it is missing.
	}
	dir := plan.Dir
	if plan.Lane == launchspec.LaneTerminal {
		dir = workingFolder(plan)
	}
	if err != nil || fspath.Real(found.dir) == fspath.Real(dir) {
		return c, err
	}
	// If this launch fails, the next one must not believe that the conversation has stayed.
	if last.Dir != "" {
		last.Dir = ""
		if err := last.Write(c.Transcript); err != nil {
			return c, err
		}
	}
	file, err := os.CreateTemp("", "berth-opencode-*.json")
	if err != nil {
		return c, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if _, err := fmt.Fprintf(file, `{"info":%s,"messages":[]}`, found.info); err != nil {
		return c, err
	}
	_, err = runCommand(ctx, plan, environ, dir, "import", file.Name())
	return c, err
}

func describe(ctx context.Context, plan launchspec.Plan, environ launchspec.Environ) (description, error) {
	// The plan's folder may be gone, and any other may be a project with a configuration.
	empty, err := os.MkdirTemp("", "berth-opencode-")
	if err != nil {
		return description{}, err
	}
	defer os.RemoveAll(empty)
	output, err := runCommand(ctx, plan, environ, empty, "export", plan.Conversation.ID)
	if err != nil {
		return description{}, err
	}
	// Only the first member is read: OpenCode may exit before a long output is written.
	decoder := json.NewDecoder(bytes.NewReader(output))
	_, _ = decoder.Token()
	key, _ := decoder.Token()
	var info json.RawMessage
	var fields struct{ Directory string }
	if key != "info" || decoder.Decode(&info) != nil || json.Unmarshal(info, &fields) != nil {
		return description{}, fmt.Errorf(
			`"opencode export" does not describe %s; "berth doctor" names the tested version`, plan.Conversation.ID)
	}
	return description{info, fields.Directory}, nil
}

// runCommand runs one of OpenCode's subcommands in dir, with the environment that
// the agent would get, and without plugins.
func runCommand(
	ctx context.Context, plan launchspec.Plan, environ launchspec.Environ, dir string, args ...string,
) ([]byte, error) {
	command := plan.Command
	if own := (launchspec.OpenCode{}).Traits().Command; filepath.Base(command) != own && len(plan.ProfileArgs) > 0 {
		command = own // A runner such as npx would take the subcommand for a program.
	}
	path, err := job.LookPathPastWrappers(command, launchspec.OpenCode{}.Name(), environ, plan.Dir)
	if err != nil {
		return nil, err
	}
	plan.Pane = nil
	var complaint strings.Builder
	cmd := exec.CommandContext(ctx, path, append(args, "--pure")...)
	cmd.Env = launchspec.OpenCodeLaunchSpec(plan).Render(launchspec.Runtime{Environ: environ}).Env.With("PWD", dir)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = dir, &complaint, time.Second
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("opencode %s: %s (%w)", args[0], strings.TrimSpace(complaint.String()), err)
	}
	return output, nil
}
