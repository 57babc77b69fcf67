package described

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/toolcall"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
)

const onScreen = `
[state]
from = ["screen", "reports"]
idle = '^>\n\z'
working = '^thinking'
[[dialog]]
screen = '^Run (?P<command>.+)\?\n\z'
allow = "Down Enter"
deny = "n"
`

// A booth is the pane and the terminal of a driver without hooks. It logs what they are told.
type booth struct {
	agent.Pane
	agent.Terminal
	driver *agent.Driver

	mu     sync.Mutex
	screen *screen.Screen
	drawn  chan struct{}
	state  wire.State
	log    []string
}

func newBooth(t *testing.T, left string) *booth {
	b := &booth{screen: screen.New(80, 24, 0), drawn: make(chan struct{}), state: wire.Starting}
	b.draw(left)
	b.driver = driveReports(describe(t, onScreen), agent.TerminalLaunch{
		Life: t.Context(), Launch: &launchspec.Launch{}, Pane: b, Late: b, Terminal: b, TurnLists: t.TempDir(),
	})
	return b
}

func (b *booth) draw(text string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.screen.Feed([]byte("\x1b[H\x1b[2J" + strings.ReplaceAll(text, "\n", "\r\n")))
	close(b.drawn)
	b.drawn = make(chan struct{})
}

// show draws each text for a moment and the last for long, and returns what has been logged.
func (b *booth) show(texts ...string) string {
	for _, text := range texts {
		b.draw(text)
		synctest.Wait()
	}
	<-time.After(time.Minute)
	b.mu.Lock()
	defer b.mu.Unlock()
	defer func() { b.log = nil }()
	return strings.Join(b.log, ", ")
}

func (b *booth) add(entry string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.log = append(b.log, entry)
}

func (b *booth) Await(ctx context.Context, holds func(*screen.Screen) bool) error {
	for {
		b.mu.Lock()
		held, drawn := holds(b.screen), b.drawn
		b.mu.Unlock()
		if held {
			return nil
		}
		select {
		case <-drawn:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (b *booth) Read(look func(*screen.Screen)) {
	b.mu.Lock()
	defer b.mu.Unlock()
	look(b.screen)
}

func (b *booth) Type(_ context.Context, keys []byte) error {
	b.add(fmt.Sprintf("%q", keys))
	return nil
}

func (b *booth) SetState(state wire.State) {
	if state != b.state {
		b.state = state
		b.add(string(state))
	}
}

func (b *booth) Block(blocked agent.Blocked) {
	b.state = wire.Blocked
	b.add("blocked: " + blocked.Text)
}

func (b *booth) EndTurn(end wire.Turn)                           { b.add(string(end.Outcome)) }
func (*booth) UpdateConversation(func(*launchspec.Conversation)) {}
func (*booth) HistoryLoaded()                                    {}
func (*booth) BeginTurn(context.Context, string) error           { return nil }
func (*booth) SetLateTurnID(string, toolcall.Late)               {}
func (*booth) TakeBaseline()                                     {}
func (*booth) BeforeTool(toolcall.Call)                          {}
func (*booth) AfterHooks(string, time.Time)                      {}

func TestAnUnknownScreenIsNeverIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBooth(t, "the last launch's\n>")
		for _, step := range []struct{ screens, want string }{
			{"the last launch's\n>", ""},
			{"welcome", ""},
			{">", "idle"},
			{"half a frame|>", ""},
			{"a menu", "starting"},
			{">", "idle"},
			{"thinking\n>", "working"},
			{">|thinking", ""},
			{"its output", ""},
			{"Run make?", "blocked: make"},
			{"more output", "working"},
			{">|thinking|>", "done, idle"},
		} {
			if got := b.show(strings.Split(step.screens, "|")...); got != step.want {
				t.Errorf("%q gives %q, and not %q", step.screens, got, step.want)
			}
		}
		b.driver.StatusReport("state=working")
		if got := b.show("a menu", ">"); got != "working" {
			t.Errorf("after a report, the screen gives %q", got)
		}
	})
}

func TestNoKeyIsPressedAtAScreenThatIsNotTheQuestions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, allow := newBooth(t, ""), question.Reply{Picks: []int{0}}
		b.show("Run make?")
		asked := b.driver.Question()
		answer := func(reply question.Reply) error { return b.driver.Answer(t.Context(), asked, reply) }
		err := errors.Join(answer(allow), answer(question.Reply{Deny: true}))
		if err != nil || asked.Command != "make" {
			t.Fatalf("%+v is answered with %v", asked, err)
		}
		if keys := b.show(); keys != `"\x1b[B", "\r", "n"` {
			t.Errorf("the keys are %s", keys)
		}

		time.AfterFunc(keyPause/2, func() { b.draw("Run rm?") })
		if err := answer(allow); !errors.Is(err, question.ErrChanged) || strings.Contains(b.show(), `"\r"`) {
			t.Errorf("a question that changes between two keys gives %v", err)
		}
		b.driver.StatusReport("state=blocked")
		b.show("Sign in:")
		asked = b.driver.Question()
		if err := answer(question.Reply{Deny: true}); !errors.Is(err, errUnknownDialog) || b.show() != "" {
			t.Errorf("an unknown dialog gives %v", err)
		}
	})
}
