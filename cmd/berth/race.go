package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/cmd/berth/internal/race"
	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor/api"
)

func raceCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "race PROFILES TASK|- [--check COMMAND] [--name NAME]",
		Short: "Give one task to several agents, and compare their work",
		Long: "Give one task to several agents, each in a worktree that starts with your uncommitted changes.\n" +
			"Run the check in each, and print a table. PROFILES is separated by commas, and one may come twice.\n" +
			"The exit code is 0 if any agent has finished and passed the check. Ctrl-C leaves the agents running.",
		Example: `  berth race claude,codex,gemini "Fix the flaky cart test" --check 'npm test'
  berth race claude,claude --name cart - <task.md
  berth race --resume cart`,
	}
	var request api.Race
	flags := command.Flags()
	flags.StringVar(&request.Check, "check", "", "the shell `COMMAND` that judges (default the project's check)")
	flags.StringVar(&request.Name, "name", "", "the `NAME` that its panes and branches start with")
	flags.StringVar(&request.Host, "host", "", "run on this `HOST`")
	flags.StringVar(&request.HostDir, "cwd", "", "the repository is in the folder `DIR`")
	resumed := flags.String("resume", "", "follow the race of that `NAME` again, and run its checks anew")
	timeout := timeoutFlag(command)
	command.Args = func(command *cobra.Command, args []string) error {
		if !flags.Changed("resume") {
			return takes(2, 2)(command, args)
		} else if len(args) > 0 || slices.ContainsFunc([]string{"name", "host", "cwd"}, flags.Changed) {
			return errors.New("--resume takes no profiles, task, --name, --host or --cwd")
		}
		return nil
	}
	return jsonAction(command, func(s *session, args []string) (err error) {
		launch := api.Run{Host: request.Host, HostDir: request.HostDir}
		launch.Origin, err = originIn(request.HostDir, true)
		if err != nil {
			return err
		}
		if *resumed != "" {
			request.Name = *resumed
		} else {
			request.Profiles = strings.Split(strings.ReplaceAll(args[0], ", ", ","), ",")
			launch.Task, err = taskOf(args[1:])
			if err != nil {
				return err
			}
		}
		if err := checkText(launch.Dir, launch.Task, request.Name, request.Check); err != nil {
			return err
		}
		if request.Check != "" && strings.TrimSpace(request.Check) == "" {
			return usagef("--check is blank, so it would pass anything; give a command, or leave it out")
		}
		plan, err := s.planRace(request, launch.Origin)
		if err != nil {
			return err
		}
		resume := []string{"berth", "race", "--resume", plan.Name}
		if request.Check != "" {
			resume = append(resume, "--check", request.Check)
		}
		return s.runRace(race.New(s.client, plan, launch), timeout.Duration, launchspec.ShellJoin(resume))
	})
}

// planRace asks about what the project wants once, for all the agents.
func (s *session) planRace(request api.Race, from api.Origin) (plan api.RacePlan, _ error) {
	if err := s.connect(request.Host); err != nil {
		return plan, err
	}
	from.OfferTrust = atTerminal()
	_, err := s.launchWithTrust(from, func(from api.Origin) (_ api.Launched, err error) {
		request.Origin = from
		plan, err = s.client.PlanRace(s, request)
		return api.Launched{}, err
	})
	if err == nil && plan.Check == "" {
		notef("%s has no check; give one with --check, or in .berth.toml", plan.Name)
	} else if err == nil {
		notef("%s is judged by: %s", plan.Name, plan.Check)
	}
	return plan, err
}

// runRace follows a race, and prints its result. resume is the command that follows it again.
func (s *session) runRace(r *race.Race, timeout time.Duration, resume string) (err error) {
	untilSignal, stop := signal.NotifyContext(s, os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx := untilSignal
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	if berth, lost := os.Executable(); atTerminal() && !s.json && os.Getenv("TERM") != "dumb" && lost == nil {
		err = r.Show(ctx, berth)
	} else {
		r.Print(ctx, func(line string) { notef("%s", line) })
	}
	if errors.Is(err, race.ErrInterrupted) || untilSignal.Err() != nil {
		notef("the agents go on; to follow them again, run: %s", resume)
		return exitCode(128 + int(syscall.SIGINT))
	} else if err != nil {
		return err
	}
	timedOut := ctx.Err() != nil
	stop()
	result := r.Result(s)
	warn(result.Warnings())
	noteWithheld(result.Withheld())
	if s.json {
		err = printJSON(result.Entries())
	} else {
		printRace(result, resume)
	}
	switch {
	case err != nil:
		return err
	case timedOut:
		return api.Errorf(api.TimedOut, "timed out after %v, and the agents go on", timeout)
	case !result.Succeeded():
		return exitCode(exitFailure)
	}
	return nil
}

func printRace(result race.Result, resume string) {
	printTable(result.Table())
	for _, reason := range result.Reasons() {
		fmt.Println("\n" + sanitize(reason))
	}
	next := result.Next()
	if result.Unfinished() {
		next = append(next, []string{resume, "wait for the agents that are not done"})
	} else if !result.Succeeded() && result.HasPanes() {
		next = append(next, []string{resume, "check again, once an agent has done more"})
	}
	if len(next) > 0 {
		fmt.Println("\nNext:")
	}
	for i, command := range next {
		next[i] = []string{"  " + command[0], "# " + command[1]}
	}
	printTable(next)
}
