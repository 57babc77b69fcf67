package codex

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/entries/entriestest"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

// A stage is the pane and the terminal of a driver whose Codex the test plays. It runs in a synctest bubble.
type stage struct {
	agent.Pane
	agent.Terminal
	t      *testing.T
	driver *agent.Driver

	mu      sync.Mutex
	screen  *screen.Screen
	changed chan struct{}
	// told has each state and outcome that the pane was told since the last look.
	told []string
}

func newStage(t *testing.T, args ...string) *stage {
	s := &stage{t: t, screen: draw(earlyScreen), changed: make(chan struct{})}
	life, exit := context.WithCancel(t.Context())
	t.Cleanup(func() { exit(); time.Sleep(time.Minute) })
	s.driver, _ = drive(agent.TerminalLaunch{
		Plan: launchspec.Plan{Program: launchspec.Program{Dir: t.TempDir(), Args: args}},
		Life: life, Pane: s, Terminal: s,
		Runtime: launchspec.Runtime{Environ: launchspec.Environ{"CODEX_HOME=" + t.TempDir()}},
		Launch:  &launchspec.Launch{Argv: []string{"codex"}},
	})
	return s
}

func (s *stage) Read(look func(*screen.Screen)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	look(s.screen)
}

func (s *stage) Await(ctx context.Context, holds func(*screen.Screen) bool) error {
	for {
		s.mu.Lock()
		held, changed := holds(s.screen), s.changed
		s.mu.Unlock()
		if held {
			return nil
		}
		if err := wait.For(ctx, changed); err != nil {
			return err
		}
	}
}

func (s *stage) show(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.screen = draw("\x1b]0;" + restTitle + "\a" + text)
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *stage) tell(what string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.told = append(s.told, what)
}

func (s *stage) SetState(state wire.State)                       { s.tell(string(state)) }
func (s *stage) Block(b agent.Blocked)                           { s.tell(b.Text) }
func (s *stage) EndTurn(end wire.Turn)                           { s.tell(fmt.Sprint(end.Outcome, ":", end.Answer)) }
func (*stage) UpdateConversation(func(*launchspec.Conversation)) {}
func (*stage) BeginTurn(context.Context, string) error           { return nil }
func (*stage) Notice() agent.Notice                              { return agent.Notice{} }
func (*stage) LastKey() time.Time                                { return time.Time{} }
func (*stage) ResumedID() string                                 { return "" }
func (*stage) HistoryLoaded()                                    {}
func (*stage) SetFolder(string)                                  {}
func (*stage) SetTurnID(string, bool)                            {}

// want lets a minute of the bubble's time pass, and checks what the pane has been told.
func (s *stage) want(told ...string) {
	s.t.Helper()
	time.Sleep(time.Minute)
	s.mu.Lock()
	defer s.mu.Unlock()
	if got := slices.Compact(s.told); !slices.Equal(got, told) {
		s.t.Fatalf("the pane was told %q, want %q", got, told)
	}
	s.told = nil
}

func TestATurnIsFollowedWithoutReportsUntilOneComes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, path := newStage(t), filepath.Join(t.TempDir(), "rollout.jsonl")
		s.want()
		s.show(boxScreen)
		s.want("idle")

		entriestest.Write(t, path, headLine+eventLine(taskStarts))
		if _, err := s.driver.Hook(t.Context(), fmt.Appendf(nil,
			`{"hook_event_name":"UserPromptSubmit","session_id":%q,"transcript_path":%q,"turn_id":"a"}`,
			original, path)); err != nil {
			t.Fatal(err)
		}
		s.want("working")
		s.show(askScreen)
		s.want("Would you like to run the following command? $ touch made")
		s.show(boxScreen)
		s.want("working")
		entriestest.Write(t, path, headLine+eventLine(taskStarts)+eventLine(taskFails))
		s.want("failed:bad thing", "idle")

		s.driver.StatusReport("state=idle")
		s.show(busyScreen)
		s.want("idle")
	})
}

func TestWithoutHooksOrReportsThePaneSaysWhatToDo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent, reporting := newStage(t, "--disable", "hooks"), newStage(t, "--disable", "hooks")
		synctest.Wait()
		silent.show(boxScreen)
		reporting.show(boxScreen)
		synctest.Wait()
		reporting.driver.StatusReport("state=idle")
		silent.want(noStates)
		reporting.want("idle")
	})
}

func TestServersThatStartAreNoTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newStage(t)
		s.show(boxScreen)
		for _, state := range []string{"idle", "working", "idle", "working"} {
			s.driver.StatusReport("state=" + state)
		}
		s.want("idle")
		s.show(busyScreen) // A resumed conversation goes on with its goal.
		s.want("working")
	})
}
