package main

import (
	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor"
)

func mcpCommand() *cobra.Command {
	return action(&cobra.Command{
		Use:   "mcp",
		Short: "Serve berth's tools over MCP, on standard input and output",
		Long: "Serve berth's tools over MCP, on standard input and output. Agents under berth start\n" +
			"this by themselves.",
		Args: takes(0, 0),
	}, func(s *session, _ []string) error {
		return supervisor.ServeMCP(s, s.place, version())
	})
}
