package reporting

import (
	"bytes"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/wait"
)

// enterLag is how soon after the person's Enter a report of work is taken for the result of that key.
const enterLag = 2 * time.Second

// input is what has gone to the program.
type input struct {
	// delivery is berth's prompt, from the key that submits it until the program reports.
	delivery *delivery
	// entered is when the folder was recorded for the person's last Enter.
	entered time.Time
	// draft counts the characters that the person has typed and not submitted.
	draft   int
	pasting bool
	// interrupted is set if the last key in this turn was one that interrupts.
	interrupted bool
}

func (in *input) awaitsReport() bool { return in.delivery != nil }

type delivery struct {
	text   string
	result chan error
}

func (d *delivery) end(err error) {
	if d != nil {
		wait.Offer(d.result, err)
	}
}

func (f *Follower) takeDelivery() *delivery {
	f.mu.Lock()
	defer f.mu.Unlock()
	d := f.input.delivery
	f.input.delivery = nil
	return d
}

func (f *Follower) forgetTyping() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.input.draft = 0
}

// beforeInput is [agent.Driver.BeforeInput]. It records the folder before a key that may start a turn.
func (f *Follower) beforeInput(keys []byte) {
	f.mu.Lock()
	reports := len(f.records) > 0
	submits := reports && f.input.note(keys)
	state, unseen := f.records.summary().main.State, f.unseen.any
	f.mu.Unlock()
	atRest := state != Working && state != Blocked
	mayStartTurn, mayAnswer := submits && atRest && !f.options.PromptHook, unseen && state == Blocked
	if !mayStartTurn && !mayAnswer {
		return
	}
	f.acting.Lock()
	defer f.acting.Unlock()
	f.actLocked()
	if f.turn == nil && atRest {
		f.takeBaseline()
		f.mu.Lock()
		defer f.mu.Unlock()
		f.input.entered = time.Now()
	}
}

// note follows the person's keys, and reports whether one of them is Enter.
func (in *input) note(keys []byte) (submits bool) {
	for len(keys) > 0 {
		_, length := utf8.DecodeRune(keys)
		if keys[0] == ansi.ESC {
			_, _, length, _ = ansi.DecodeSequence(keys, ansi.NormalState, nil)
		}
		if bytes.HasPrefix(keys, []byte("\x1bO")) { // An arrow or a function key has one more letter.
			length = min(3, len(keys))
		}
		key := string(keys[:max(length, 1)])
		keys = keys[len(key):]
		switch kind := kindOf(key); {
		case key == console.PasteStart || key == console.PasteEnd:
			in.pasting = key == console.PasteStart
		case in.pasting, kind == adds:
			in.draft, in.interrupted = in.draft+1, false
		case kind == enters:
			in.draft, in.interrupted, submits = 0, false, true
		case kind == erases:
			in.draft = max(in.draft-1, 0)
		case kind == clears:
			in.draft = 0
		case kind == cancels:
			in.draft, in.interrupted = 0, true
		case kind == escapes:
			in.interrupted = true
		}
	}
	return submits
}

// A keyKind says what a key does in most input boxes.
type keyKind int

const (
	ignored keyKind = iota
	adds
	enters
	erases
	clears
	cancels
	escapes
)

// kindOf knows each key in the plain encoding, and in those of the kitty protocol and of modifyOtherKeys.
func kindOf(key string) keyKind {
	switch key {
	case "\r", "\n", "\x1b[13u", "\x1b[13;1u", "\x1b[13;1:1u":
		return enters
	case "\x7f", "\b", "\x1b[127u":
		return erases
	case "\x15", "\x1b[117;5u", "\x1b[117;5:1u", "\x1b[27;5;117~":
		return clears
	case "\x03", "\x1b[99;5u", "\x1b[99;5:1u", "\x1b[27;5;99~":
		return cancels
	case "\x1b", "\x1b[27u", "\x1b[27;1u", "\x1b[27;1:1u":
		return escapes
	case "\x1b[A", "\x1bOA", "\x10": // These recall an earlier line.
		return adds
	}
	if key[0] < ' ' {
		return ignored
	}
	return adds
}
