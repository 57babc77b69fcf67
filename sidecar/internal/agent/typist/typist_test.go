package typist

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/draft"
	"github.com/berth/berth/sidecar/internal/screen"
)

// A fakeAgent is a terminal with a box of one line, and the pane around it.
type fakeAgent struct {
	agent.Pane
	agent.Terminal
	state draft.State
	typed []string
	// onEnter is what the agent does at that key, and refusal is the pane's answer to Submitting.
	onEnter func()
	refusal error
	typist  *Typist
	exit    context.CancelFunc
}

func (f *fakeAgent) Submitting(bool) error          { return f.refusal }
func (f *fakeAgent) Read(look func(*screen.Screen)) { look(screen.New(40, 10, 0)) }

func (f *fakeAgent) Type(_ context.Context, input []byte) error {
	f.typed = append(f.typed, string(input))
	if string(input) == "\r" {
		f.onEnter()
	} else {
		f.state = draft.Filled
	}
	return nil
}

func (f *fakeAgent) Await(ctx context.Context, holds func(*screen.Screen) bool) error {
	if holds(nil) {
		return nil
	}
	<-ctx.Done()
	return ctx.Err()
}

func TestSubmit(t *testing.T) {
	errOwn := errors.New("the test's own error")
	waitsForHook := func(b *Box) { b.Taken = func(*Delivery) {} }
	const nothing, text, entered = "", "hello", "hello \r"
	for name, c := range map[string]struct {
		arrange     func(f *fakeAgent, b *Box, giveUp func())
		want, typed string
	}{
		"the text leaves the box": {func(*fakeAgent, *Box, func()) {}, "<nil>", entered},
		"a draft": {func(f *fakeAgent, _ *Box, _ func()) { f.state = draft.Filled }, "holds a draft",
			nothing},
		"a menu": {func(f *fakeAgent, _ *Box, _ func()) { f.state = draft.Hidden }, "shows a menu",
			nothing},
		"a small pane": {func(_ *fakeAgent, b *Box, _ func()) { b.MinRows = 11 }, "make it larger",
			nothing},
		"no key": {func(_ *fakeAgent, b *Box, _ func()) {
			b.SubmitKey = func() string { return "" }
		}, "bind one", nothing},
		"a dialog opens meanwhile": {func(_ *fakeAgent, b *Box, _ func()) {
			b.Blocked = func() bool { return true }
		}, "went away", text},
		"the pane forbids the key": {func(f *fakeAgent, _ *Box, _ func()) {
			f.refusal = errOwn
		}, errOwn.Error(), text},
		"the key does nothing": {func(f *fakeAgent, _ *Box, _ func()) {
			f.onEnter = func() {}
		}, "did not take the text", entered},
		"no hook confirms": {func(_ *fakeAgent, b *Box, _ func()) {
			waitsForHook(b)
		}, "did not say in time", entered},
		"the first end counts": {func(f *fakeAgent, _ *Box, _ func()) {
			f.onEnter = func() {
				f.typist.Pending().End(errOwn)
				f.typist.Pending().End(nil)
			}
		}, errOwn.Error(), entered},
		"the agent exits": {func(f *fakeAgent, b *Box, _ func()) {
			b.Taken = func(*Delivery) { f.exit() }
		}, "exited before", entered},
		"the key is pressed again": {func(f *fakeAgent, b *Box, _ func()) {
			waitsForHook(b)
			b.PressAgain = func(context.Context) error {
				f.typist.Pending().End(nil)
				return nil
			}
		}, "<nil>", entered},
		"the caller gives up": {func(_ *fakeAgent, b *Box, giveUp func()) {
			b.Taken = func(*Delivery) { giveUp() }
		}, "canceled", entered},
		"the hook comes just after the caller gave up": {func(_ *fakeAgent, b *Box, giveUp func()) {
			b.Taken = func(d *Delivery) {
				giveUp()
				time.AfterFunc(graceTime/2, func() { d.End(nil) })
			}
		}, "<nil>", entered},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := &fakeAgent{state: draft.Empty}
			f.onEnter = func() { f.state = draft.Empty }
			life, exit := context.WithCancel(t.Context())
			defer exit()
			ctx, giveUp := context.WithCancel(t.Context())
			defer giveUp()
			box := Box{
				State:       func(*screen.Screen) draft.State { return f.state },
				SubmitKey:   func() string { return "Enter" },
				Paste:       func(text string) ([]byte, error) { return []byte(text), nil },
				ShowTimeout: time.Minute, ConfirmTimeout: time.Minute,
			}
			c.arrange(f, &box, giveUp)
			f.exit, f.typist = exit, New(agent.TerminalLaunch{Life: life, Pane: f, Terminal: f}, box)
			err := f.typist.Submit(ctx, text)
			if typed := strings.Join(f.typed, " "); !strings.Contains(fmt.Sprint(err), c.want) || typed != c.typed {
				t.Errorf("%s: got %v after typing %q; want %q after %q", name, err, typed, c.want, c.typed)
			}
			if f.typist.Pending() != nil {
				t.Errorf("%s: the prompt is still pending", name)
			}
		})
	}
}

func TestCheckNamesWhereTheTextWasChanged(t *testing.T) {
	d := &Delivery{text: "say 日本語 twice"}
	for prompt, want := range map[string]string{
		d.text: "<nil>", "say 日本 twice": `"語 twice"`, "say": `" 日本語 twice"`, d.text + "!": `"its end"`,
	} {
		if err := d.Check(prompt); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q gives %v, want %s", prompt, err, want)
		}
	}
	if err := (*Delivery)(nil).Check("the person's own"); err != nil {
		t.Errorf("a prompt of the person's gives %v", err)
	}
}
