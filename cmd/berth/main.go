// Reading the cgroup's CPU limit would slow each of a launch's three processes, and none of them needs many threads.
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0

// Berth starts coding-agent CLIs and keeps them. Run "berth help" for its
// commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/berth/berth/cmd/berth/internal/deep"
	"github.com/berth/berth/fixtures/simulator"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

// The exit codes, beside 0 and an attached program's own.
const (
	exitFailure = 1
	exitUsage   = 2
	exitTimeout = 124
)

const about = `berth starts coding agents, gives them tools for their own pane, keeps your credentials
from them, and keeps them running when the terminal closes.

PANE is an id such as p3, or a name. Inside a pane, "-" is that pane, and so is a
PANE that is left out.`

// Two groups of commands: those that open and end panes, and those that concern no pane.
const (
	aboutPanes = "Panes:"
	aboutBerth = "berth itself:"
)

// An exitCode ends berth without a message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() {
	if supervisor.IsSSHShim() {
		os.Exit(report(supervisor.RunSSHShim()))
	}
	if len(os.Args) > 2 && os.Args[1] == home.Internal {
		os.Exit(report(runPart(os.Args[2], os.Args[3:])))
	}
	os.Exit(report(execute()))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "berth COMMAND",
		Short:         "Start coding agents, and keep them",
		Long:          about,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("berth {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlag)
	cobra.EnableCommandSorting = false
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	var launchers []*cobra.Command
	for _, kind := range terminalAgents() {
		launchers = append(launchers, agentCommand(kind))
	}
	group(aboutPanes, append(launchers, runCommand(), lsCommand(), topCommand(), attachCommand(), resumeCommand(),
		restoreCommand(), renameCommand(), stopCommand(), rmCommand())...)
	group("From a task to a merge:", newCommand(), raceCommand(), pathCommand(), reviewCommand(), mergeCommand(),
		pruneCommand())
	group("Conversations:", undoCommand(), redoCommand(), recoverCommand(), forkCommand(), handoffCommand(),
		historyCommand(), transcriptCommand(), searchCommand(), usageCommand(), diffCommand(),
		blameCommand(), revertCommand())
	group("Driving a pane:",
		promptCommand(), queueCommand(), questionCommand(), answerCommand(),
		interruptCommand(), sendCommand(), captureCommand(), waitCommand(),
		execCommand(), statusCommand())
	group("Files and services:", filesCommand(), serviceCommand(), loginCommand(), logoutCommand())
	group(aboutBerth, agentsCommand(), configCommand(), trustCommand(), specCommand(), doctorCommand(), logsCommand(),
		eventsCommand(), shellInitCommand(), tmuxInitCommand(), supervisorCommand(), hostCommand(), mcpCommand(),
		demoCommand(), versionCommand())
	root.SetHelpCommandGroupID(aboutBerth)
	root.SetCompletionCommandGroupID(aboutBerth)
	root.AddCommand(hookCommand())
	return root
}

func execute() error {
	root := rootCommand()
	if command, _, _ := root.Find(os.Args[1:]); command == root { // Any other command is spared reading the files.
		addOwnAgents(root)
	}
	addCompletions(root, os.Args[1:])
	checkHelpTopic(root)

	// An error before a command's own code runs is a usage error.
	reached := false
	root.PersistentPreRun = func(*cobra.Command, []string) { reached = true }
	command, err := root.ExecuteC()
	if err != nil && !reached {
		return usageError(command, err)
	}
	return err
}

// report prints an error, and returns its exit code.
func report(err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	notef("%v", err)
	switch api.CodeOf(err) {
	case api.Invalid:
		return exitUsage
	case api.TimedOut:
		return exitTimeout
	default:
		return exitFailure
	}
}

// writeManual is set in a build with the tag manual.
var writeManual func(dir string) error

// runPart runs one of the processes that berth starts from its own binary.
// These command lines are internal, and may change between builds.
func runPart(part string, args []string) error {
	switch {
	case part == "sidecar" && len(args) >= 1:
		return sidecar.Run(home.Home(args[0]), optional(args[1:]))
	case part == "leader":
		return sidecar.Lead()
	case part == "enter" && len(args) >= 2:
		return sidecar.Enter(args[0], args[1:])
	case part == "show" && len(args) >= 2:
		s, err := newSession(context.Background())
		if err != nil {
			return err
		}
		return s.show(args[0], args[1], args[2:])
	case part == "view" && len(args) == 2:
		return view(home.Home(args[0]), args[1])
	case part == "manual" && len(args) == 1 && writeManual != nil:
		return writeManual(args[0])
	case part == "look":
		// Listing the panes makes a running supervisor read tmux's layout again. A tmux hook cannot show an error.
		if place, err := home.Find(os.Environ()); err == nil {
			_, _ = api.NewClient(place).Panes(context.Background())
		}
		return nil
	case part == deep.Part:
		return deep.Serve(args)
	case part == "simulator":
		return exitCode(simulator.Main(args))
	default:
		return supervisor.ServePart(part, args, version())
	}
}

// view runs in a tmux pane that berth has opened. It acts as the person, whatever token is in tmux's environment.
func view(h home.Home, id string) error {
	s := sessionAt(context.Background(), home.Place{Home: h})
	s.ownsTmuxPane = true
	pane, err := s.client.View(s, id)
	if err != nil {
		return err
	}
	if title := titleFor(pane.Pane); title != os.Args[0] {
		_ = execPart(title, "view", string(h), id) // Failing that, the window is named berth.
	}
	_ = os.Chdir(pane.Dir) // Only for tmux's pane_current_path.
	return s.show(pane.ID, pane.DetachKey, nil)
}
