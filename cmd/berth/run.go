package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

func runCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "run [flags] (PROFILE [-- ARG...] | -- COMMAND [ARG...])",
		Short: "Run a profile or a command in a new pane",
		Long: "Run a profile or a command in a new pane, and attach. With -d or without a terminal, print\n" +
			"the pane's id. Each agent is a profile, as is \"shell\"; \"berth config\" lists them all.",
		Example: `  berth run -d --name review claude -- --model opus
  berth run shell
  berth run --host box --cwd src/app claude
  berth run -d -- npm run dev`,
	}
	detach := detachFlag(command)
	name := command.Flags().String("name", "", "a `NAME` to use in place of the pane's id")
	dir := command.Flags().String("cwd", "", "run in the folder `DIR`")
	host := command.Flags().String("host", "", "run on this `HOST`; --cwd is then a folder there")
	worktree := command.Flags().String("worktree", "", "run in a git worktree on this `BRANCH`")
	return jsonAction(command, func(s *session, args []string) error {
		from, err := originIn(*dir, *detach)
		if err != nil {
			return err
		}
		if err := checkText(append([]string{from.Dir, *name}, args...)...); err != nil {
			return err
		}
		request := api.Run{Origin: from, Name: *name, Worktree: *worktree, Host: *host, HostDir: *dir}
		var preview supervisor.Preview
		switch dash := command.ArgsLenAtDash(); {
		case len(args) == 0, args[0] == "", dash > 1, dash < 0 && len(args) > 1:
			return usageError(command, errors.New(`give one profile, or a command after "--"`))
		case dash == 0:
			request.Command, request.Args = args[0], args[1:]
		default:
			request.Profile, request.Args = args[0], args[1:]
			if !*detach {
				if err := passWrapper(request.Profile, request.Args); err != nil {
					return err
				}
			}
			// A host does not have the person's profiles, so there the supervisor checks the name.
			preview, err = supervisor.NewPreview(s.place, from, request.Profile, request.Args)
			if err != nil && !s.place.Home.Hosted() {
				return err
			}
		}
		preview = preview.On(*host)
		if preview.OneShot && (*detach || *worktree != "") {
			return usagef("with those arguments the agent holds no conversation, so it gets no pane; " +
				"leave out -d and --worktree")
		}
		if preview.OneShot {
			return runDirect(preview, from.Dir)
		}
		if preview.Host != "" && !s.place.Home.Hosted() {
			request.Dir, _ = os.Getwd() // --cwd names no folder here.
		}
		if err := s.connect(preview.Host); err != nil {
			return err
		}
		pane, err := s.launchWithTrust(request.Origin, func(from api.Origin) (api.Launched, error) {
			request.Origin = from
			return s.client.Run(s, request)
		})
		if err != nil {
			return err
		}
		return s.launched(pane, request.Attach, preview.InlineJSON)
	})
}
