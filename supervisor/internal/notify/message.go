package notify

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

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
	longestOptions  = 1500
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
	var options []string
	for i, label := range q.Labels() {
		options = append(options, question.Place(i)+" "+shortened(oneLine(label), longestLabel))
	}
	heading := shortened(printable(q.Heading()), longestQuestion)
	subject := strings.TrimSpace(printable(cmp.Or(q.Command, q.Diff, q.Plan, q.Detail)))
	if strings.Contains(heading, subject) {
		subject = ""
	}
	command := fmt.Sprintf("berth answer %s --id %s %s", pane, q.ID, strings.Join(q.Forms(), " | "))
	if q.Truncated || len(subject) > longestSubject || len(q.Heading()) > longestQuestion {
		command = fmt.Sprintf("That is not all of it: berth question %s\n%s", pane, command)
	}
	for _, part := range []string{
		heading, shortened(subject, longestSubject), shortened(strings.Join(options, "\n"), longestOptions), command,
	} {
		if part != "" {
			m.text = strings.TrimSpace(m.text + "\n\n" + part)
		}
	}
	if q.Command != "" {
		heading += " " + subject
	}
	m.brief = shortened(oneLine(heading), longestInLine)
	if len(options) > 0 {
		m.brief += " [" + shortened(strings.Join(options, "  "), longestInLine) + "]"
	}
	return m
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
