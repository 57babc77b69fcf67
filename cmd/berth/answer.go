package main

import (
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
)

func answerCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "answer PANE [N|LABEL|allow|always|deny]",
		Short: "Answer what an agent asks",
		Long: `Answer what an agent asks, with an option that "berth question PANE" lists, or with several.` +
			"\nallow holds only this once. deny ends the turn, unless -m gives the agent a reason to go on with.",
		Args: takes(1, math.MaxInt),
	}
	var answer api.Answer
	command.Flags().StringVarP(&answer.Message, "message", "m", "",
		"the reason for deny, or an answer in your own `TEXT`")
	command.Flags().StringVar(&answer.ID, "id", "", "answer only the question with this `ID`")
	return jsonAction(command, func(s *session, args []string) error {
		pane := args[0]
		answer.Picks = args[1:]
		switch {
		case command.Flags().Changed("id") && answer.ID == "":
			return usagef("the id is empty")
		case command.Flags().Changed("message") && answer.Message == "":
			return usagef("the message is empty")
		case slices.Contains(answer.Picks, ""):
			return usagef("the answer is empty")
		case len(answer.Picks) == 0 && answer.Message == "":
			return usagef(`give an option, allow, always, deny or -m TEXT; "berth question %s" lists them`, pane)
		}
		if err := checkText(answer.Message); err != nil {
			return err
		}
		after, err := s.client.Answer(s, pane, answer)
		if err == nil && !s.json && after.State == sidecar.Blocked {
			notef(`%s now asks %q; "berth question %[1]s" shows that`, after.ID, after.Question)
		}
		return s.finish(after, err)
	})
}
