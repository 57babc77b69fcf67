package acp

import (
	"cmp"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/sidecar/internal/agent/turnlist"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/transcript"
)

// longestReply is the size past which more of a message makes a new entry.
const longestReply = 1 << 20

// A scribe writes whole turns to a log. The caller must hold the driver's lock. Outside a turn it writes nothing.
type scribe struct {
	// log is "" for an agent that has a twin, whose own transcript berth reads.
	log turnlist.Log
	dir string
	// warn is told of the first write that fails.
	warn func(string)
	meter

	// number is that of the turn, or 0 between two turns.
	number int
	turn   turnlist.Entry
	// reply is a message that may go on, and open has the calls that have not ended.
	reply strings.Builder
	open  []*call
}

func (s *scribe) write(e transcript.Entry) {
	e.Turn, e.At = s.number, cmp.Or(e.At, time.Now())
	if err := s.log.Append(e); err != nil && s.warn != nil {
		s.warn(err.Error())
		s.warn = nil
	}
}

func (s *scribe) begin(number int, turn turnlist.Entry, prompt string) {
	if s.log == "" {
		return
	}
	s.close()
	s.number, s.turn = number, turn
	s.write(transcript.Entry{Kind: transcript.Prompt, At: turn.At.Time, Text: prompt, TurnID: turn.ID, Dir: s.dir})
}

// say takes a piece of a message. begins is set for the first.
func (s *scribe) say(begins bool, text string) {
	if begins || s.reply.Len() > longestReply {
		s.endReply()
	}
	if s.number > 0 {
		s.reply.WriteString(text)
	}
}

func (s *scribe) endReply() {
	if text := s.reply.String(); strings.TrimSpace(text) != "" {
		s.write(transcript.Entry{Kind: transcript.Reply, Text: text})
	}
	s.reply.Reset()
}

// called is told of each change to a call. isNew is set for the first.
func (s *scribe) called(c *call, isNew bool) {
	if isNew && s.number > 0 {
		s.endReply()
		s.open = append(s.open, c)
	}
	if i := slices.Index(s.open, c); i >= 0 && c.hasEnded() {
		s.open = slices.Delete(s.open, i, i+1)
		s.writeCall(c)
	}
}

func (s *scribe) writeCall(c *call) {
	s.write(transcript.Entry{Kind: transcript.Tool, Call: &transcript.Call{
		Name: cmp.Or(c.name, c.label()), Input: string(c.input), Result: c.result(),
		Failed: c.status == sdk.ToolCallStatusFailed, Unanswered: !c.hasEnded(),
	}})
}

// flush writes what was held back.
func (s *scribe) flush() {
	for _, c := range s.open {
		s.writeCall(c)
	}
	s.open = nil
	s.endReply()
}

// close ends a turn of which no outcome is known, such as one that was replayed.
func (s *scribe) close() {
	s.flush()
	s.number = 0
}

func (s *scribe) end(outcome wire.Turn, usage *sdk.Usage) {
	if s.number == 0 {
		return
	}
	defer s.close()
	s.flush()
	switch outcome.Outcome {
	case wire.Interrupted:
		s.write(transcript.Entry{Kind: transcript.Interrupted})
	case wire.Failed, wire.Unfinished:
		s.write(transcript.Entry{Kind: transcript.Error, Text: outcome.Answer})
	}
	if request := s.bill(usage); request != nil {
		request.ID = s.turn.ID
		s.write(transcript.Entry{Kind: transcript.Billed, Dir: s.dir, Request: request})
	}
}
