package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

// trustQuestion returns what the person is asked about the requests.
func trustQuestion(requests []sidecar.TrustRequest) string {
	const where = ", in this repository and its worktrees?"
	if slices.ContainsFunc(requests, hasCommands) {
		return "Allow this" + where
	}
	return "Let agents have these variables" + where
}

func hasCommands(request sidecar.TrustRequest) bool { return request.Commands != sidecar.Commands{} }

func trustCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "trust [--yes | --list | --revoke] [DIR]",
		Short: "Allow the variables and the commands that a project's files ask for",
		Long: "Show the variables that a project's files ask an agent to be given, and the commands in its\n" +
			".berth.toml. Allow them for that repository and its worktrees. What changes has to be allowed again.",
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
	case !confirm(trustQuestion(request.Requests)):
		return nil, errors.New("nothing was allowed")
	}
	request.Action = api.TrustAllow
	allowed, err := s.client.Trust(s, request)
	if err == nil && !s.json {
		note := " An agent that is running gets them at its next launch."
		if len(allowed) == 1 && hasCommands(allowed[0]) {
			note = ""
		}
		fmt.Println("Allowed." + note)
	}
	return allowed, err
}

func printRequests(requests []sidecar.TrustRequest, action api.TrustAction) {
	writeRequests(os.Stdout, requests, action)
}

func writeRequests(out io.Writer, requests []sidecar.TrustRequest, action api.TrustAction) {
	if len(requests) == 0 {
		fmt.Fprintln(out, map[api.TrustAction]string{
			api.TrustShow:   "this project asks for no variable or command",
			api.TrustList:   "no project is allowed a variable or a command",
			api.TrustRevoke: "this project was allowed no variable or command",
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
		if hasCommands(request) {
			fmt.Fprintln(out, oneLine(file), verb, "these commands:")
			writeCommands(out, request.Commands)
			continue
		}
		fmt.Fprintln(out, oneLine(fmt.Sprintf("%s %s %s", file, verb, strings.Join(request.Variables, ", "))))
	}
}

// writeCommands shows each command whole, with escapes for the characters that could hide a part of it.
func writeCommands(out io.Writer, commands sidecar.Commands) {
	named := [][2]string{{"setup", commands.Setup}, {"teardown", commands.Teardown}, {"check", commands.Check}}
	for _, command := range named {
		label := command[0]
		for line := range strings.Lines(command[1]) {
			line = strings.TrimSuffix(line, "\n")
			if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) && r != '\t' }) {
				line = strconv.Quote(line)
			}
			fmt.Fprintf(out, "  %-9s %s\n", label, line)
			label = ""
		}
	}
}

// describeTrust returns the text with which the dashboard asks about the requests.
func describeTrust(requests []sidecar.TrustRequest) string {
	var text strings.Builder
	writeRequests(&text, requests, api.TrustShow)
	return text.String() + trustQuestion(requests)
}

type launchFunc func(api.Origin) (api.Launched, error)

// launchWithTrust makes a launch. It first asks about what the project wants, if the launch is to attach or has
// set OfferTrust.
func (s *session) launchWithTrust(from api.Origin, launch launchFunc) (api.Launched, error) {
	from.OfferTrust = (from.OfferTrust || from.Attach) && !s.json
	pane, err := launch(from)
	offer := api.OfferOf(err)
	if offer == nil {
		return pane, err
	}
	from.OfferTrust = false
	if _, err := s.askAboutOffer(from, offer); err != nil {
		return pane, err
	}
	return launch(from)
}

// askAboutOffer shows what a project asks for, and allows that if the person agrees.
func (s *session) askAboutOffer(from api.Origin, offer *api.TrustOffer) (agreed bool, _ error) {
	printRequests(offer.Requests, api.TrustShow)
	if !confirm(trustQuestion(offer.Requests)) {
		return false, nil
	}
	request := api.Trust{Origin: from, Action: api.TrustAllow, Host: offer.Host, Requests: offer.Requests}
	if _, err := s.client.Trust(s, request); err != nil {
		return false, fmt.Errorf("cannot allow that: %w", err)
	}
	return true, nil
}
