package opencode

import "github.com/berth/berth/launchspec"

// noteMode takes the agent that is selected, such as plan, and whether OpenCode approves by itself.
// OpenCode falls back to its first agent, without a word, if it lacks the one that it was launched with.
func (d *driver) noteMode(selected string, auto bool) {
	d.checkMode.Do(func() {
		if want := d.run.Conversation.PermissionMode; want != "" && want != selected {
			d.run.Pane.LostMode("OpenCode has selected the agent " + selected + ", and not " + want)
		}
	})
	d.run.Pane.Converse(func(c *launchspec.Conversation) { c.PermissionMode, c.AutoOff = selected, !auto })
}
