package notify

import (
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/view"
)

// These many bytes keep a message within what push services take, and a line within what a terminal shows.
const (
	longestQuestion = 300
	longestSubject  = 1200
	longestLabel    = 100
	longestOption   = 300
	longestOptions  = 1500
	longestID       = 32
	longestInLine   = 200
)

// A message is an event in words. It has no control characters but line feeds.
type message struct {
	title string
	// text is for a reader who has room, and brief is one line.
	text, brief string
}

// line returns the whole message on one line.
func (m message) line() string { return strings.TrimSuffix(m.title+": "+m.brief, ": ") }

// messageOf takes nil for asked if the agent asks nothing, or its sidecar cannot tell what.
func messageOf(record records.Record, event api.EventType, asked *question.Question) message {
	m, status := message{title: oneLine(titleOf(record, event))}, record.Status
	switch {
	case asked != nil:
		return withQuestion(m, record.Pane, *asked)
	case event == api.EventBlocked:
		m.text = status.Question
	case event == api.EventFailed && status.Failure != nil:
		m.text = status.Failure.Message
	case event == api.EventFinished:
		m.text = status.LastAnswer
	}
	m.text, m.brief = shortened(printable(m.text), longestSubject), shortened(oneLine(m.text), longestInLine)
	return m
}

func titleOf(record records.Record, event api.EventType) string {
	did := map[api.EventType]string{
		api.EventBlocked: "needs you", api.EventFinished: "has finished", api.EventFailed: "has failed",
		api.EventContinued: "goes on",
	}[event]
	if event == api.EventFinished && record.Status.Outcome == sidecar.Interrupted {
		did = "was interrupted"
	} else if event == api.EventFinished && record.Status.Outcome == sidecar.Unfinished {
		did = "has left its turn unfinished"
	}
	if failure := record.Status.Failure; event == api.EventFailed && failure != nil {
		did += " (" + string(failure.Kind) + ")"
	}
	if event != api.EventFinished {
		did = strings.Join(append([]string{did}, view.Limit(record).Lines()...), "; ")
	}
	return fmt.Sprintf("berth: %s (%s in %s) %s", record.Pane, record.Label(), filepath.Base(record.Dir), did)
}

// withQuestion adds the question, the start of what it is about, its options, and the command that answers it.
func withQuestion(m message, pane string, q question.Question) message {
	partial := q.Truncated
	fit := func(text string, longest int) string {
		partial = partial || len(text) > longest
		return shortened(text, longest)
	}
	var labels, options []string
	for i, option := range q.Options {
		labels = append(labels, question.Place(i)+" "+shortened(oneLine(option.Label), longestLabel))
		whole := strings.TrimSuffix(oneLine(option.Label)+" · "+oneLine(option.Description), " · ")
		options = append(options, question.Place(i)+" "+fit(whole, longestOption))
	}
	heading, command := fit(printable(q.Heading()), longestQuestion), printable(q.Command)
	if strings.HasSuffix(heading, command) {
		command = ""
	}
	subject := paragraphs(command, printable(q.Detail), printable(q.ShownDiff()), printable(q.Plan))
	m.text = paragraphs(heading, fit(subject, longestSubject), fit(strings.Join(options, "\n"), longestOptions))

	// The id may come from a host, and the person will paste it into a shell.
	answer := launchspec.ShellJoin([]string{"berth", "answer", pane, "--id", shortened(oneLine(q.ID), longestID)})
	if partial {
		answer = "That is not all of it: berth question " + pane + "\n" + answer
	}
	answer += " " + strings.Join(q.Forms(), " | ")
	if q.Unanswerable {
		answer = "berth attach " + pane
	}
	m.text = paragraphs(m.text, answer)

	m.brief = shortened(oneLine(heading+" "+command), longestInLine)
	if len(labels) > 0 {
		m.brief += " [" + shortened(strings.Join(labels, "  "), longestInLine) + "]"
	}
	return m
}

// paragraphs joins the texts that are not blank, with a blank line between them.
func paragraphs(texts ...string) (all string) {
	for _, text := range texts {
		all = strings.TrimSpace(all + "\n\n" + text)
	}
	return all
}

func shortened(text string, longest int) string {
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}

func oneLine(text string) string { return printable(strings.Join(strings.Fields(text), " ")) }

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Bidi_Control) && r != '\n' {
			return '?'
		}
		return r
	}, strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(text))
}
