package claude

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/wait"
)

// Claude deletes a long text quickly only on Ctrl-C, and exits at a second one that it reads
// soon after. So berth presses that key once, and not again until Claude has shown that it read it.

const (
	// eraseTimeout bounds the wait for a busy Claude to get through its input.
	eraseTimeout = time.Minute
	// putBackTimeout is how long Claude has to put a prompt back that a hook has refused.
	putBackTimeout = 5 * time.Second
	mostErases     = 4
	// doublePress is the time within which a second Ctrl-C makes Claude exit.
	doublePress = time.Second
)

// errStash refuses a prompt, with which Claude would mix a stashed draft if it had to put the prompt back.
var errStash = errors.New("it holds a stashed draft; bring that back with Ctrl-S, and submit or clear it")

// Erase is [agent.Driver.Erase]. A busy Claude shows the text late, so the work may go on in the background.
func (t *tui) Erase(ctx context.Context, left agent.FailedPrompt) {
	pressed, erased, emptied := make(chan struct{}, mostErases), make(chan struct{}), t.emptied
	t.mu.Lock()
	t.erased = erased
	t.mu.Unlock()
	go func() {
		defer close(erased)
		ctx, stop := context.WithTimeout(ctx, eraseTimeout)
		defer stop()
		_ = wait.Sleep(ctx, time.Until(emptied.Add(doublePress)))
		timeout := eraseTimeout
		switch {
		case left.Submitted:
			t.awaitHook(ctx)
			timeout = putBackTimeout
		case left.CtrlC:
			pressed <- struct{}{}
			t.awaitCleared(ctx)
			timeout = drawLag
		}
		// A paste that Claude has read, and not yet drawn, can outlast the key.
		for try := 1; try < mostErases && t.showsOnly(ctx, left.Text, timeout); try, timeout = try+1, drawLag {
			if t.terminal.PressCtrlC(ctx, doublePress) != nil {
				return
			}
			pressed <- struct{}{}
			t.awaitCleared(ctx)
		}
	}()
	select {
	case <-pressed:
	case <-erased:
	case <-time.After(typist.BoxTimeout): // The person's keys must not be held back any longer.
	}
}

// awaitHook returns once a hook has seen the last prompt, or Claude has dropped it because the person pressed a key.
func (t *tui) awaitHook(ctx context.Context) {
	for ctx.Err() == nil {
		t.mu.Lock()
		over := (t.hookedAt.After(t.submittedAt) || t.escaped && t.reported.After(t.submittedAt)) && !t.inTurn
		changed := t.changed
		t.mu.Unlock()
		if over {
			break
		}
		_ = wait.For(ctx, changed)
	}
	_ = wait.Sleep(ctx, doublePress)
}

// showsOnly reports whether the box settles with a part of the text in it, and nothing else.
func (t *tui) showsOnly(ctx context.Context, text string, timeout time.Duration) bool {
	t.mu.Lock()
	earlier := t.interrupted
	t.mu.Unlock()
	var seen inputBox
	shown := func(s *screen.Screen) bool {
		seen, _ = readBox(s)
		return seen.showsPartOf(text) || seen.showsPartOf(earlier+text)
	}
	changed := func(s *screen.Screen) bool { now, _ := readBox(s); return now != seen }
	for agent.Sees(ctx, t.terminal, timeout, shown) && ctx.Err() == nil {
		if !agent.Sees(ctx, t.terminal, drawLag, changed) {
			return true
		}
	}
	return false
}

// awaitCleared returns once Claude has read a Ctrl-C, and would no longer take another one for a double press.
func (t *tui) awaitCleared(ctx context.Context) {
	hadText := false
	_ = t.terminal.Await(ctx, func(s *screen.Screen) bool {
		hadText = hadText || hasText(s)
		return hadText && !hasText(s) || strings.Contains(s.Text(0), "again to exit")
	})
	_ = wait.Sleep(ctx, doublePress)
}

// clearBox makes sure that the input box is there and empty.
func (t *tui) clearBox(ctx context.Context) error {
	t.pane.AwaitTools(ctx) // With hooks turned off, nothing else waits for them.
	t.mu.Lock()
	erased := t.erased
	t.mu.Unlock()
	if erased != nil {
		if err := wait.For(ctx, erased); err != nil {
			return err
		}
	}
	t.mu.Lock()
	lastKey, ours := t.terminal.LastKey(), ""
	touched := t.escaped || lastKey.After(t.began)
	if t.escaped {
		// Esc puts the prompt back in the box, a moment after the report.
		lastKey, ours = slices.MaxFunc([]time.Time{lastKey, t.reported}, time.Time.Compare), t.delivered
	}
	t.interrupted = ours
	t.mu.Unlock()
	if touched {
		_ = wait.Sleep(ctx, time.Until(lastKey.Add(drawLag)))
	}

	var box inputBox
	var found bool
	empty := func(s *screen.Screen) bool {
		box, found = readBoxOpenedBy(s, pointer, plainPointer, shellPointer)
		return found && !box.shell && box.atStart && (box.text == "" || !touched)
	}
	emptyOrOurs := func(s *screen.Screen) bool { return empty(s) || found && box.showsPartOf(ours) }
	if agent.Sees(ctx, t.terminal, typist.BoxTimeout, emptyOrOurs) && !box.atStart {
		_ = wait.Sleep(ctx, time.Until(t.emptied.Add(doublePress)))
		if err := t.terminal.PressCtrlC(ctx, doublePress); err != nil {
			return err
		}
		agent.Sees(ctx, t.terminal, typist.BoxTimeout, empty)
		t.emptied = time.Now()
	}
	switch {
	case agent.Sees(ctx, t.terminal, 0, showsStash):
		return errStash
	case agent.Sees(ctx, t.terminal, drawLag, empty):
		return nil
	case found:
		return typist.ErrDraft
	default:
		return typist.ErrNoBox
	}
}

// foldedMiddle matches what stands for the middle of a long prompt that Claude has put back, without its spaces.
var foldedMiddle = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[\.\.\.Truncatedtext[^\]]*\]`) })

// showsPartOf reports whether the box holds that prompt, or a long enough part of it.
func (b inputBox) showsPartOf(prompt string) bool {
	if strings.HasPrefix(prompt, "/") && strings.HasPrefix(b.text, prompt+"  <") { // A hint at arguments follows.
		return true
	}
	const enough = 40
	shown, whole := strings.Join(strings.Fields(b.text), ""), strings.Join(strings.Fields(prompt), "")
	pieces := foldedMiddle().Split(shown, -1)
	foreign := func(piece string) bool { return !strings.Contains(whole, piece) }
	return whole != "" && len(shown) >= min(len(whole), enough) && !slices.ContainsFunc(pieces, foreign)
}
