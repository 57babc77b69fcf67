package agent

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/screen"
)

// A slideShow is a terminal that shows its next frame each time that it is looked at in vain.
type slideShow struct {
	Terminal
	frames []string
}

func (s *slideShow) Await(_ context.Context, holds func(*screen.Screen) bool) error {
	for ; len(s.frames) > 0; s.frames = s.frames[1:] {
		shown := screen.New(10, 1, 0)
		shown.Feed([]byte(s.frames[0]))
		if holds(shown) {
			return nil
		}
	}
	return io.EOF
}

func TestWatchYieldsEachChangeOnce(t *testing.T) {
	terminal := &slideShow{frames: strings.Fields("old old a a b a")}
	read := func(s *screen.Screen) string { return strings.TrimSpace(TextOf(s.Row(0))) }
	if got := slices.Collect(Watch(t.Context(), terminal, "old", read)); !slices.Equal(got, []string{"a", "b", "a"}) {
		t.Errorf("got %q", got)
	}
}

func TestATextIsCheckedAlikeInEveryLane(t *testing.T) {
	for text, want := range map[string]string{
		"12345": "<nil>", "123456": "the limit is 5", "\uFEFF \uFEFF": "empty", "a\xff": "not valid UTF-8",
	} {
		_, typed := InputBox{Longest: 5}.Prompt(text)
		for _, err := range []error{typed, CheckText(text, 5)} {
			if !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%q gives %v, want %q", text, err, want)
			}
		}
	}
}
