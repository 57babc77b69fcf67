package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

// agentCommand is "berth claude" and its siblings.
func agentCommand(kind launchspec.Kind) *cobra.Command {
	name := kind.Name()
	return action(&cobra.Command{
		Use:                name + " [its own arguments]",
		Short:              fmt.Sprintf("Run %s in a pane", name),
		Long:               fmt.Sprintf("Run %s in a pane of its own. Every argument is %[1]s's.\nA subcommand, or a run that is not interactive, gets the scrubbed environment and nothing else.", name),
		DisableFlagParsing: true,
	}, func(s *session, args []string) error {
		from, err := launcher("")
		if err != nil {
			return err
		}
		preview, err := supervisor.NewPreview(s.place, from, name, args)
		if err != nil {
			return err
		}
		if preview.BareWord && !preview.OneShot && len(args) == 1 && atTerminal() {
			notef(`%q may be a subcommand, so it gets no pane; for a prompt, run "berth %s -- %s"`, args[0], name, args[0])
		}
		if preview.OneShot || preview.BareWord || !atTerminal() {
			return runDirect(preview, from.Dir)
		}
		if err := checkText(append([]string{from.Dir}, args...)...); err != nil {
			return err
		}
		pane, err := s.client.Run(s, api.Run{Origin: origin(from, false), Profile: name, Args: args})
		if err != nil {
			return err
		}
		return s.launched(pane, true, preview.InlineJSON)
	})
}
