package draft

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

func TestUnfold(t *testing.T) {
	folds := Folds{
		Placeholder: `\[#\d (\d)\]`,
		Holds:       func(match []string, paste string) bool { return match[1] == strconv.Itoa(len(paste)) },
	}
	pastes := []console.Paste{{Text: "aa"}, {Text: "bb", Before: "[#1 2]"}, {Text: "ccc", Before: "[#1 2][#2 2]"}}
	for text, want := range map[string]string{
		"[#1 2] and [#2 2]":  "aa and bb",
		"[#2 2][#3 3][#1 2]": "bbcccaa",
		"only [#1 2] stayed": "only aa stayed",
		"[#4 9] is unknown":  "[#4 9] is unknown",
	} {
		if got := folds.Unfold(text, pastes).Text(); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	want := []wire.DraftPart{{Text: "see "}, {Text: "ccc", Folded: true}}
	if got := folds.Unfold("see [#3 3]", pastes).Parts; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestPastedLinesGetTheirTabsBack(t *testing.T) {
	pasted := "\tif x {\n\t\tif x {\n\t}"
	shown := "mine:  a\n" + strings.ReplaceAll(pasted, "\t", "  ")
	if got := withTabs(shown, "  ", []console.Paste{{Text: pasted}}); got != "mine:  a\n"+pasted {
		t.Errorf("got %q", got)
	}
}

func TestADraftCannotEndItsPaste(t *testing.T) {
	if got := Typable("a\x1b[201~\r\tb\n\u009b"); got != "a[201~\tb\n" {
		t.Errorf("got %q", got)
	}
}

// A menuStack is a terminal that shows its next screen after each key.
type menuStack struct {
	agent.Terminal
	screens []string
	keys    int
}

func (m *menuStack) Type(context.Context, []byte) error {
	m.keys++
	return nil
}

func (m *menuStack) Read(look func(*screen.Screen)) {
	s := screen.New(60, 5, 0)
	s.Feed([]byte(m.screens[min(m.keys, len(m.screens)-1)]))
	look(s)
}

func (m *menuStack) Await(_ context.Context, holds func(*screen.Screen) bool) error {
	if !agent.Look(m, holds) {
		return context.DeadlineExceeded
	}
	return nil
}

func TestOnlyAMenuThatOffersEscapeIsClosed(t *testing.T) {
	box := Box{State: func(s *screen.Screen) State {
		if strings.HasPrefix(allText(s), "> draft") {
			return Filled
		}
		return Hidden
	}}
	for screens, want := range map[string]struct {
		keys int
		err  error
	}{
		"> draft": {0, nil},
		"Esc to clear|(Press Esc to close)|> draft": {2, nil},
		"q to quit, esc to edit prev|> draft":       {0, ErrHidden},
		"esc to go back|something new|> draft":      {1, ErrHidden},
		"Esc to cancel":                             {1, ErrHidden},
	} {
		terminal := &menuStack{screens: strings.Split(screens, "|")}
		state, err := box.uncover(t.Context(), terminal)
		if !errors.Is(err, want.err) || terminal.keys != want.keys || err == nil && state != Filled {
			t.Errorf("%q: got the state %v and %v after %d keys", screens, state, err, terminal.keys)
		}
	}
}
