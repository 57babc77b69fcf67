package chat

import "time"

// earlierTimeout is how long the screen waits for the earlier turns once a prompt has been sent.
const earlierTimeout = 2 * time.Second

// Hidden is a view that draws nothing.
var Hidden = &View{closed: true}

// ExpectEarlier announces a call of [View.ShowEarlier]. The agent gets a prompt that comes first at once, but its
// turn is drawn after the earlier ones. If those take too long, the note is shown in their place.
func (v *View) ExpectEarlier(note string) { v.update(func() { v.lateNote = note }) }

// ShowEarlier draws the turns from before this view, ahead of its own.
func (v *View) ShowEarlier(draw func(*View)) {
	v.mu.Lock()
	past := v.offScreen()
	v.mu.Unlock()
	draw(past)
	v.update(func() { v.putFirst(past) })
}

// Divider draws a line that says where the turns above or below come from.
func (v *View) Divider(text string) { v.update(func() { v.divider(text) }) }

func (v *View) divider(text string) {
	v.startSection(noSection)
	v.paragraph("── ", faint, faint, text)
}

// offScreen returns a view whose rows reach no terminal until [View.putFirst].
func (v *View) offScreen() *View {
	return &View{canvas: canvas{colour: v.canvas.colour, cols: v.canvas.cols, paused: true}, afterBlank: true}
}

func (v *View) putFirst(past *View) {
	if v.lateNote == "" {
		return
	}
	past.mu.Lock()
	defer past.mu.Unlock()
	past.startSection(noSection)
	v.afterBlank = v.afterBlank || !v.canvas.paused && len(past.canvas.finished) > 0
	v.canvas.finished = append(past.canvas.finished, v.canvas.finished...)
	v.lateNote, v.canvas.paused = "", false
}

// awaitEarlier stops drawing until the earlier turns have come, if any are expected.
func (v *View) awaitEarlier() {
	if v.lateNote != "" && !v.canvas.paused {
		v.canvas.paused = true
		time.AfterFunc(earlierTimeout, func() { v.update(v.stopExpecting) })
	}
}

func (v *View) stopExpecting() {
	past := v.offScreen()
	past.divider(v.lateNote)
	v.putFirst(past)
}
