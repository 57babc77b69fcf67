package reporting

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/turnlist"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/toolcall"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/transcript"
)

// A stage is the pane and the terminal of a follower. It logs what they are told.
type stage struct {
	agent.Pane
	agent.Terminal
	*Follower
	screen *screen.Screen

	mu           sync.Mutex
	log          []string
	state        wire.State
	conversation launchspec.Conversation
}

func newStage(t *testing.T, options Options) *stage {
	s := &stage{screen: screen.New(80, 24, 0)}
	run := agent.TerminalLaunch{Life: t.Context(), Pane: s, Late: s, Terminal: s, TurnLists: t.TempDir()}
	s.Follower = New(run, options)
	return s
}

func (s *stage) add(entry string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = append(s.log, entry)
}

// take returns the log since the last call, once the follower has nothing more to do.
func (s *stage) take() string {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() { s.log = nil }()
	return strings.Join(s.log, ", ")
}

func (s *stage) SetState(state wire.State) {
	if state != s.state {
		s.state = state
		s.add(string(state))
	}
}

func (s *stage) Block(b agent.Blocked) {
	s.state = wire.Blocked
	s.add("blocked " + b.Text)
}

func (s *stage) SetLateTurnID(_ string, late toolcall.Late) {
	s.add("late turn " + []string{"without baseline", "on old baseline", "on fresh baseline"}[late.Baseline])
}

func (s *stage) Type(_ context.Context, p []byte) error {
	s.add(fmt.Sprintf("type %q", p))
	return nil
}

func (s *stage) EndTurn(end wire.Turn) {
	s.add(strings.TrimSpace("end " + string(end.Outcome) + " " + end.Answer))
}
func (s *stage) UpdateConversation(change func(*launchspec.Conversation)) { change(&s.conversation) }
func (s *stage) SetTurnID(string, bool)                                   { s.add("turn") }
func (s *stage) TakeBaseline()                                            { s.add("baseline") }
func (s *stage) Read(look func(*screen.Screen))                           { look(s.screen) }
func (*stage) BeginTurn(context.Context, string) error                    { return nil }
func (*stage) Submitting(bool) error                                      { return nil }
func (*stage) BeforeTool(toolcall.Call)                                   {}
func (*stage) AfterHooks(string, time.Time)                               {}

// say sends reports such as "blocked:id=a Go on?", one at a time.
func (s *stage) say(reports ...string) {
	for _, report := range reports {
		pairs, message, _ := strings.Cut(report, " ")
		s.StatusReport("state=" + pairs + ":msg=" + base64.StdEncoding.EncodeToString([]byte(message)))
		synctest.Wait()
	}
}

func (s *stage) prompts(t *testing.T) (all []string) {
	read, err := Transcripts().Read(s.conversation)
	if err != nil {
		t.Fatal(err)
	}
	for _, turn := range read.Turns {
		all = append(all, turn.Prompt)
	}
	return all
}

func TestReportsBecomeStatesAndTurns(t *testing.T) {
	const begin = "late turn without baseline, working, "
	for reports, want := range map[string]string{
		"idle|working|working Half|done Built": "baseline, idle, late turn on old baseline, working, " +
			"end done Built, idle",
		"working|error Oh no|error Oh no": begin + "end failed Oh no, idle",
		"working|idle":                    begin + "end done, idle",
		"working|clear":                   begin + "end done, idle, running",
		"done Synced":                     "working, end done Synced, idle",
		"blocked:kind=auth|clear":         "blocked it waits for a login, running",
		"sleeping|working:id=a//b|clear":  "",
		"working|blocked:id=a/b Go\u202e on?|done:id=c|clear:id=a|done": begin +
			"blocked Go on?, working, end done, idle",
		"working:id=a|working:id=b|done:id=a|error:id=b Lost": begin + "end failed Lost, idle",
		"idle|working:id=a|blocked:id=a Sure?|clear:id=a":     "baseline, idle, blocked Sure?, idle",
	} {
		synctest.Test(t, func(t *testing.T) {
			s := newStage(t, Options{Plain: true})
			s.say(strings.Split(reports, "|")...)
			if got := s.take(); got != want {
				t.Errorf("%q\n got %s\nwant %s", reports, got, want)
			}
		})
	}
}

func TestAFloodOfReportsMakesFewTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, Options{Plain: true})
		for i := range 5000 {
			s.say("working", fmt.Sprint("working:id=", i), "done")
		}
		s.say("error Last")
		time.Sleep(interval)
		if log := s.take(); !strings.HasSuffix(log, "end failed Last, idle") {
			t.Errorf("the last report was lost: %s", log)
		}
		if turns, records := len(s.prompts(t)), len(s.records); turns > burst || records > mostRecords {
			t.Errorf("there are %d turns and %d records", turns, records)
		}
	})
}

func TestAPromptIsTypedAfterABaselineAndNamesItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, Options{CommandPrefixes: []string{"!"}})
		d := s.Driver()
		s.say("idle")
		s.take()
		if _, err := d.PreparePrompt("one\ntwo"); err == nil {
			t.Error("two lines were accepted for a program that takes no pastes")
		}
		if prompt, _ := d.PreparePrompt(" !ls"); len(prompt.Changes) != 1 {
			t.Errorf("a command stays one: %+v", prompt)
		}
		s.screen.Feed([]byte("\x1b[?2004h"))
		result := make(chan error)
		go func() { result <- d.Submit(t.Context(), "one\ntwo") }()
		typed := s.take()
		s.say("done Three") // It has not said that it works.
		want := `type "\x1b[200~one\ntwo\x1b[201~", baseline, type "\r"; ` +
			"late turn on fresh baseline, working, end done Three, idle"
		if got, err := typed+"; "+s.take(), <-result; got != want || err != nil {
			t.Errorf("got %s, %v\nwant %s", got, err, want)
		}
		if got := s.prompts(t); !slices.Equal(got, []string{"one\ntwo"}) {
			t.Errorf("the turns are %q", got)
		}
	})
}

func TestThePersonsKeysAreADraftUntilEnter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, Options{})
		d := s.Driver()
		s.say("idle")
		s.take()
		d.BeforeInput([]byte("é\x1b[D\x1bOCb\x7f"))
		if err := d.Submit(t.Context(), "go"); !errors.Is(err, typist.ErrDraft) {
			t.Errorf("a prompt beside a draft: %v", err)
		}
		d.BeforeInput([]byte("\x7f"))
		if !d.BoxIsEmpty() {
			t.Error("the erased draft still counts")
		}
		d.BeforeInput([]byte("go\r"))
		s.say("working")
		d.BeforeInput([]byte("\x1b"))
		s.say("idle")
		want := "baseline, late turn on fresh baseline, working, end interrupted, idle"
		if got := s.take(); got != want {
			t.Errorf("got %s\nwant %s", got, want)
		}
	})
}

func TestAHookThatComesAfterTheReportNamesTheSameTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t, Options{PromptHook: true})
		for _, prompt := range []string{"first", "second"} {
			if prompt == "second" {
				s.say("working Thinking")
			}
			if err := s.Prompted(t.Context(), prompt); err != nil {
				t.Fatal(err)
			}
			s.SetAnswer("An \x1b[31manswer")
			s.say("idle")
			if log := s.take(); !strings.HasSuffix(log, "working, end done An [31manswer, idle") {
				t.Error(log)
			}
		}
		if got := s.prompts(t); !slices.Equal(got, []string{"first", "second"}) {
			t.Errorf("the turns are %q", got)
		}
	})
}

func TestParseKeepsToTheProtocol(t *testing.T) {
	encoded := func(text string) string { return base64.RawStdEncoding.EncodeToString([]byte(text)) }
	for payload, want := range map[string]agent.Report{
		"state=done: state = idle :junk:new=1:kind=a b":        {State: Idle},
		"state=blocked:id=a/b:title=RVU=:msg=" + encoded("Go"): {State: Blocked, ID: "a/b", Message: "EU: Go"},
		"state=done:msg=" + encoded("a\x1b[2J"):                {},
		"state=done:msg=" + encoded("a\u009b"):                 {},
		"state=done:msg=" + encoded("\xff"):                    {},
		"state=done:msg=" + encoded(strings.Repeat("x", 2049)): {},
		"state=done:msg=A":                                     {},
		"state=done:id=":                                       {},
		"state=done:id=a b":                                    {},
		"state=done:id=1/2/3/4/5/6/7/8/9":                      {},
		"state=done:x=" + strings.Repeat("x", 4096):            {},
		"state=Done": {},
	} {
		if got, ok := Parse(payload); ok != (want.State != "") || ok && got != want {
			t.Errorf("%.60q: %+v, %v", payload, got, ok)
		}
	}
}

func TestTheTurnsOfAPlainProgramAreBounded(t *testing.T) {
	s := newStage(t, Options{Plain: true, List: PlainList(t.TempDir(), "p1")})
	full := turnlist.List{Turns: make([]turnlist.Entry, mostPlainTurns-1)}
	if err := full.Write(s.options.List); err != nil {
		t.Fatal(err)
	}
	for _, message := range []string{"kept", "new"} {
		s.Report(agent.Report{State: Working, Message: message})
		s.Report(agent.Report{State: Idle})
	}
	prompts := s.prompts(t)
	var logged []string
	for entry := range Transcripts().Entries(s.conversation, transcript.Selection{}) {
		logged = append(logged, entry.Text+"="+prompts[entry.Turn-1])
	}
	if len(prompts) != mostPlainTurns/2+1 || !slices.Equal(logged, []string{"kept=kept", "new=new"}) {
		t.Errorf("there are %d turns, and the log has %q", len(prompts), logged)
	}
}
