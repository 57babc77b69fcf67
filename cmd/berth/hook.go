package main

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
)

func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "hook SOCKET",
		Short:  "Pass an agent's hook event to its sidecar",
		Hidden: true,
		Args:   takes(1, 1),
		// It never fails, so that the agent shows no error when the sidecar is gone.
		Run: func(command *cobra.Command, args []string) {
			event, _ := io.ReadAll(os.Stdin)
			output, _ := sidecar.Client{Socket: args[0]}.Hook(command.Context(), event)
			_, _ = os.Stdout.Write(output)
		},
	}
}
