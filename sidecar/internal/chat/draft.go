package chat

import (
	"slices"
	"strings"

	"github.com/clipperhouse/displaywidth"

	"github.com/berth/berth/sidecar/lineedit"
)

// A draft is the prompt line, with the prompts that were submitted before it.
type draft struct {
	lineedit.Editor

	// The line shows the history's entry that is back from the end. While back is
	// not 0, saved holds what the person had typed.
	history []string
	back    int
	saved   string
}

// Draft returns what the person has written and the agent has not been given: the
// queued prompts, and the prompt line. It also works after [View.Close].
func (v *View) Draft() string {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.unsent()
}

func (v *View) unsent() string {
	lines := slices.Clone(v.queued)
	if v.draft.Text != "" {
		lines = append(lines, v.draft.Text)
	}
	return strings.Join(lines, "\n")
}

// AddDraft puts text in the prompt line, as if the person had pasted it.
func (v *View) AddDraft(text string) { v.update(func() { v.draft.Insert(text) }) }

// edit acts on a key that changes only the draft, whose rows have that width.
func (d *draft) edit(k key, width int) {
	switch k.name {
	case keyText, keyPaste:
		d.Insert(k.text)
	case "up", "ctrl+p":
		d.moveByRow(-1, width)
	case "down", "ctrl+n":
		d.moveByRow(+1, width)
	default:
		d.Press(k.name)
	}
}

// take empties the draft into the history, and returns it.
func (d *draft) take() string {
	text := d.Text
	if n := len(d.history); text != "" && (n == 0 || d.history[n-1] != text) {
		d.history = append(d.history, text)
	}
	d.Text, d.Cursor, d.back = "", 0, 0
	return text
}

// moveByRow moves the cursor up or down. Past the first or last row, it moves through the history.
func (d *draft) moveByRow(step, width int) {
	spans := lineedit.Wrap(d.Text, width)
	from := spanAt(spans, d.Cursor)
	to := from + step
	if to < 0 || to == len(spans) {
		d.recall(d.back - step)
		return
	}
	column := displaywidth.String(expandTabs(d.Text[spans[from].Start:d.Cursor]))
	d.Cursor = spans[to].Start
	x := 0
	for g := displaywidth.StringGraphemes(d.Text[d.Cursor:spans[to].End]); g.Next(); {
		after := d.Cursor + len(g.Value())
		x += lineedit.Cells(g.Value(), g.Width(), x)
		if x > column || spanAt(spans, after) != to {
			return
		}
		d.Cursor = after
	}
}

func (d *draft) recall(back int) {
	if back < 0 || back > len(d.history) {
		return
	}
	if d.back == 0 {
		d.saved = d.Text
	}
	d.back = back
	d.Set(d.saved)
	if back > 0 {
		d.Set(d.history[len(d.history)-back])
	}
}
