package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/berth/berth/fixtures/simulator"
	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
)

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
		os.Symlink(self, filepath.Join(dir, "berth")),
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
	d := demo{ctx: ctx, self: self, project: project, environ: environ}
	_, noGit := exec.LookPath("git")
	if noGit != nil {
		fmt.Println("With git installed, you would also see a task go to its merge, and an undo of files.")
	} else if err := d.run(io.Discard, "/bin/sh", "-ec", demoProject); err != nil {
		return err
	}
	for _, scene := range demoScenes() {
		if scene.needsGit && noGit != nil {
			continue
		}
		fmt.Printf("\n# %s\n", scene.remark)
		for _, args := range scene.commands {
			if err := d.show(args); err != nil {
				return err
			}
		}
	}
	fmt.Println("\nThat is all; cleaning up. With Claude Code installed, try: berth claude")
	return nil
}

// A demo runs commands in the demo's project.
type demo struct {
	ctx           context.Context
	self, project string
	environ       launchspec.Environ
}

func (d demo) run(output io.Writer, program string, args ...string) error {
	step := exec.CommandContext(d.ctx, program, args...)
	step.Dir, step.Env, step.Stdout, step.Stderr = d.project, d.environ, output, output
	if err := step.Run(); err != nil {
		return fmt.Errorf("the demo stopped at %q: %w", strings.Join(args, " "), err)
	}
	return nil
}

// show prints one of berth's commands, and runs it.
func (d demo) show(args []string) error {
	fmt.Printf("$ berth %s\n", launchspec.ShellJoin(args))
	if args[0] == "review" {
		return d.review(args)
	}
	return d.run(os.Stdout, d.self, args...)
}

// review plays [demoReview] in a pane, since the demo may have no terminal.
func (d demo) review(args []string) (err error) {
	const pane = "review"
	var screen strings.Builder
	berth := func(output io.Writer, args ...string) {
		if err == nil {
			err = d.run(output, d.self, args...)
		}
	}
	berth(io.Discard, append([]string{"run", "-d", "--name", pane, "reviewer", "--"}, args...)...)
	for _, step := range demoReview {
		if step.keys != nil {
			berth(io.Discard, append([]string{"send", pane}, step.keys...)...)
		}
		berth(io.Discard, "wait", pane, "--match", step.await, "--timeout", "1m")
		if step.show {
			berth(&screen, "capture", pane)
		}
	}
	berth(io.Discard, "stop", pane)
	berth(io.Discard, "rm", pane)
	for _, line := range slices.Compact(strings.Split(strings.TrimRight(screen.String(), "\n"), "\n")) {
		fmt.Println(line)
	}
	return err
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
