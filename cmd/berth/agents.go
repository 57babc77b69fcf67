package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/api"
)

func agentsCommand() *cobra.Command {
	return withOrigin(&cobra.Command{
		Use:   "agents",
		Short: "List the agents that berth knows, and what works with each",
		Long: "List the agents that berth knows, the installed ones first: their versions, what works with each,\n" +
			"and the versions of the real program that this was tested on. \"berth run NAME\" starts one, and\n" +
			"\"berth doctor --deep NAME\" tries the version that you have.",
		Args: takes(0, 0),
	}, func(s *session, from api.Origin, _ []string) error {
		agents, warnings, err := supervisor.Agents(s, s.place, from)
		if err != nil {
			return err
		}
		warn(warnings)
		slices.SortStableFunc(agents, func(a, b supervisor.Agent) int { return cmp.Compare(rank(a), rank(b)) })
		if s.json {
			return printJSON(agents)
		}
		rows := [][]string{{"AGENT", "INSTALLED", "TESTED ON", "WORKS"}}
		for _, a := range agents {
			rows = append(rows, []string{a.Name, installedVersion(a), testedOn(a), workingFeatures(a.Features)})
		}
		printTable(rows)
		return nil
	})
}

// rank puts the installed agents first, and then the tested ones.
func rank(a supervisor.Agent) int {
	switch {
	case a.Installed:
		return 0
	case a.Tested:
		return 1
	}
	return 2
}

func installedVersion(a supervisor.Agent) string {
	switch {
	case !a.Installed:
		return "no"
	case a.Version == "":
		return "yes"
	case a.Tested && !a.VersionTested:
		return a.Version + " (untested)"
	}
	return a.Version
}

func testedOn(a supervisor.Agent) string {
	switch {
	case a.Tested:
		return a.TestedVersions.String()
	case a.File != "":
		return "none (your file)"
	}
	return "none"
}

// workingFeatures sums up an agent's features, as in "all but undo; if offered: fork, resume".
func workingFeatures(features map[sidecar.Feature]sidecar.Support) string {
	named := map[sidecar.Support][]string{}
	for _, feature := range sidecar.Features() {
		named[features[feature]] = append(named[features[feature]], strings.ReplaceAll(string(feature), "_", " "))
	}
	summary := "all"
	if lacking := named[sidecar.Unsupported]; len(lacking) > 0 {
		summary += " but " + strings.Join(lacking, ", ")
	}
	if unsure := named[sidecar.IfOffered]; len(unsure) > 0 {
		summary += "; if offered: " + strings.Join(unsure, ", ")
	}
	return summary
}
