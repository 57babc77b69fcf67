// Package chat draws a conversation on a terminal and reads the person's keys.
// It knows no agent and no protocol.
//
// The view is inline. What is finished is written once and scrolls away into
// the terminal's own history; only the last few rows, with the prompt line, are
// ever drawn again.
package chat

import (
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/clipperhouse/displaywidth"

	"github.com/berth/berth/sidecar/lineedit"
	"github.com/berth/berth/sidecar/question"
)

// Actions is what the person's keys ask for. The view holds no lock when it
// calls one, and it must not block.
type Actions interface {
	// Submit may come while a turn runs. The prompt shows as queued until it is
	// given to [View.Prompt].
	Submit(text string)
	// Command is Submit for a text that has the form of a command.
	Command(text string)
	// Answer replies to the question, which stays on screen until [View.Withdraw].
	Answer(asked question.Question, reply question.Reply)
	Interrupt()
	// Suspend is called after the prompt line has been erased, to leave the terminal to the shell.
	// [View.Resize] draws it again, as does any key or output.
	Suspend()
	Quit()
}

// A View is a chat on one terminal. It is safe for concurrent use.
type View struct {
	actions Actions

	mu     sync.Mutex
	canvas canvas
	closed bool

	// section is the kind of the last output. afterBlank is set if the last finished row is blank.
	section    section
	afterBlank bool
	reply      reply
	// lateNote is set while earlier turns are expected, and stands for them if they come too late.
	lateNote string

	working bool
	queued  []string
	// asked is nil without a question. typedAnswer is set if the last one was answered on its own line.
	asked       *openQuestion
	typedAnswer bool
	// restOfAnswer is the rest of the word whose first letter gave the last answer.
	restOfAnswer string

	menu    Menu
	decoder decoder
	draft   draft
	// lastActivity is when a question appeared or a key came, whichever was later.
	lastActivity time.Time
	// inputs counts the calls of Keys, so that a timer can tell that it is stale.
	inputs int
}

// A section is a kind of output. A blank row separates one kind from the next.
type section int

const (
	noSection section = iota
	agent
	tool
	notice
)

// New draws an empty chat on out, a terminal in raw mode whose cursor is on an
// empty line. Without colour it sets no attribute either.
func New(out io.Writer, cols, rows int, colour bool, actions Actions) *View {
	v := &View{actions: actions, canvas: canvas{out: out, colour: colour}, afterBlank: true}
	v.canvas.emit(pasteOn)
	v.Resize(cols, rows)
	return v
}

// update makes a change, and shows it in one write.
func (v *View) update(change func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.closed {
		change()
		v.draw()
	}
}

func (v *View) draw() {
	if !v.canvas.paused {
		v.canvas.draw(v.footer())
	}
}

// Resize draws the view anew, once the terminal has reflowed to that size.
func (v *View) Resize(cols, rows int) { v.update(func() { v.canvas.resize(cols, rows) }) }

// Recall puts the queued prompts back in the draft, since they will not be sent.
func (v *View) Recall() {
	v.update(func() {
		if len(v.queued) > 0 {
			v.draft.Set(v.unsent())
			v.queued = nil
		}
	})
}

// Prompt echoes a prompt that was submitted, by anyone.
func (v *View) Prompt(text string) {
	v.update(func() {
		if i := slices.Index(v.queued, text); i >= 0 {
			v.queued = v.queued[i+1:]
		} else {
			v.queued = nil // It is no longer known whether they will be sent.
		}
		v.awaitEarlier()
		v.startSection(noSection)
		v.paragraph(promptMark, accent, bold, text)
	})
}

// Tool shows a tool call, truncated to one line.
func (v *View) Tool(name, detail string) {
	v.update(func() {
		v.startSection(tool)
		v.finish(row{{accent, toolMark}, {bold, oneLine(name)}, {faint, " " + oneLine(detail)}})
	})
}

// Busy says whether a turn is running. While one is, Esc and Ctrl-C interrupt it.
func (v *View) Busy(working bool) {
	v.update(func() {
		v.working = working
		if !working {
			v.endText()
		}
	})
}

// Note shows text that the agent did not say: an error, an interruption, or a line of standard error.
func (v *View) Note(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	v.update(func() {
		if v.section != tool { // A failed call's note stays with the calls.
			v.startSection(notice)
		}
		v.paragraph(noteMark, warning, faint, text)
	})
}

// Close removes the prompt line and resets the terminal's modes. The view
// ignores all calls after it.
func (v *View) Close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.closed {
		v.closed = true
		v.dropQuestion()
		if v.canvas.paused {
			v.stopExpecting()
		}
		v.endText()
		v.canvas.draw(footer{})
		v.canvas.emit(pasteOff)
	}
}

func (v *View) startSection(next section) {
	v.endText()
	if (next != v.section || next == noSection) && !v.afterBlank {
		v.finish(nil)
	}
	v.section = next
}

// paragraph writes text behind a mark, with its further rows indented.
func (v *View) paragraph(mark string, markStyle, textStyle style, text string) {
	text = lineedit.Printable(strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n"))
	size := displaywidth.String(mark)
	for _, s := range lineedit.Wrap(text, v.canvas.width()-size) {
		v.finish(row{{markStyle, mark}, {textStyle, s.Of(text)}})
		mark = strings.Repeat(" ", size)
	}
}

func (v *View) finish(r row) {
	v.canvas.finish(r)
	v.afterBlank = r.text() == ""
	if v.asked != nil {
		v.asked.scrolled = true
	}
}

// A Step is one entry of an agent's plan.
type Step struct {
	Text        string
	Begun, Done bool
}

// Plan shows the agent's plan as it stands now, a line for each step.
func (v *View) Plan(steps []Step) {
	v.update(func() {
		v.startSection(noSection)
		for _, step := range steps {
			switch text := oneLine(step.Text); {
			case step.Done:
				v.finish(row{{faint, "[x] " + text}})
			case step.Begun:
				v.finish(row{{accent, "[>] "}, {bold, text}})
			default:
				v.finish(row{{plain, "[ ] " + text}})
			}
		}
	})
}
