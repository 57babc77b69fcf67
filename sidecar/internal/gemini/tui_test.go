package gemini

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/wire"
)

// An endWatcher is a pane that passes on the end of a turn, and a terminal that knows its last key.
type endWatcher struct {
	agent.Pane
	agent.Terminal
	ended   chan wire.Turn
	lastKey time.Time
}

func (w endWatcher) EndTurn(turn wire.Turn)                          { w.ended <- turn }
func (w endWatcher) LastKey() time.Time                              { return w.lastKey }
func (endWatcher) SetState(wire.State)                               {}
func (endWatcher) UpdateConversation(func(*launchspec.Conversation)) {}

func TestATurnWhoseEndTheTranscriptLacks(t *testing.T) {
	for name, c := range map[string]struct {
		key    time.Duration
		answer string
		want   wire.Outcome
		after  time.Duration
	}{
		"after a key":       {time.Millisecond, "half", wire.Interrupted, idleLag},
		"with its end hook": {0, "whole", wire.Done, idleLag},
		"with neither":      {0, "", wire.Interrupted, stallLag},
	} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			w := endWatcher{ended: make(chan wire.Turn, 1), lastKey: began.Add(c.key)}
			driver := &tui{
				Typist: &typist.Typist{}, pane: w, terminal: w, life: t.Context(), view: view{box: true}, since: began,
				turn:   &turn{id: "1", shown: true, began: began, hookAnswer: c.answer},
				unread: jsonl.Since(t.TempDir()+"/gone", 0),
			}
			driver.mu.Lock()
			driver.review()
			driver.mu.Unlock()
			if got := <-w.ended; got.Outcome != c.want || time.Since(began) != c.after {
				t.Errorf("%s: it was %s after %v", name, got.Outcome, time.Since(began))
			}
		})
	}
}

func TestATurnDoesNotEndOnAScreenThatBerthDoesNotKnow(t *testing.T) {
	replied := wire.Turn{Outcome: wire.Done, Answer: "I will run a tool"}
	for name, c := range map[string]struct {
		view view
		turn turn
		ends bool
	}{
		"with no sign":               {view{}, turn{id: "1"}, false},
		"with a box, and no spinner": {view{box: true}, turn{id: "1"}, false},
		"after some words":           {view{}, turn{id: "1", outcome: replied}, false},
		"after the end hook":         {view{}, turn{id: "1", outcome: replied, hookAnswer: "done"}, true},
		"with a title that is known": {view{resting: true}, turn{id: "1"}, true},
		"that a hook has refused":    {view{box: true}, turn{}, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := endWatcher{ended: make(chan wire.Turn, 1)}
			c.turn.began = time.Now()
			driver := &tui{
				Typist: &typist.Typist{}, pane: w, terminal: w, life: t.Context(), view: c.view, since: time.Now(),
				turn: &c.turn, unread: jsonl.Since(t.TempDir()+"/gone", 0),
			}
			driver.mu.Lock()
			driver.review()
			driver.mu.Unlock()
			time.Sleep(2 * expectTimeout)
			if ended := len(w.ended) > 0; ended != c.ends {
				t.Errorf("%s: the turn has ended: %v", name, ended)
			}
		})
	}
}

func TestATurnThatGemini061NudgesOnIsNotOver(t *testing.T) {
	const stopped = `{"id":"2","type":"user","content":[{"functionResponse":{}}]}
{"id":"3","type":"info","content":"Request cancelled."}
`
	const answered = `{"id":"4","type":"user","content":[{"text":"` + nudge + `]"}]}
{"id":"5","type":"gemini","content":"more"}
`
	for name, c := range map[string]struct {
		first, then string
		want        wire.Outcome
		after       time.Duration
	}{
		"with a nudge":       {stopped, answered, wire.Done, idleLag / 2},
		"without one":        {stopped, "", wire.Interrupted, idleLag},
		"in a later version": {stopped + `{"$rewindTo":"1"}` + "\n", "", wire.Interrupted, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			path, began := t.TempDir()+"/session.jsonl", time.Now()
			save(t, path, c.first, 0)
			w := endWatcher{ended: make(chan wire.Turn, 1)}
			driver := &tui{
				Typist: &typist.Typist{}, pane: w, terminal: w, life: t.Context(), view: view{box: true}, since: began,
				turn: &turn{id: "1", shown: true, began: began}, unread: jsonl.Since(path, 0),
			}
			review := func() {
				driver.mu.Lock()
				defer driver.mu.Unlock()
				driver.review()
			}
			review()
			if c.then != "" {
				time.Sleep(idleLag / 2)
				driver.takeNudge()
				save(t, path, c.first+c.then, 0)
				review()
			}
			if got := <-w.ended; got.Outcome != c.want || time.Since(began) != c.after {
				t.Errorf("%s: it was %s after %v", name, got.Outcome, time.Since(began))
			}
		})
	}
}
