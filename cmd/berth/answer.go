package main

import "github.com/spf13/cobra"

func answerCommand() *cobra.Command {
	return reporting(&cobra.Command{
		Use:   "answer PANE allow|deny",
		Short: "Answer an agent's permission question",
		Long:  "Answer an agent's permission question. allow holds for this once; deny ends the turn.",
		Args:  takes(2, 2),
	}, func(s *session, args []string) error {
		pane, answer := args[0], args[1]
		if answer != "allow" && answer != "deny" {
			return usagef("the answer is allow or deny, not %q", answer)
		}
		return s.quietly(s.client.Answer(s, pane, answer == "allow"))
	})
}
