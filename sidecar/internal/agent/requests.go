package agent

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/berth/berth/sidecar/internal/chat"
	"github.com/berth/berth/sidecar/question"
)

// An OpenRequest is one or more questions for which an agent on pipes awaits a single response.
type OpenRequest struct {
	// ID is the agent's own, if it names the request later.
	ID        string
	Questions []question.Question
	// Summary is the line that the pane reports, if that is not the question's own heading.
	Summary string
	// Background is set if the request may outlive the turn.
	Background bool

	// Check, if set, may refuse the reply to the question with that index.
	Check func(index int, reply question.Reply) error
	// Respond gives the agent a reply to each question, or to those up to one that was denied.
	Respond func(replies []question.Reply)
	// Dismiss tells the agent that there will be no reply.
	Dismiss func()

	series question.Series
}

// Requests is the queue of an agent's open requests. The chat view shows the first. The driver's own lock guards it.
type Requests struct {
	View *chat.View
	// Changed is called when the view has got another question, or none is left.
	Changed func()

	open  []*OpenRequest
	added int
}

// Add queues a request.
func (all *Requests) Add(r *OpenRequest) {
	all.added++
	for _, q := range r.Questions {
		q.Key = strconv.Itoa(all.added)
		r.series.Questions = append(r.series.Questions, q.Shortened(question.Longest))
	}
	all.open = append(all.open, r)
	if len(all.open) == 1 {
		all.show()
	}
}

// Any reports whether a request is open.
func (all *Requests) Any() bool { return len(all.open) > 0 }

// Question is [Controls.Question].
func (all *Requests) Question() question.Question {
	if !all.Any() {
		return question.Question{}
	}
	return all.open[0].series.Current()
}

// Blocked returns what the pane is to report while a request is open.
func (all *Requests) Blocked() Blocked {
	const longestLine = 64 << 10
	q := all.Question()
	line := question.Question{Text: cmp.Or(all.open[0].Summary, q.Heading())}
	return Blocked{Text: line.Shortened(longestLine).Text, Choice: !q.CanAllow()}
}

// Answer is [Controls.Answer]. After an error the question stays open.
func (all *Requests) Answer(asked question.Question, reply question.Reply) error {
	if !all.Any() || !all.Question().Same(asked) {
		return question.ErrChanged
	}
	r := all.open[0]
	if r.Check != nil && !reply.Deny {
		if err := r.Check(len(r.series.Replies), reply); err != nil {
			return err
		}
	}
	if complete := r.series.Take(reply); !complete && !reply.Deny {
		all.show()
		return nil
	}
	r.Respond(r.series.Replies)
	all.Withdraw(func(other *OpenRequest) bool { return other == r })
	return nil
}

// Dismiss dismisses every request, and withdraws it.
func (all *Requests) Dismiss() { all.DismissSome(func(*OpenRequest) bool { return true }) }

// DismissSome is Dismiss for the requests for which gone reports true.
func (all *Requests) DismissSome(gone func(*OpenRequest) bool) {
	for _, r := range all.open {
		if gone(r) {
			r.Dismiss()
		}
	}
	all.Withdraw(gone)
}

// Withdraw removes the requests for which gone reports true.
func (all *Requests) Withdraw(gone func(*OpenRequest) bool) {
	firstGone := all.Any() && gone(all.open[0])
	left := slices.DeleteFunc(slices.Clone(all.open), gone)
	if firstGone {
		// The agent stops being blocked for a moment, or two equal questions would look like one.
		all.open = nil
		all.show()
	}
	all.open = left
	if firstGone && all.Any() {
		all.show()
	}
}

func (all *Requests) show() {
	if all.Any() {
		all.View.Ask(all.Question())
	} else {
		all.View.Withdraw()
	}
	all.Changed()
}
