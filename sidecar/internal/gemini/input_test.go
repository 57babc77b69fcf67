package gemini

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
)

// A scriptedBox is a terminal that draws the next frame at each key.
type scriptedBox struct {
	screen       *screen.Screen
	frames, keys []string
}

func (b *scriptedBox) Type(_ context.Context, key []byte) error {
	b.keys = append(b.keys, string(key))
	b.screen.Feed([]byte(b.frames[min(len(b.keys), len(b.frames))-1]))
	return nil
}

func (*scriptedBox) LastKey() time.Time               { return time.Time{} }
func (b *scriptedBox) Read(look func(*screen.Screen)) { look(b.screen) }

func (b *scriptedBox) Await(_ context.Context, holds func(*screen.Screen) bool) error {
	if holds(b.screen) {
		return nil
	}
	return context.DeadlineExceeded
}

func TestEnterIsPressedAgainOnlyIfItDidNotSubmit(t *testing.T) {
	const enter, home, end = "\r", "\x1b[H", "\x1b[F"
	const emptied = "\x1b[H\x1b[J >   Type your message\x1b[4G"
	for name, c := range map[string]struct{ frames, keys []string }{
		"taken":     {[]string{emptied}, []string{enter}},
		"slow":      {[]string{"", emptied}, []string{enter, home}},
		"a newline": {[]string{"\r\n   ", emptied}, []string{enter, enter}},
		"dropped":   {[]string{"", "\x1b[4G", "\x1b[8G", emptied}, []string{enter, home, end, enter}},
	} {
		box := &scriptedBox{screen: screen.New(40, 5, 0), frames: c.frames}
		box.screen.Feed([]byte(" > text"))
		must(t, (&tui{terminal: box, keys: store(t.TempDir()).readBindings()}).enter(t.Context(), nil))
		if !slices.Equal(box.keys, c.keys) {
			t.Errorf("%s: the keys are %q, want %q", name, box.keys, c.keys)
		}
	}
}

func (*scriptedBox) PressCtrlC(context.Context, time.Duration) error { return nil }

func TestNoKeyIsPressedAtAScreenThatBerthDoesNotKnow(t *testing.T) {
	box := &scriptedBox{screen: screen.New(40, 5, 0), frames: []string{""}}
	box.screen.Feed([]byte("Delete all sessions? [y/N] "))
	ctx, stop := context.WithTimeout(t.Context(), time.Second)
	defer stop()
	driver := &tui{terminal: box, keys: store(t.TempDir()).readBindings()}
	driver.Erase(ctx, agent.FailedPrompt{Text: "text"})
	for i, err := range []error{driver.Interrupt(ctx), driver.awaitEcho(ctx), driver.enter(ctx, nil)} {
		if err == nil {
			t.Errorf("call %d did not refuse", i)
		}
	}
	if len(box.keys) > 0 {
		t.Errorf("%d keys were pressed, the first of them %q", len(box.keys), box.keys[0])
	}
}
