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
	"github.com/berth/berth/sidecar/internal/screen"
)

// Claude deletes a long text quickly only on Ctrl-C, and exits at a second one that it reads
// soon after. So berth presses that key once, and not again until Claude has shown that it read it.

const (
	// eraseTimeout bounds the wait for a busy Claude to get through its input.
	eraseTimeout = time.Minute
	// putBackTimeout is how long Claude has to put a prompt back that a hook has turned down.
	putBackTimeout = 5 * time.Second
	mostErases     = 4
	// doublePress is the time within which a second Ctrl-C makes Claude exit.
	doublePress = time.Second
)

// errStash refuses a prompt, with which Claude would mix a stashed draft if it had to put the prompt back.
var errStash = errors.New("it holds a stashed draft; bring that back with Ctrl-S, and submit or clear it")

// Erase implements [agent.Eraser]. A busy Claude shows the text late, so the work may go on in the background.
func (t *tui) Erase(ctx context.Context, left agent.Leftover) {
	pressed, erased, emptied := make(chan struct{}, mostErases), make(chan struct{}), t.emptied
	t.mu.Lock()
	t.erased = erased
	t.mu.Unlock()
	go func() {
		defer close(erased)
		ctx, stop := context.WithTimeout(ctx, eraseTimeout)
		defer stop()
		agent.Pause(ctx, emptied.Add(doublePress))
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
		for try := 1; try < mostErases && t.holds(ctx, left.Text, timeout); try, timeout = try+1, drawLag {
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
	case <-time.After(boxPatience): // The person's keys wait no longer.
	}
}

// awaitHook returns once a hook has seen the last prompt, or Claude has dropped it at a key of the person's.
func (t *tui) awaitHook(ctx context.Context) {
	for over := false; !over && ctx.Err() == nil; time.Sleep(acceptInterval) {
		t.mu.Lock()
		over = (t.hookedAt.After(t.submittedAt) || t.cutShort && t.reported.After(t.submittedAt)) && !t.inTurn
		t.mu.Unlock()
	}
	agent.Pause(ctx, time.Now().Add(doublePress))
}

// holds reports whether the box comes to rest with a part of the text, and nothing else.
func (t *tui) holds(ctx context.Context, text string, timeout time.Duration) bool {
	t.mu.Lock()
	earlier := t.interrupted
	t.mu.Unlock()
	var seen inputBox
	shown := func(s *screen.Screen) bool {
		seen, _ = readBox(s)
		return seen.showsPartOf(text) || seen.showsPartOf(earlier+text)
	}
	for t.sees(ctx, timeout, shown) && ctx.Err() == nil {
		if !t.sees(ctx, drawLag, func(s *screen.Screen) bool { now, _ := readBox(s); return now != seen }) {
			return true
		}
	}
	return false
}

// awaitCleared returns once Claude has read a Ctrl-C, and would take another for a first.
func (t *tui) awaitCleared(ctx context.Context) {
	hadText := false
	_ = t.terminal.Await(ctx, func(s *screen.Screen) bool {
		hadText = hadText || hasText(s)
		return hadText && !hasText(s) || strings.Contains(s.Text(0), "again to exit")
	})
	agent.Pause(ctx, time.Now().Add(doublePress))
}

// clearBox makes sure that the input box is there and empty.
func (t *tui) clearBox(ctx context.Context) error {
	t.mu.Lock()
	erased := t.erased
	t.mu.Unlock()
	if erased != nil {
		select {
		case <-erased:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	t.mu.Lock()
	lastKey, ours := t.terminal.LastKey(), ""
	touched := t.cutShort || lastKey.After(t.began)
	if t.cutShort {
		// Esc puts the prompt back in the box, a moment after the report.
		lastKey, ours = latest(lastKey, t.reported), t.delivered
	}
	t.interrupted = ours
	t.mu.Unlock()
	if touched {
		agent.Pause(ctx, lastKey.Add(drawLag))
	}

	var box inputBox
	var found bool
	empty := func(s *screen.Screen) bool {
		box, found = readBoxOpenedBy(s, pointer, plainPointer, shellPointer)
		return found && !box.shell && box.atStart && (box.text == "" || !touched)
	}
	if t.sees(ctx, boxPatience, func(s *screen.Screen) bool { return empty(s) || found && box.showsPartOf(ours) }) && !box.atStart {
		agent.Pause(ctx, t.emptied.Add(doublePress))
		if err := t.terminal.PressCtrlC(ctx, doublePress); err != nil {
			return err
		}
		t.sees(ctx, boxPatience, empty)
		t.emptied = time.Now()
	}
	switch {
	case t.sees(ctx, 0, showsStash):
		return errStash
	case t.sees(ctx, drawLag, empty):
		return nil
	case found:
		return agent.ErrDraft
	default:
		return agent.ErrNoBox
	}
}

// foldedMiddle matches what stands for the middle of a long prompt that Claude has put back, without its spaces.
var foldedMiddle = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[\.\.\.Truncatedtext[^\]]*\]`) })

// showsPartOf reports whether the box holds that prompt, or a good stretch of it.
func (b inputBox) showsPartOf(prompt string) bool {
	const enough = 40
	shown, whole := strings.Join(strings.Fields(b.text), ""), strings.Join(strings.Fields(prompt), "")
	pieces := foldedMiddle().Split(shown, -1)
	foreign := func(piece string) bool { return !strings.Contains(whole, piece) }
	return whole != "" && len(shown) >= min(len(whole), enough) && !slices.ContainsFunc(pieces, foreign)
}
