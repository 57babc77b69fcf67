package agent

import "fmt"

// NotLoaded is the reason to give to [Pane.Fail] when an agent has started
// without the history that it was launched with.
func NotLoaded(conversation string) string {
	return fmt.Sprintf(`the agent started without the history of conversation %s; `+
		`"berth doctor" tells whether its version is the tested one`, conversation)
}

// PickRefused is the reason to give to [Pane.Fail] when the person has picked a
// conversation that [Pane.Claim] refused, and the agent cannot be turned back.
func PickRefused(refusal error) string {
	return fmt.Sprintf("%v; this agent was ended, because two would overwrite each other's turns", refusal)
}
