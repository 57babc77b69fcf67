package chat

import (
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/question"
)

const (
	// escapeTimeout is how long an ESC waits for the rest of a sequence.
	escapeTimeout = 50 * time.Millisecond
	// answerPause is how long there must be no key and no new question before y or n counts as an answer. Until
	// then they are letters of what the person is typing.
	answerPause = 500 * time.Millisecond
)

// Keys takes the terminal's input, which may be split anywhere. Only the pause after it shows that an ESC was
// the Esc key, so a timer calls that key's action a moment later.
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
	deliberate := len(p) == 1 && time.Since(v.lastActivity) >= answerPause
	if deliberate && nameOf(string(p)) == "ctrl+c" {
		v.decoder = decoder{} // Ctrl-C ends a paste whose end marker was lost.
	}
	v.lastActivity = time.Now()
	v.inputs++

	suspended := false
	for _, k := range v.decoder.decode(p) {
		if action := v.press(k, deliberate); action != nil {
			actions = append(actions, action)
		}
		suspended = suspended || k.name == "ctrl+z"
	}
	if suspended {
		v.canvas.draw(footer{})
	} else {
		v.canvas.draw(v.footer())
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
			action = v.press(key{name: "esc"}, false)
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
	case (k.name == "esc" || k.name == "ctrl+c") && (v.working || v.asking):
		return v.actions.Interrupt
	case k.name == "ctrl+c":
		v.draft.take()
	case k.name == "ctrl+d" && v.draft.Text == "":
		return v.actions.Quit
	case k.name == "ctrl+z":
		return v.actions.Suspend
	case k.name == "enter" && v.answer(v.draft.Text) != nil:
		defer v.draft.Set("")
		return v.answer(v.draft.Text)
	case k.name == "enter" && strings.TrimSpace(v.draft.Text) != "":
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
	words := map[string]string{"n": question.WordDeny, "no": question.WordDeny, "y": question.WordAllow, "yes": question.WordAllow}
	if _, err := strconv.Atoi(word); err != nil || v.options == 0 {
		word = words[word]
	}
	asked := v.asked
	reply, err := asked.Resolve(question.Answer{Picks: []string{word}})
	if !v.asking || err != nil {
		return nil
	}
	return func() { v.actions.Answer(asked, reply) }
}
