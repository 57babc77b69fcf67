package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

func newCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "new NAME [TASK|-]",
		Short: "Start an agent on a task, in a new branch and worktree",
		Long: "Make the branch NAME and a worktree for it, set that up, start an agent there in a pane of the\n" +
			"same name, and give it the task. A branch that exists, here or on a remote, is checked out.\n" +
			`With "-" the task is read from standard input.`,
		Example: `  berth new cart "Add a cart page"
  berth new -d --profile codex --base origin/main login - <task.md`,
		Args: takes(1, 2),
	}
	detachFlag(command)
	profile := command.Flags().String("profile", "", "run this `PROFILE` (default the setting panes.default_profile)")
	base := command.Flags().String("base", "", "start from this `REF`, and merge into its branch (default HEAD)")
	host := command.Flags().String("host", "", "run on this `HOST`")
	dir := command.Flags().String("cwd", "", "the repository is in the folder `DIR`")
	return jsonAction(command, func(s *session, args []string) error {
		detach, _ := command.Flags().GetBool("detach")
		from, err := originIn(*dir, detach)
		if err != nil {
			return err
		}
		if args[0] == "" {
			return usagef("the name is empty; give one for the branch")
		}
		task, err := taskOf(args[1:])
		if err == nil {
			err = checkText(from.Dir, args[0], *base, task)
		}
		if err != nil {
			return err
		}
		request := api.Run{
			Name: args[0], Worktree: args[0], Base: *base, Task: task,
			Profile: *profile, DefaultProfile: true, Host: *host, HostDir: *dir,
		}
		if err := s.connect(*host); err != nil {
			return err
		}
		from.OfferTrust = atTerminal() // With -d too: the agent would begin its task without the set-up.
		pane, err := s.launchWithTrust(from, func(from api.Origin) (api.Launched, error) {
			request.Origin = from
			return s.client.Run(s, request)
		})
		if err != nil {
			return err
		}
		return s.launched(pane, from.Attach, false)
	})
}

// taskOf returns the task that the arguments give, if there are any.
func taskOf(args []string) (task string, err error) {
	task = optional(args)
	if task == "-" {
		task, err = readPrompt(os.Stdin)
	}
	if err == nil && len(args) > 0 && strings.TrimSpace(task) == "" {
		err = usagef("the task is empty; give it some text")
	}
	return task, err
}
