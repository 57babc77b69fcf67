package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

// terminalAgents returns the agents that have an interface of their own, and so
// a command of berth's. The others are run by profile.
func terminalAgents() []launchspec.Kind {
	return slices.DeleteFunc(sidecar.Kinds(), func(kind launchspec.Kind) bool {
		return !kind.IsAgent() || kind.Traits().Lanes[0] != launchspec.LaneTerminal
	})
}

// ownAgents returns the agents that the person describes, and that root has no command for yet.
// One that is named as a command of berth's is run by profile.
func ownAgents(root *cobra.Command) []launchspec.Kind {
	place, err := home.Find(os.Environ())
	if err != nil {
		return nil
	}
	taken := []string{"help", "completion", home.Internal}
	for _, command := range root.Commands() {
		taken = append(append(taken, command.Name()), command.Aliases...)
	}
	return slices.DeleteFunc(supervisor.OwnAgents(place.Settings), func(kind launchspec.Kind) bool {
		return slices.Contains(taken, kind.Name())
	})
}

func addOwnAgents(root *cobra.Command) {
	for _, kind := range ownAgents(root) {
		command := agentCommand(kind)
		command.GroupID = aboutPanes
		root.AddCommand(command)
	}
}

// wrappedAgents returns the names of the agents for which a shell gets a function. The function stands for the
// program of that name, so an agent whose command has another name gets none.
func wrappedAgents() (names []string) {
	for _, kind := range append(terminalAgents(), ownAgents(rootCommand())...) {
		if filepath.Base(kind.Traits().Command) == kind.Name() {
			names = append(names, kind.Name())
		}
	}
	return names
}

// agentCommand is "berth claude" and its siblings.
func agentCommand(kind launchspec.Kind) *cobra.Command {
	name := kind.Name()
	return action(&cobra.Command{
		Use:   name + " [its own arguments]",
		Short: fmt.Sprintf("Run %s in a pane", name),
		Long: fmt.Sprintf("Run %s in a pane of its own. Every argument is %[1]s's.\n"+
			"A subcommand, or a run that is not interactive, gets the scrubbed environment and nothing else.", name),
		DisableFlagParsing:    true,
		DisableFlagsInUseLine: true,
	}, func(s *session, args []string) error {
		if err := passWrapper(name, args); err != nil {
			return err
		}
		wrapped, err := takeWrapper(name)
		if err != nil {
			return err
		}
		from, err := originIn("", false)
		if err != nil {
			return err
		}
		preview, note, err := supervisor.NewAgentPreview(s.place, from, kind, args)
		if err != nil {
			return err
		}
		if note != "" && atTerminal() {
			notef("%s", note)
		}
		if preview.BareWord && !preview.OneShot && len(args) == 1 && atTerminal() {
			notef(`%q may be a subcommand, so it gets no pane; for a prompt, run "berth %s -- %s"`, args[0], name,
				args[0])
		}
		if preview.OneShot || preview.BareWord || !atTerminal() {
			return asShellError(wrapped, preview, runDirect(preview, "."))
		}
		if err := checkText(append([]string{from.Dir}, args...)...); err != nil {
			return err
		}
		if err := s.connect(preview.Host); err != nil {
			return err
		}
		pane, err := s.launchWithTrust(from, func(from api.Origin) (api.Launched, error) {
			return s.client.Run(s, api.Run{Origin: from, Profile: name, Args: args})
		})
		if err != nil {
			return asShellError(wrapped, preview, err)
		}
		return s.launched(pane, true, preview.InlineJSON)
	})
}
