package main

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

func doctorCommand() *cobra.Command {
	return withOrigin(&cobra.Command{
		Use:   "doctor",
		Short: "Check the agents, the settings and the tools",
		Long: "Check all that a launch from here depends on, and say how to fix each problem.\n" +
			"The exit code is 1 if any check fails.",
		Args: takes(0, 0),
	}, func(s *session, from api.Origin, _ []string) error {
		return s.printFindings(supervisor.Diagnose(s, s.place, from, version()))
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
