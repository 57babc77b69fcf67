package chat

import (
	"testing"
	"testing/synctest"
	"time"
)

const left, right, up, down = "\x1b[D", "\x1bOC", "\x1b[A", "\x1b[B"

// The tests here run on synctest's clock, where a sleep takes no time.

func TestEditing(t *testing.T) {
	for _, test := range []struct{ name, input, want string }{
		{"arrows", "ac" + left + "b" + right + "d", "abcd"},
		{"Home and End", "b\x1b[Ha\x1b[4~c", "abc"},
		{"Ctrl-A and Ctrl-E keep to the line", "1\nb\x01a\x05c", "1\nabc"},
		{"Ctrl-K", "abc" + left + left + "\x0b", "a"},
		{"Ctrl-K joins lines", "a\nb" + up + "\x0b", "ab"},
		{"Ctrl-U and Ctrl-Y", "abc" + left + "\x15\x05\x19", "cab"},
		{"Ctrl-W", "see a/b.go \x17x", "see x"},
		{"Alt-B and Alt-F", "one two-três\x1bb\x1bb<\x1bf>", "one <two>-três"},
		{"Alt as a second ESC", "a b\x1b\x1b[Dx", "a xb"},
		{"Backspace takes a whole character", "a👩‍👩‍👧e\u0301\x7f\x7f", "a"},
		{"Delete and Ctrl-D", "日本語\x01\x1b[3~\x04", "語"},
		{"new lines", "a\x1b\rb\nc", "a\nb\nc"},
		{"Up keeps the column", "日本語\nabcd" + up + "x", "日本x語\nabcd"},
		{"a paste", pasteStart + "a\r\n\tb\r\x03\x1bc\r" + pasteEnd, "a\n\tb\nc\n"},
		{"unknown sequences", "a\x1b[15~\x1b[I\x1bé\x00b", "ab"},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				d := newDesk(t, 40, 10)
				d.keys(test.input + "\r")
				d.asked("submit " + test.want)
				for _, b := range []byte(test.input + "\r") {
					d.Keys([]byte{b})
				}
				d.asked("submit " + test.want)
			})
		})
	}
}

func TestHistoryKeepsTheDraft(t *testing.T) {
	d := newDesk(t, 40, 10)
	d.keys("one\rtwo\rtwo\r \r\x15draft" + up + up + up)
	d.asked("submit one", "submit two", "submit two")
	d.shows("> one")
	d.keys(down)
	d.shows("> two")
	d.keys(down + down)
	d.shows("> draft")
}

func TestInterruptAndQuit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t, 40, 10)
		d.Busy(true)
		d.keys("draft\x04\x03")
		d.asked("interrupt")
		d.keys(esc)
		d.keys("[D")
		time.Sleep(time.Second)
		d.asked()
		d.keys(esc)
		time.Sleep(time.Second)
		d.asked("interrupt")

		d.Busy(false)
		d.keys(esc)
		time.Sleep(time.Second)
		d.shows("> draft")
		d.keys("\x03\x04")
		d.asked("quit")
	})
}

func TestOnlyADeliberateKeyAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t, 40, 10)
		time.Sleep(answerPause)
		d.Ask(mayI("sure?"))
		for _, letter := range "yes, any" { // The person was typing, and goes on.
			time.Sleep(answerPause / 2)
			d.keys(string(letter))
		}
		for _, input := range []string{pasteStart + "y" + pasteEnd, "y\x01\x05", pasteStart, "n", pasteEnd} {
			time.Sleep(answerPause)
			d.keys(input)
		}
		d.asked()

		time.Sleep(answerPause)
		d.keys("Y")
		d.asked("answer sure? true [0]")
		d.Ask(mayI("and this?"))
		time.Sleep(answerPause)
		d.keys("n")
		d.asked("answer and this? false []")

		d.Withdraw()
		time.Sleep(answerPause)
		d.keys("y")
		d.keys("\r")
		d.asked("submit yes, anyyyny")
	})
}

func TestCtrlCEndsALostPaste(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDesk(t, 40, 10)
		d.keys(pasteStart + "half")
		time.Sleep(answerPause)
		d.keys("\x03")
		d.keys("a\r")
		d.asked("submit a")
	})
}
