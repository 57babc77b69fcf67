package claude

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/screen"
)

const (
	// Claude ignores an approval just after it has drawn a dialog, and within a
	// second of the last key. These leave room to spare.
	dialogGuard    = 500 * time.Millisecond
	typingGuard    = 1500 * time.Millisecond
	dialogPatience = 5 * time.Second
	mostOptions    = 8
)

var errNoYes = errors.New("its dialog has no plain yes; attach to answer it")

// Answer implements [agent.Driver]. It allows only this once: it picks the
// first option, never "always allow".
func (t *tui) Answer(ctx context.Context, allow bool) error {
	if !allow {
		return t.press(ctx, "Escape")
	}
	asked, when := t.lastReport()
	if asked.Kind != "permission" {
		return errors.New("it asks a question, not for permission; attach to answer it")
	}
	option := ""
	moved := func(s *screen.Screen) bool {
		before := option
		if now := chosenOption(s); now != "" {
			option = now
		}
		return option != before
	}
	if !t.sees(ctx, dialogPatience, moved) {
		return errNoYes
	}
	time.Sleep(max(dialogGuard, time.Until(t.terminal.LastKey().Add(typingGuard))))
	t.terminal.Read(func(s *screen.Screen) { option = chosenOption(s) })
	for range mostOptions {
		if _, now := t.lastReport(); now != when {
			return errors.New("the question changed before it could be answered")
		}
		key := "Down"
		switch number, _, numbered := strings.Cut(option, ". "); {
		case strings.HasPrefix(option, "1. Yes"), strings.HasPrefix(option, "Yes"):
			return t.press(ctx, "Enter")
		case option == "", number == "1":
			return errNoYes
		case numbered:
			key = "Up"
		}
		if err := t.press(ctx, key); err != nil {
			return err
		}
		if !t.sees(ctx, dialogPatience, moved) {
			break
		}
	}
	return errNoYes
}
