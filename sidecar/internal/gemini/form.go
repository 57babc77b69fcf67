package gemini

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/sidecar/wait"
)

// stepTimeout is how long a form has to show what a key did.
const stepTimeout = 10 * time.Second

var errStuck = errors.New("its form does not follow berth's keys, so nothing was submitted; attach to answer it")

// A formPart is one question in the input of ask_user.
type formPart struct {
	Question, Header, Type, Placeholder string
	Options                             []struct{ Label, Description string }
	MultiSelect                         bool
}

func (p formPart) asks() question.Question {
	q := question.Question{Type: question.Form, Text: p.Question, FreeText: true}
	switch p.Type {
	case "text":
	case "yesno":
		q.Options = []question.Option{{Label: "Yes", Kind: question.Choice}, {Label: "No", Kind: question.Choice}}
	default:
		q.Multiple = p.MultiSelect
		for _, option := range p.Options {
			q.Options = append(q.Options,
				question.Option{Label: option.Label, Kind: question.Choice, Description: option.Description})
		}
	}
	return q
}

// form returns the request's questions. berth collects all their replies before it
// presses a key, so that what is asked does not depend on where the person has gone in the form.
func (r *request) form(key string) *question.Series {
	series := &question.Series{Replies: r.replies}
	for _, part := range r.input.Questions {
		q := part.asks()
		q.Key = key
		series.Questions = append(series.Questions, q)
	}
	return series
}

// reviews reports whether a form shows its last tab, which lists the answers.
func (d dialog) reviews() bool { return strings.Contains(d.footer, "to edit answers") }

// An entry is the one in a form's list that has the pointer, or else the field of a question without a list.
type entry struct {
	// index counts from 0. It is that of "Done" if the entry has no number.
	index  int
	ticked bool
	text   string
}

const doneEntry = -1

var (
	pointerRow = regexp.MustCompile(`^(?:● +(?:(\d+)\. +(\[.\] )?)?|> ?)(.*)`)
	entryEnd   = regexp.MustCompile(`^(?:$|▼|  \d+\.|   Done$)`)
)

func (d dialog) entry() (e entry) {
	for y, row := range slices.Backward(d.rows) {
		found := pointerRow.FindStringSubmatch(row)
		if found == nil {
			continue
		}
		number, _ := strconv.Atoi(found[1])
		rest := d.rows[y+1:]
		if end := slices.IndexFunc(rest, entryEnd.MatchString); end >= 0 {
			rest = rest[:end]
		}
		return entry{number - 1, found[2] == "[x] ", squeezed(found[3], squeezed(rest...))}
	}
	return e
}

// A formFiller works a form or a plan by its keys, and looks at what each one did. After an error it does nothing.
type formFiller struct {
	ctx      context.Context
	terminal agent.Terminal
	keys     bindings
	// place is that of the dialog, and shown is how it was last seen.
	place string
	shown dialog
	err   error
}

// fill gives each part of a form its reply, whatever the person has already put there, and submits the form.
func (f *formFiller) fill(parts []formPart, replies []question.Reply) error {
	if len(parts) == 1 {
		f.answer(parts[0], replies[0])
		return f.err
	}
	// Only the last tab can be told from all the others.
	for range parts {
		f.press(f.keys.next)
	}
	f.await(func(d dialog) bool { return d.reviews() })
	for range parts {
		f.press(f.keys.previous)
		f.awaitTab()
	}
	var want []string
	for i, part := range parts {
		f.answer(part, replies[i])
		f.awaitTab()
		want = append(want, part.asks().Words(replies[i])...)
	}
	f.await(func(d dialog) bool {
		_, listed, shows := strings.Cut(oneLine(d.rows...), "Review your answers:")
		return d.reviews() && (!shows || hasInOrder(listed, agent.Letters(want...)))
	})
	f.press(f.keys.confirm)
	return f.err
}

// hasInOrder reports whether a text has those letters, with any others between them, as from a column that wraps.
func hasInOrder(text, letters string) (found bool) {
	for _, letter := range letters {
		_, text, found = strings.Cut(text, string(letter))
		if !found {
			return false
		}
	}
	return true
}

// answer gives the part that shows its reply, and presses the key that leaves it.
// It picks with the key that confirms, since Gemini 0.61 takes a space for the start of a typed answer.
func (f *formFiller) answer(part formPart, reply question.Reply) {
	q, hint := part.asks(), cmp.Or(part.Placeholder, "Enter a custom value")
	if part.Type == "text" {
		f.clear(cmp.Or(part.Placeholder, "Enter your response"))
		f.write(reply.Text)
		return
	}
	field := len(q.Options)
	if q.Multiple && field > 1 {
		field++ // "All of the above" comes before it.
	}
	if q.Multiple || reply.Text != "" || f.shown.entry().index == field {
		f.moveTo(field)
		f.clear(hint)
	}
	for i := len(q.Options) - 1; q.Multiple && i >= 0; i-- {
		f.moveTo(i)
		if picked := slices.Contains(reply.Picks, i); f.shown.entry().ticked != picked {
			f.press(f.keys.confirm)
			f.await(func(d dialog) bool { return d.entry().index == i && d.entry().ticked == picked })
		}
	}
	switch {
	case reply.Text != "":
		f.moveTo(field)
		f.write(reply.Text)
	case q.Multiple:
		f.press(f.keys.up) // The list wraps around.
		f.await(func(d dialog) bool { return d.entry().index == doneEntry })
		f.press(f.keys.confirm)
	default:
		f.moveTo(reply.Picks[0])
		f.press(f.keys.confirm)
	}
}

// moveTo moves the pointer to a numbered entry.
func (f *formFiller) moveTo(index int) {
	for f.err == nil && f.shown.entry().index != index {
		key := f.keys.down
		if at := f.shown.entry().index; at > index || at == doneEntry {
			key = f.keys.up
		}
		f.press(key)
		f.awaitOther()
	}
}

// clear empties the field that has the pointer. In an empty one, the same key would cancel the form.
func (f *formFiller) clear(hint string) {
	empty := func(d dialog) bool { return d.entry().text == squeezed(hint) }
	if !empty(f.shown) {
		f.press(f.keys.clear)
		f.await(empty)
	}
}

// write submits a text from the empty field that has the pointer.
func (f *formFiller) write(text string) {
	if input, _ := paste(text); f.err == nil {
		f.err = f.terminal.Type(f.ctx, input)
	}
	f.awaitOther()
	// Gemini draws the text before its handler of Enter knows of it, and that one does once another key has shown.
	x, y := f.cursor()
	f.press("Left")
	f.sees(func(s *screen.Screen) bool {
		nowX, nowY, _ := s.Cursor()
		return nowX != x || nowY != y
	})
	f.await(func(dialog) bool { return true })
	f.press(f.keys.submit)
}

func (f *formFiller) cursor() (x, y int) {
	f.terminal.Read(func(s *screen.Screen) { x, y, _ = s.Cursor() })
	return x, y
}

func (f *formFiller) press(key string) {
	if f.err == nil {
		f.err = agent.Press(f.ctx, f.terminal, key)
	}
}

// awaitOther waits for the form to look different.
func (f *formFiller) awaitOther() {
	before := f.shown
	f.await(func(d dialog) bool { return !slices.Equal(d.rows, before.rows) })
}

// awaitTab waits for another tab. Two that look the same are told apart only by the time that passes.
func (f *formFiller) awaitTab() {
	if f.err != nil {
		return
	}
	f.awaitOther()
	f.err = nil
	f.await(func(dialog) bool { return true })
}

// await waits until holds is true of the form, and still is once Gemini has had the time to finish drawing.
func (f *formFiller) await(holds func(dialog) bool) {
	shows := func(s *screen.Screen) bool {
		d := parseDialog(readFrame(s))
		if d.kind != f.shown.kind || !d.at(f.place) || !holds(d) {
			return false
		}
		f.shown = d
		return true
	}
	f.sees(shows)
	_ = wait.Sleep(f.ctx, pasteGuard)
	f.sees(shows)
}

func (f *formFiller) sees(holds func(*screen.Screen) bool) {
	if f.err == nil && !agent.Sees(f.ctx, f.terminal, stepTimeout, holds) {
		f.err = errStuck
	}
}
