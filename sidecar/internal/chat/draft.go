package chat

import (
	"slices"
	"strings"
)

// Draft returns what the person has written and the agent has not been given: the
// queued prompts, and the prompt line. It also works after [View.Close].
func (v *View) Draft() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	lines := slices.Clone(v.queued)
	if v.draft.text != "" {
		lines = append(lines, v.draft.text)
	}
	return strings.Join(lines, "\n")
}

// AddDraft puts text in the prompt line, as if the person had pasted it.
func (v *View) AddDraft(text string) { v.update(func() { v.draft.insert(text) }) }
