package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

const trustQuestion = "Let agents have these variables, in this repository and its worktrees?"

func trustCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "trust [--yes | --list | --revoke] [DIR]",
		Short: "Let a project have the variables that its files ask for",
		Long: "Show the variables that a project's files ask an agent to be given, and allow them for that\n" +
			"repository and its worktrees. A file that changes has to be allowed again.",
		Args: takes(0, 1),
	}
	yes := command.Flags().BoolP("yes", "y", false, "allow without asking")
	list := command.Flags().Bool("list", false, "show all that is allowed, and change nothing")
	revoke := command.Flags().Bool("revoke", false, "take back what the project was allowed")
	host := command.Flags().String("host", "", "the `HOST` that the project is on; DIR is then a folder there")
	return withOrigin(command, func(s *session, from api.Origin, args []string) error {
		switch {
		case *list && (*revoke || *yes || len(args) > 0):
			return usagef("--list shows all projects, and changes nothing; give it alone")
		case slices.Contains(args, ""):
			return usagef("the folder is empty; leave it out for this one")
		}
		request := api.Trust{Origin: from, Action: api.TrustShow, Host: *host, Folder: optional(args)}
		if *list {
			request.Action = api.TrustList
		} else if *revoke {
			request.Action = api.TrustRevoke
		}
		requests, err := s.client.Trust(s, request)
		if err != nil {
			return fmt.Errorf("cannot %s trust: %w", request.Action, err)
		}
		if !s.json {
			printRequests(requests, request.Action)
		}
		if request.Action == api.TrustShow &&
			slices.ContainsFunc(requests, func(r sidecar.TrustRequest) bool { return !r.Allowed }) {
			request.Requests = requests
			requests, err = s.allowRequests(request, *yes)
		}
		return s.finish(requests, err)
	})
}

// allowRequests allows what the person has been shown, once they agree.
func (s *session) allowRequests(request api.Trust, agreed bool) ([]sidecar.TrustRequest, error) {
	switch {
	case agreed:
	case s.json:
		return request.Requests, nil
	case !atTerminal():
		return nil, errors.New("nothing was allowed, since there is no terminal to ask at; --yes allows it")
	case !confirm(trustQuestion):
		return nil, errors.New("nothing was allowed")
	}
	request.Action = api.TrustAllow
	allowed, err := s.client.Trust(s, request)
	if err == nil && !s.json {
		fmt.Println("Allowed. An agent that is running gets them at its next launch.")
	}
	return allowed, err
}

func printRequests(requests []sidecar.TrustRequest, action api.TrustAction) {
	if len(requests) == 0 {
		fmt.Println(map[api.TrustAction]string{
			api.TrustShow:   "this project asks for no variable",
			api.TrustList:   "no project is allowed a variable",
			api.TrustRevoke: "this project was allowed no variable",
		}[action])
	}
	for _, request := range requests {
		verb := "asks for"
		if request.Allowed {
			verb = "is allowed"
		} else if action == api.TrustRevoke {
			verb = "is no longer allowed"
		}
		file := filepath.Join(request.Repository, request.File)
		fmt.Println(oneLine(fmt.Sprintf("%s %s %s", file, verb, strings.Join(request.Variables, ", "))))
	}
}

type launchFunc func(api.Origin) (api.Launched, error)

// launchWithTrust makes a launch. At a terminal it first asks about the variables that the project wants.
func (s *session) launchWithTrust(from api.Origin, launch launchFunc) (api.Launched, error) {
	from.OfferTrust = from.Attach && !s.json
	pane, err := launch(from)
	offer := api.OfferOf(err)
	if offer == nil {
		return pane, err
	}
	from.OfferTrust = false
	printRequests(offer.Requests, api.TrustShow)
	if confirm(trustQuestion) {
		request := api.Trust{Origin: from, Action: api.TrustAllow, Host: offer.Host, Requests: offer.Requests}
		if _, err := s.client.Trust(s, request); err != nil {
			return pane, fmt.Errorf("cannot allow that: %w", err)
		}
	}
	return launch(from)
}
