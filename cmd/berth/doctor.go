package main

import (
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

func doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor [--deep [PROFILE]]",
		Short: "Check the agents, the settings and the tools",
		Long: "Check all that a launch from here depends on, and say how to fix each problem.\n" +
			"With --deep, run each installed agent, or that of PROFILE, against a scripted model in a throw-away\n" +
			"home, and say which features work with it. That costs nothing, and does not use your login.\n" +
			"The exit code is 1 if any check fails.",
		Args: takes(0, 1),
	}
	deeply := command.Flags().Bool("deep", false, "try each feature on the installed agent")
	stepTimeout := duration{2 * time.Minute}
	command.Flags().Var(&stepTimeout, "step-timeout", "with --deep, the `TIME` that each feature may take")
	return withOrigin(command, func(s *session, from api.Origin, args []string) error {
		switch {
		case !*deeply && (len(args) > 0 || command.Flags().Changed("step-timeout")):
			return usagef("a profile and --step-timeout go with --deep")
		case !*deeply:
			return s.printFindings(supervisor.Diagnose(s, s.place, from, version()))
		case slices.Contains(args, ""):
			return usagef("the profile is empty; name one, or leave it out")
		case stepTimeout.Duration == 0:
			return usagef("--step-timeout must be more than 0")
		}
		return s.checkDeeply(from, optional(args), stepTimeout.Duration)
	})
}

func (s *session) printFindings(findings []supervisor.Finding) error {
	if !s.json {
		var rows [][]string
		for _, finding := range findings {
			rows = append(rows, []string{finding.Level, finding.Check, finding.Detail})
			if finding.Fix != "" {
				rows = append(rows, []string{"", "", "→ " + finding.Fix})
			}
		}
		printTable(rows)
	}
	if err := s.finish(findings, nil); err != nil || !slices.ContainsFunc(findings, supervisor.Finding.Failed) {
		return err
	}
	return exitCode(exitFailure)
}
