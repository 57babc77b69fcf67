package chatlane

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/chat"
	"github.com/berth/berth/sidecar/internal/lifecycle"
	"github.com/berth/berth/sidecar/internal/prepare"
	"github.com/berth/berth/sidecar/internal/status"
	"github.com/berth/berth/sidecar/internal/wire"
)

// newLane returns a lane without an agent, whose view draws to shown.
func newLane(t *testing.T, lane launchspec.Lane, shown io.Writer) *Lane {
	l := &Lane{Launch: &prepare.Launch{Plan: launchspec.Plan{Lane: lane}}, Status: status.New()}
	l.Driver = &agent.Driver{}
	l.life, l.end = context.WithCancel(t.Context())
	l.more, l.View = make(chan struct{}, 1), chat.New(shown, 80, 24, false, l)
	return l
}

func TestThePersonsPromptsWaitOutAQuestionAndStopAtARefusal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var shown strings.Builder
		var delivered []string
		l := newLane(t, launchspec.LaneChat, &shown)
		_, _ = l.Status.Fire(lifecycle.Start)
		turns := l.Status.BeginLaunch(launchspec.Conversation{}, wire.LastTurn{}, "")
		turns.SetState(wire.Blocked, agent.Blocked{})
		l.Deliver = func(_ context.Context, text string) error {
			delivered = append(delivered, text)
			return map[string]error{"two": errors.New("refused")}[text]
		}
		go l.deliverTyped()
		for _, text := range []string{"one", "two", "three"} {
			l.Submit(text)
		}
		synctest.Wait()
		if len(delivered) > 0 {
			t.Errorf("a blocked agent got %q", delivered)
		}
		turns.SetState(wire.Idle, agent.Blocked{})
		synctest.Wait()
		l.Close(0, false)
		if !slices.Equal(delivered, []string{"one", "two"}) || !strings.Contains(shown.String(), "not sent: refused") {
			t.Errorf("delivered %q, and showed %q", delivered, shown.String())
		}
	})
}

func TestAnACPAgentsLogIsShownOnlyIfItFails(t *testing.T) {
	for _, test := range []struct {
		exitCode     int
		halted, want bool
	}{{0, false, false}, {143, false, false}, {1, true, false}, {1, false, true}} {
		var shown strings.Builder
		l := newLane(t, launchspec.LaneACP, &shown)
		l.readLog(strings.NewReader("oldest\n" + strings.Repeat("newer\n", logLines)))
		l.Close(test.exitCode, test.halted)
		if text := shown.String(); strings.Contains(text, "newer") != test.want || strings.Contains(text, "oldest") {
			t.Errorf("%+v: showed %q", test, text)
		}
	}
}
