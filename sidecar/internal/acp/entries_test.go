package acp

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/turnlist"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/transcript"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// listed returns a conversation whose list has those prompts.
func listed(t *testing.T, prompts ...string) launchspec.Conversation {
	var list turnlist.List
	for _, prompt := range prompts {
		list.Turns = append(list.Turns, turnlist.Entry{ID: "listed", Prompt: prompt})
	}
	c := launchspec.Conversation{ID: "c", Saved: true, ConfigDir: "/own", Transcript: lists.Path(t.TempDir(), "c")}
	check(t, list.Write(c.Transcript))
	return c
}

// wantEntries compares each entry's turn, the end of its text, and its turn's id.
func wantEntries(t *testing.T, entries transcript.Entries, want ...string) {
	t.Helper()
	var got []string
	for e, err := range entries {
		check(t, err)
		text := e.Text[strings.LastIndex(e.Text, ",")+1:]
		got = append(got, strings.Join(strings.Fields(fmt.Sprintln(e.Turn, text, e.TurnID)), " "))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}

func TestTheListStandsInForWhatALogLacks(t *testing.T) {
	c := listed(t, "old", "whole", "torn", "last")
	log := turnlist.LogOf(c.Transcript)
	check(t, log.Append(transcript.Entry{Kind: transcript.Prompt, Turn: 2, Text: "whole prompt", TurnID: "logged"}))
	content, err := os.ReadFile(string(log))
	check(t, err)
	check(t, os.WriteFile(string(log), append(content, `{"version":1,"kind":"prompt","turn":3,"te`...), 0o600))
	check(t, log.Append(transcript.Entry{Kind: transcript.Reply, Turn: 3, Text: "reply"}))
	check(t, log.Append(transcript.Entry{Kind: transcript.Tool, Turn: 3}))
	check(t, log.Append(transcript.Entry{Kind: transcript.Reply, Turn: 5, Text: "begun since the list was read"}))
	wantEntries(t, peer{}.entries(c, transcript.Selection{}),
		"1 old listed", "2 whole prompt logged", "0 line 2: it is not a JSON object", "3 torn listed", "3 reply",
		"0 line 4: it is incomplete", "4 last listed")

	copied := listed(t, "old", "whole", "new")
	check(t, log.CopyTo(turnlist.LogOf(copied.Transcript), 2))
	wantEntries(t, peer{}.entries(copied, transcript.Selection{From: 2}), "2 whole prompt logged", "3 new listed")
}

func TestATwinsTurnsGetTheNumbersOfTheList(t *testing.T) {
	entries := func(_ launchspec.Conversation, wanted transcript.Selection) transcript.Entries {
		return func(yield func(transcript.Entry, error) bool) {
			for i, prompt := range []string{"a", "made outside", "b", "expanded", "c"} {
				for _, e := range []transcript.Entry{
					{Kind: transcript.Prompt, Turn: i + 1, Text: prompt, TurnID: "own"},
					{Kind: transcript.Reply, Turn: i + 1, Text: "to " + prompt},
				} {
					if wanted.Wants(e.Kind, e.Turn) && !yield(e, nil) {
						return
					}
				}
			}
		}
	}
	p := peer{twin: &agent.Agent{Transcripts: &agent.Transcripts{Entries: entries}}}
	c := listed(t, "a", "b", "/command", "c", "never stored")
	wantEntries(t, p.entries(c, transcript.Selection{}),
		"1 a own", "1 to a", "1 made outside", "1 to made outside", "2 b own", "2 to b",
		"3 expanded own", "3 to expanded", "4 c own", "4 to c", "5 never stored listed")
	wantEntries(t, p.entries(c, transcript.Selection{From: 2, To: 2}), "2 b own", "2 to b")
	wantEntries(t, p.entries(c, transcript.Selection{From: 5}), "5 never stored listed")
	wantEntries(t, p.entries(c, transcript.Selection{From: 4, Kinds: []transcript.Kind{transcript.Reply}}), "4 to c")
}

func TestATurnsTokensAreMarkedAsASum(t *testing.T) {
	s := scribe{log: turnlist.LogOf(listed(t, "one").Transcript), number: 1}
	s.end(wire.Turn{}, &sdk.Usage{InputTokens: 1e6})
	var summed bool
	for e, err := range s.log.Entries(transcript.Selection{}) {
		check(t, err)
		summed = e.Request.Summed
	}
	if !summed {
		t.Error("they would be priced as one long request")
	}
}

func TestEachTokenOfAUsageCountsOnce(t *testing.T) {
	want := transcript.Tokens{Input: 10, Output: 7, CacheRead: 100}
	for _, u := range []sdk.Usage{
		{InputTokens: 10, OutputTokens: 7}, {InputTokens: 110, OutputTokens: 7},
		{InputTokens: 10, OutputTokens: 4}, {InputTokens: 110, OutputTokens: 4},
	} {
		u.CachedReadTokens, u.ThoughtTokens, u.TotalTokens = new(int64(100)), new(int64(3)), 117
		if got := tokensOf(u); got != want {
			t.Errorf("%d in and %d out give %+v", u.InputTokens, u.OutputTokens, got)
		}
	}
}
