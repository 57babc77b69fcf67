package main

import (
	"github.com/spf13/cobra"

	"github.com/berth/berth/supervisor/api"
)

func answerCommand() *cobra.Command {
	return jsonAction(&cobra.Command{
		Use:   "answer PANE allow|deny",
		Short: "Answer an agent's permission question",
		Long:  "Answer an agent's permission question. allow applies to this request only; deny ends the turn.",
		Args:  takes(2, 2),
	}, func(s *session, args []string) error {
		pane, answer := args[0], args[1]
		if answer != "allow" && answer != "deny" {
			return usagef("the answer is allow or deny, not %q", answer)
		}
		return s.finish(s.client.Answer(s, pane, api.Answer{Allow: answer == "allow"}))
	})
}
