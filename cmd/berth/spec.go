package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

// A shownSpec is a spec and its rendering, without any variable's value.
type shownSpec struct {
	Kind     string            `json:"kind"`
	Spec     launchspec.Spec   `json:"spec"`
	Argv     []string          `json:"argv"`
	Env      []string          `json:"env"`
	Withheld []string          `json:"withheld"`
	Files    []launchspec.File `json:"files"`
	// Session is set in the ACP lane.
	Session launchspec.Session `json:"session,omitzero"`
}

func specCommand() *cobra.Command {
	command := simpleCommand("spec PROFILE [-- ARG...]",
		"Show what a launch would run, and launch nothing", takes(1, unlimited))
	return withOrigin(command, func(s *session, from api.Origin, args []string) error {
		preview, err := supervisor.NewPreview(s.place, from, args[0], args[1:])
		if err != nil {
			return err
		}
		spec, launch, err := preview.InPane()
		if err != nil {
			return err
		}
		warn(preview.Warnings)
		shown := shownSpec{spec.Kind().Name(), spec, launch.Argv, launch.Env.Names(),
			append([]string{}, launch.Withheld...), []launchspec.File{}, launch.Session}
		for _, file := range launch.Files {
			if file.Private {
				file.Content = "" // It is JSON that the person gave inline.
			}
			shown.Files = append(shown.Files, file)
		}
		if s.json {
			return printJSON(shown)
		}
		shown.print()
		return nil
	})
}

func (s shownSpec) print() {
	section := func(title string, lines ...string) {
		for _, line := range lines {
			fmt.Printf("%-9s %s\n", title, oneLine(line))
			title = ""
		}
	}
	plan := s.Spec.Plan()
	section("kind", s.Kind)
	section("folder", plan.Dir)
	if plan.MCP == nil {
		section("mcp", "none")
	} else {
		section("mcp", launchspec.ShellJoin(append([]string{plan.MCP.Command}, plan.MCP.Args...)))
	}
	var words []string
	for _, word := range s.Argv {
		words = append(words, launchspec.ShellJoin([]string{word}))
	}
	section("argv", words...)
	for _, server := range s.Session.Servers {
		section("server", server.Name+": "+launchspec.ShellJoin(server.Argv))
	}
	section("env", fmt.Sprintf("mode %s: %s", plan.Env.Mode, strings.Join(s.Env, " ")))
	if len(s.Withheld) > 0 {
		section("withheld", strings.Join(s.Withheld, " "))
	}
	for _, file := range s.Files {
		if file.Content == "" {
			file.Content = "(your JSON, not shown)"
		}
		section("file", file.Path, strings.TrimSpace(file.Content))
	}
}
