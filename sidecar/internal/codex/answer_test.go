package codex

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
)

// A stillTerminal has a screen that never changes, and keeps what is typed.
type stillTerminal struct {
	screen *screen.Screen
	typed  string
}

func (*stillTerminal) LastKey() time.Time                              { return time.Time{} }
func (*stillTerminal) PressCtrlC(context.Context, time.Duration) error { return errors.ErrUnsupported }
func (s *stillTerminal) Read(look func(*screen.Screen))                { look(s.screen) }

func (s *stillTerminal) Type(_ context.Context, p []byte) error {
	s.typed += string(p)
	return nil
}

func (s *stillTerminal) Await(_ context.Context, holds func(*screen.Screen) bool) error {
	if holds(s.screen) {
		return nil
	}
	return context.DeadlineExceeded
}

func showing(text string) (*tui, *stillTerminal) {
	terminal := &stillTerminal{screen: draw(text)}
	driver := &tui{TerminalLaunch: agent.TerminalLaunch{Terminal: terminal}, state: wire.Working}
	driver.Typist = typist.New(driver.TerminalLaunch, driver.inputBox())
	return driver, terminal
}

func TestAnUnknownScreenGetsNoKeys(t *testing.T) {
	const unknownList = "  <b>Something new\n\n› 1. Go on\n  2. Stop\n\n  enter or esc to confirm\n"
	actions := map[string]func(*tui) error{
		"deny": func(driver *tui) error {
			return driver.Answer(t.Context(), driver.Question(), question.Reply{Deny: true})
		},
		"interrupt": func(driver *tui) error { return driver.Interrupt(t.Context()) },
	}
	keys := map[string]string{otherScreen: "", unknownList: "", menuScreen: "\x1b", askScreen: "\x1b"}
	for name, act := range actions {
		for text, want := range keys {
			driver, terminal := showing(text)
			if err := act(driver); terminal.typed != want || errors.Is(err, errUnknownScreen) != (want == "") {
				t.Errorf("%s at\n%stypes %q, and gives %v", name, text, terminal.typed, err)
			}
		}
	}
	for text, erases := range map[string]bool{otherScreen: false, askScreen: false, boxScreen: true} {
		driver, terminal := showing(text)
		driver.Erase(t.Context(), agent.FailedPrompt{Text: "left"})
		if erases != (terminal.typed != "") {
			t.Errorf("an erasure at\n%stypes %q", text, terminal.typed)
		}
	}
}

func TestAnInterruptDoesNotAcceptANewModel(t *testing.T) {
	driver, terminal := showing("  Old is going away.\n\n› 1. Try new model\n  2. Use existing model\n")
	if err := driver.Interrupt(t.Context()); !errors.Is(err, errUnknownScreen) || terminal.typed != "" {
		t.Errorf("it types %q, and gives %v", terminal.typed, err)
	}
}
