// Reading the cgroup's CPU limit would cost each of a launch's three processes
// time, and none of them has use for many threads.
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0

// Berth starts coding-agent CLIs and keeps them. Run "berth help" for its
// commands.
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
)

// The exit codes, beside 0 and an attached program's own.
const (
	exitFailure = 1
	exitUsage   = 2
	exitTimeout = 124
)

// aboutBerth is the group of the commands that concern no pane.
const aboutBerth = "berth itself:"

// An exitCode ends berth without a message.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

func main() {
	if len(os.Args) > 2 && os.Args[1] == home.Internal {
		os.Exit(report(runPart(os.Args[2], os.Args[3:])))
	}
	os.Exit(report(execute()))
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "berth COMMAND",
		Short:         "Start coding agents, and keep them",
		Long:          "berth starts coding agents, gives them tools for their own pane, keeps your credentials\nfrom them, and keeps them running when the terminal closes.\n\nPANE is an id such as p3, or a name. Inside a pane, \"-\" is that pane, and so is a\nPANE that is left out.",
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
	group("Panes:", append(launchers, runCommand(), lsCommand(), topCommand(), attachCommand(), resumeCommand(), restoreCommand(), stopCommand(), rmCommand())...)
	group("Conversations:", undoCommand(), redoCommand(), recoverCommand(), forkCommand(), handoffCommand(), historyCommand(), diffCommand())
	group("Driving a pane:", promptCommand(), answerCommand(), interruptCommand(), sendCommand(), captureCommand(), waitCommand())
	group("Files:", filesCommand())
	group(aboutBerth, configCommand(), trustCommand(), specCommand(), doctorCommand(), logsCommand(), eventsCommand(),
		shellInitCommand(), tmuxInitCommand(), supervisorCommand(), hostCommand(), mcpCommand(), demoCommand(), versionCommand())
	root.SetHelpCommandGroupID(aboutBerth)
	root.SetCompletionCommandGroupID(aboutBerth)
	root.AddCommand(hookCommand())
	return root
}

func execute() error {
	root := rootCommand()
	addCompletions(root, os.Args[1:])
	checkHelpTopic(root)

	// Whatever fails before a command's own code runs is a mistake in its use.
	reached := false
	root.PersistentPreRun = func(*cobra.Command, []string) { reached = true }
	command, err := root.ExecuteC()
	if err != nil && !reached {
		return misuse(command, err)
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
