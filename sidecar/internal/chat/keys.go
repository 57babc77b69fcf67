package chat

import (
	"strings"
	"time"
)

const (
	// escapeTimeout is how long an ESC waits for the rest of a sequence.
	escapeTimeout = 50 * time.Millisecond
	// answerPause is how long there must be no key and no new question before a key counts as an answer. Until
	// then it is part of what the person is typing.
	answerPause = 500 * time.Millisecond
)

// Keys takes the terminal's input, which may be split anywhere. Only the pause after it shows that an ESC was
// the Esc key, so a timer calls that key's action a moment later.
func (v *View) Keys(p []byte) {
	for _, action := range v.read(p, true) {
		action()
	}
}

// read returns the actions that the input asks for.
func (v *View) read(p []byte, byPerson bool) (actions []func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.closed {
		return nil
	}
	// A key that does not come alone may be a paste that the terminal did not mark.
	paused := time.Since(v.lastActivity) >= answerPause
	deliberate := len(p) == 1 && paused
	if q := v.asked; q != nil && q.unsure && nameOf(string(p)) != "enter" { // That may follow the last answer's key.
		q.focused, q.unsure = paused, false
	}
	if deliberate && nameOf(string(p)) == "ctrl+c" {
		v.decoder = decoder{} // Ctrl-C ends a paste whose end marker was lost.
	}
	v.lastActivity = time.Now()
	v.inputs++

	suspended := false
	for _, k := range v.decoder.decode(p) {
		if action := v.press(k, deliberate, byPerson); action != nil {
			actions = append(actions, action)
		}
		suspended = suspended || k.name == "ctrl+z"
	}
	if suspended && !v.canvas.paused {
		v.canvas.draw(footer{})
	} else {
		v.draw()
	}
	if inputs := v.inputs; v.decoder.maybeEscape() {
		time.AfterFunc(escapeTimeout, func() { v.escape(inputs) })
	}
	return actions
}

// escape presses Esc, unless more input has come since.
func (v *View) escape(inputs int) {
	var action func()
	v.update(func() {
		if v.inputs == inputs {
			v.decoder = decoder{}
			action = v.press(key{name: "esc"}, false, true)
		}
	})
	if action != nil {
		action()
	}
}

// press returns the action that a key asks for, if any.
func (v *View) press(k key, deliberate, byPerson bool) func() {
	if k.name == "enter" && v.dropRestOfAnswer() {
		return nil
	}
	if byPerson && v.asked != nil {
		if action, taken := v.pressForQuestion(k, deliberate); taken {
			return action
		}
	}
	if byPerson {
		if action, taken := v.pressForMenu(k); taken {
			return action
		}
	}
	switch {
	case (k.name == "esc" || k.name == "ctrl+c") && (v.working || v.asked != nil):
		return v.actions.Interrupt
	case k.name == "ctrl+c":
		v.draft.take()
	case k.name == "ctrl+d" && v.draft.Text == "":
		return v.actions.Quit
	case k.name == "ctrl+z":
		return v.actions.Suspend
	case k.name == "enter" && strings.TrimSpace(v.draft.Text) != "":
		text := v.draft.take()
		v.queued = append(v.queued, text)
		return func() { v.actions.Submit(text) }
	default:
		v.draft.edit(k, v.draftWidth())
	}
	return nil
}
