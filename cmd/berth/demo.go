package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/berth/berth/fixtures/simulator"
	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
)

// demoSettings lets the agent work without asking.
const demoSettings = `mcp.approve = "all"
profiles.claude.args = ["--allowedTools=Bash"]
`

// A scene is a remark, and the commands that demonstrate it.
type scene struct {
	remark   string
	needsGit bool
	commands [][]string
}

func demoScenes() []scene {
	ask := func(text string) []string { return []string{"prompt", "demo", text, "--wait"} }
	return []scene{
		{remark: "Start an agent. It gets its provider's key, but not the GITHUB_TOKEN in this shell.",
			commands: [][]string{
				{"run", "-d", "--name", "demo", "claude"},
				{"run", "-d", "--name", "other", "shell"},
			}},
		{remark: "It has tools for its own pane, from berth's MCP server.", commands: [][]string{
			ask("Which tabs are there?"), ask("Split your pane."), {"ls"},
		}},
		{remark: "A turn goes wrong. Take it back, with what it did to the files.",
			needsGit: true, commands: [][]string{
				ask("Write the notes."), ask("Tidy up."), {"diff", "demo"}, {"undo", "-d", "demo", "--files"},
			}},
		{remark: "Fork the conversation, to try two ideas side by side.", commands: [][]string{
			{"fork", "-d", "demo", "--split"}, {"prompt", "p4", "Try another way.", "--wait"}, {"history", "demo"},
		}},
		{remark: "The panes outlive the supervisor. The next one adopts them.", commands: [][]string{
			{"supervisor", "status"}, {"supervisor", "restart"}, ask("Which tabs are there now?"),
		}},
		{remark: "Every launch reads the settings. Turn the tools off, and resume the conversation.",
			commands: [][]string{
				{"config", "set", "mcp.enabled", "false"}, {"stop", "demo"}, {"resume", "-d", "demo"},
				ask("Split your pane again."),
			}},
	}
}

func demoScript() []simulator.Cue {
	return []simulator.Cue{
		{Prompt: "Which tabs", Tool: "mcp__berth__list_tabs", Input: "{}"},
		{Prompt: "Split your pane", Tool: "mcp__berth__split_pane", Input: "{}"},
		{Prompt: "Write the notes", Tool: "Bash", Input: `{"command":"echo 'Keep this.' >notes.txt; echo Written."}`},
		{Prompt: "Tidy up", Tool: "Bash", Input: `{"command":"rm notes.txt; echo Tidied."}`},
	}
}

func demoCommand() *cobra.Command {
	command := simpleCommand("demo", "Watch berth at work, with a simulated agent in a throw-away home", takes(0, 0))
	command.RunE = func(command *cobra.Command, _ []string) error {
		// Catching SIGPIPE too lets "berth demo | head" clean up.
		ctx, stop := signal.NotifyContext(command.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP,
			syscall.SIGPIPE)
		defer stop()
		dir, err := os.MkdirTemp("", "berth-demo-")
		if err != nil {
			return err
		}
		return errors.Join(playDemo(ctx, dir), os.RemoveAll(dir))
	}
	return command
}

func playDemo(ctx context.Context, dir string) (err error) {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	project := filepath.Join(dir, "project")
	agent := "#!/bin/sh\nexec " + launchspec.ShellJoin([]string{self, home.Internal, "simulator"}) + ` "$@"` + "\n"
	if err := errors.Join(
		os.Mkdir(project, 0o700),
		os.WriteFile(filepath.Join(dir, "claude"), []byte(agent), 0o700),
		os.WriteFile(filepath.Join(dir, "config.toml"), []byte(demoSettings), 0o600),
	); err != nil {
		return err
	}
	environ, stopModel, err := simulator.Stage(dir, project, demoScript())
	if err != nil {
		return err
	}
	defer stopModel()
	environ = append(environ, home.Env+"="+dir, "PATH="+dir+":"+os.Getenv("PATH"), "TERM=xterm-256color",
		"GIT_PAGER=cat", "GITHUB_TOKEN=made-up")
	defer func() { err = errors.Join(err, stopDemo(environ)) }()

	fmt.Println("The agent here is a simulator of Claude Code, with a scripted model. All else is real.")
	_, noGit := exec.LookPath("git")
	for _, scene := range demoScenes() {
		if scene.needsGit && noGit != nil {
			fmt.Println("\n# With git installed, you would see an undo of files here.")
			continue
		}
		fmt.Printf("\n# %s\n", scene.remark)
		for _, args := range scene.commands {
			fmt.Printf("$ berth %s\n", launchspec.ShellJoin(args))
			step := exec.CommandContext(ctx, self, args...)
			step.Dir, step.Env, step.Stdout, step.Stderr = project, environ, os.Stdout, os.Stdout
			if err := step.Run(); err != nil {
				return fmt.Errorf("the demo stopped at %q: %w", strings.Join(args, " "), err)
			}
		}
	}
	fmt.Println("\nThat is all; cleaning up. With Claude Code installed, try: berth claude")
	return nil
}

// stopDemo ends the demo's panes and its supervisor.
func stopDemo(environ launchspec.Environ) error {
	place, err := home.Find(environ)
	if err != nil {
		return err
	}
	s := sessionAt(context.Background(), place)
	panes, err := s.client.Panes(s)
	for _, pane := range panes {
		_, stopErr := s.client.Stop(s, pane.ID)
		err = errors.Join(err, stopErr)
	}
	return errors.Join(err, stopSupervisor(s, s.place))
}
