package chatlane

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agents"
	"github.com/berth/berth/sidecar/internal/chat"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/quote"
	"github.com/berth/berth/sidecar/transcript"
)

// The view gets only the end of a long conversation.
const (
	mostTurns = 20
	// mostBytes bounds the text of all entries, of which each counts as at least a line.
	mostBytes, lineBytes = 64 << 10, 100
	longestEntry         = mostBytes / 4
)

// showEarlier draws the turns that the conversation had before this launch. They are read in the background, once
// the agent is ready: only then has an ACP agent replayed a conversation that berth has never seen.
func (l *Lane) showEarlier() {
	launched, c := time.Now(), l.Launch.Conversation
	if !hasTurns(c) && len(l.Launch.Earlier) == 0 {
		return
	}
	more := `all of the conversation: "berth transcript ` + l.Pane.ID + `"`
	l.View.ExpectEarlier(more)
	go func() {
		ready, err := l.Status.Await(l.life, func(s wire.Status) bool { return s.State != wire.Starting })
		if err != nil {
			return
		}
		var r recap
		for _, part := range l.Launch.Earlier {
			r.add(transcriptsOf(part.Kind), part)
		}
		if hasTurns(c) {
			r.add(l.Launch.Agent.Transcripts, wire.Part{Conversation: ready.Conversation, Until: launched})
		}
		l.View.ShowEarlier(func(view *chat.View) { r.draw(view, more) })
	}()
}

func hasTurns(c launchspec.Conversation) bool { return c.Saved || c.ForkOf != "" }

func transcriptsOf(name string) *agent.Transcripts {
	if cli := agents.Of(agents.Kinds().Launched(name)); cli != nil {
		return cli.Transcripts
	}
	return nil
}

// A recap is the latest entries of a conversation, in the size in which they are drawn.
type recap struct {
	entries      []transcript.Entry
	bytes, turns int
	// partial is set if anything was left out.
	partial bool
	// since is the end of the last part that was added, and stores has the agents' folders of all.
	since  time.Time
	stores []string
}

// add appends one agent's part of the conversation.
func (r *recap) add(store *agent.Transcripts, part wire.Part) {
	since := r.since
	r.since = part.Until
	if store == nil {
		return
	}
	read, err := store.Read(part.Conversation)
	if err != nil {
		r.keep(transcript.Entry{Kind: transcript.Error, Text: "Earlier turns are left out: " + err.Error()})
		return
	}
	first, last := countBefore(read.Turns, since)+1, countBefore(read.Turns, part.Until)
	if part.Profile == "" && first > 1 && !slices.Contains(r.stores, part.Conversation.ConfigDir) {
		*r, first = recap{}, 1 // The person has opened an older conversation inside the agent.
	}
	r.stores = append(r.stores, part.Conversation.ConfigDir)
	if first > last {
		return
	}
	wanted := transcript.Selection{From: max(first, last+1-mostTurns), To: last, Kinds: []transcript.Kind{
		transcript.Prompt, transcript.Reply, transcript.Tool, transcript.Error, transcript.Interrupted,
	}}
	r.partial = r.partial || wanted.From > first
	for e, err := range store.Entries(part.Conversation, wanted) {
		if err != nil {
			e = transcript.Entry{Kind: transcript.Error, Text: "The rest is left out: " + err.Error()}
		}
		if e.Kind != transcript.Damaged {
			e.Profile = part.Profile
			r.keep(e)
		}
	}
}

func countBefore(turns []agent.Turn, end time.Time) int {
	end = end.Truncate(time.Millisecond) // Transcripts have whole milliseconds.
	if i := slices.IndexFunc(turns, func(t agent.Turn) bool { return !t.At.Before(end) }); i >= 0 {
		return i
	}
	return len(turns)
}

// keep appends an entry, and drops the oldest ones to make room.
func (r *recap) keep(e transcript.Entry) {
	r.partial = r.partial || len(e.Text) > longestEntry
	e.Text = quote.Shorten(e.Text, longestEntry, "\n\n[…]\n\n")
	if call := e.Call; call != nil {
		e.Text, e.Call = subjectOf(call.Input), &transcript.Call{Name: call.Name, Failed: call.Failed}
		if call.Failed {
			e.Call.Result = agent.FailureLine(quote.Shorten(call.Result, longestEntry, ""))
		}
	}
	r.entries = append(r.entries, e)
	r.count(e, +1)
	for r.bytes > mostBytes || r.turns > mostTurns || r.partial && r.turns == mostTurns && r.entries[0].TurnID == "" {
		r.count(r.entries[0], -1)
		r.entries, r.partial = r.entries[1:], true
	}
}

func (r *recap) count(e transcript.Entry, sign int) {
	r.bytes += sign * max(len(e.Text), lineBytes)
	if e.TurnID != "" {
		r.turns += sign
	}
}

// subjectOf returns the start of what a call acts on, by the names that most agents give it.
func subjectOf(input string) string {
	const longest = 300
	var in struct {
		Command, Cmd, Pattern, FilePath, Path, URL, Query, Description string
		SnakeFilePath                                                  string `json:"file_path"`
	}
	_ = json.Unmarshal([]byte(input), &in) // Any other input is shown as it is.
	subject := cmp.Or(in.Command, in.Cmd, in.Pattern, in.SnakeFilePath, in.FilePath, in.Path, in.URL, in.Query,
		in.Description, input)
	return quote.Shorten(subject, longest, "…")
}

func (r *recap) draw(view *chat.View, more string) {
	if r.partial {
		view.Divider(more)
	}
	for i, e := range r.entries {
		switch e.Kind {
		case transcript.Prompt:
			view.Prompt(e.Text)
		case transcript.Reply:
			view.Text(e.Text)
			view.Busy(false) // This ends the message, whose open fence must not reach into the next.
		case transcript.Tool:
			view.Tool(e.Call.Name, e.Text)
			view.Note(e.Call.Result)
		case transcript.Interrupted:
			view.Note("Interrupted")
		default:
			view.Note(e.Text)
		}
		if e.Profile != "" && (i+1 == len(r.entries) || r.entries[i+1].Profile != e.Profile) {
			view.Divider("handed off from " + e.Profile)
		}
	}
}
