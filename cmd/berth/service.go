package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

func serviceCommand() *cobra.Command {
	command := withOrigin(&cobra.Command{
		Use:   "service",
		Short: "Add, list or remove the remote MCP servers that agents may borrow",
		Long: "A service is a remote MCP server that agents use as your account, without its credential.\n" +
			"With no command, this lists the services.",
		Example: "  berth service add notes https://notes.example/mcp\n  berth service ls",
		Args:    takes(0, 0),
	}, listServices)
	command.AddCommand(addServiceCommand(),
		withOrigin(simpleCommand("ls", "List the services, and try each as a turn would", takes(0, 0)), listServices),
		withOrigin(simpleCommand("rm NAME", "Remove a service, and sign out of it", takes(1, 1)), removeService))
	return command
}

func addServiceCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "add [--profile PROFILE] [--token-command COMMAND,ARG] [--header NAME] NAME URL",
		Short: "Add a service, and sign in if it needs that",
		Example: "  berth service add notes https://notes.example/mcp\n" +
			"  berth service add find https://find.example/mcp --header X-API-Key --token-command pass,show,find",
		Args: takes(2, 2),
	}
	var service supervisor.NewService
	flags := command.Flags()
	flags.StringSliceVar(&service.Profiles, "profile", nil, "lend it to that `PROFILE`, and not to every agent")
	flags.StringVar(&service.TokenCommand, "token-command", "", "the `COMMAND,ARG` that prints an API key")
	flags.StringVar(&service.Header, "header", "", "the `NAME` of the header for that key, if it is no bearer token")
	return withOrigin(command, func(s *session, from api.Origin, args []string) error {
		if service.Header != "" && service.TokenCommand == "" {
			return usagef("--header needs --token-command, which prints its value")
		}
		if strings.Contains(service.TokenCommand, " ") && !strings.ContainsAny(service.TokenCommand, ",/") {
			return usagef("--token-command takes commas between its words, as in pass,show,notes")
		}
		service.Name, service.URL = args[0], args[1]
		if err := supervisor.AddService(s.place, service); err != nil {
			return fmt.Errorf("cannot add the service %s: %w", service.Name, err)
		}
		return s.finish(s.tryNewService(from, service))
	})
}

// tryNewService tells the person how a service that was just added stands, and signs in if they are there to.
func (s *session) tryNewService(from api.Origin, added supervisor.NewService) (supervisor.Service, error) {
	if !s.json {
		who := "Every agent gets it"
		if len(added.Profiles) > 0 {
			who = "Agents of " + strings.Join(added.Profiles, ", ") + " get it"
		}
		printText(fmt.Sprintf("Added %s. %s from the next launch on.", added.Name, who))
	}
	found, err := supervisor.Services(s, s.place, from, added.Name)
	if err == nil && found[0].State == supervisor.ServiceSignedOut && atTerminal() && !s.json && s.place.Pane == "" {
		if _, err := s.login(from, "services."+added.Name); err != nil {
			return found[0], err
		}
		found, err = supervisor.Services(s, s.place, from, added.Name)
	}
	switch {
	case err != nil:
		return supervisor.Service{}, err
	case found[0].State != supervisor.ServiceReady:
		notef("warning: %s is not ready: %s", added.Name, found[0].Detail)
	case !s.json:
		printText(added.Name + ": " + found[0].Detail)
	}
	return found[0], nil
}

func removeService(s *session, from api.Origin, args []string) error {
	out, err := supervisor.RemoveService(s, s.place, from, args[0])
	if err != nil {
		return fmt.Errorf("cannot remove the service %s: %w", args[0], err)
	}
	warnNotRevoked(out)
	if !s.json {
		printText("Removed " + args[0] + ".")
	}
	return s.finish(shownLogin{Name: args[0]}, nil)
}

func listServices(s *session, from api.Origin, _ []string) error {
	services, err := supervisor.Services(s, s.place, from)
	if err != nil || s.json {
		return s.finish(services, err)
	}
	if len(services) == 0 {
		notef(`there is no service; to add one, run "berth service add NAME URL"`)
		return nil
	}
	rows := [][]string{{"SERVICE", "STATE", "SIGN-IN", "LENT TO", "URL"}}
	for _, service := range services {
		to := cmp.Or(strings.Join(service.Profiles, ","), "no profile")
		if service.Default {
			to = "every agent"
		}
		rows = append(rows, []string{service.Name, string(service.State), service.SignIn, to, service.URL})
	}
	printTable(rows)
	for _, service := range services {
		if service.State != supervisor.ServiceReady {
			notef("%s: %s", service.Name, service.Detail)
		}
	}
	return nil
}
