package chat

import (
	"strconv"
	"strings"
	"time"
)

const (
	// escapePatience is how long an ESC waits for the rest of a sequence.
	escapePatience = 50 * time.Millisecond
	// calm is the pause, after a question appears and after any key, before y or
	// n is an answer. Until then they are letters of what the person is typing.
	calm = 500 * time.Millisecond
)

// Keys takes the terminal's input, split anywhere. The Esc key is known only
// by the silence after it, so a timer calls its action a moment later.
func (v *View) Keys(p []byte) {
	for _, action := range v.read(p) {
		action()
	}
}

// read returns the actions that the input asks for.
func (v *View) read(p []byte) (actions []func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.closed {
		return nil
	}
	// A key that does not come alone may be a paste that the terminal did not mark.
	deliberate := len(p) == 1 && time.Since(v.stirred) >= calm
	if deliberate && nameOf(string(p)) == keyCancel {
		v.decoder = decoder{} // The way out of a paste whose end was lost.
	}
	v.stirred = time.Now()
	v.inputs++

	suspended := false
	for _, k := range v.decoder.decode(p) {
		if action := v.press(k, deliberate); action != nil {
			actions = append(actions, action)
		}
		suspended = suspended || k.name == keySuspend
	}
	if suspended {
		v.canvas.draw(footer{})
	} else {
		v.canvas.draw(v.footer())
	}
	if inputs := v.inputs; v.decoder.undecided() {
		time.AfterFunc(escapePatience, func() { v.escape(inputs) })
	}
	return actions
}

// escape presses Esc, unless more input has come since.
func (v *View) escape(inputs int) {
	var action func()
	v.update(func() {
		if v.inputs == inputs {
			v.decoder = decoder{}
			action = v.press(key{name: keyEscape}, false)
		}
	})
	if action != nil {
		action()
	}
}

// press returns the action that a key asks for, if any.
func (v *View) press(k key, deliberate bool) func() {
	switch {
	case deliberate && k.name == keyText && v.options < 10 && v.answer(k.text) != nil:
		return v.answer(k.text)
	case (k.name == keyEscape || k.name == keyCancel) && (v.working || v.asking):
		return v.actions.Interrupt
	case k.name == keyCancel:
		v.draft.take()
	case k.name == keyEOF && v.draft.text == "":
		return v.actions.Quit
	case k.name == keySuspend:
		return v.actions.Suspend
	case k.name == keyEnter && v.answer(v.draft.text) != nil:
		defer v.draft.remove(0, len(v.draft.text))
		return v.answer(v.draft.text)
	case k.name == keyEnter && strings.TrimSpace(v.draft.text) != "":
		text := v.draft.take()
		v.queued = append(v.queued, text)
		return func() { v.actions.Submit(text) }
	default:
		v.draft.edit(k, v.draftWidth())
	}
	return nil
}

// answer returns the action of a word that answers the open question, or nil.
func (v *View) answer(word string) func() {
	word = strings.ToLower(word)
	switch number, _ := strconv.Atoi(word); {
	case !v.asking:
		return nil
	case word == "n", word == "no":
		return func() { v.actions.Answer(false) }
	case v.options == 0 && (word == "y" || word == "yes"):
		return func() { v.actions.Answer(true) }
	case 1 <= number && number <= v.options:
		return func() { v.actions.Choose(number - 1) }
	default:
		return nil
	}
}
