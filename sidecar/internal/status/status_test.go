package status

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/lifecycle"
	"github.com/berth/berth/sidecar/internal/wire"
)

func fire(t *testing.T, o *Owner, events ...lifecycle.Event) {
	t.Helper()
	for _, event := range events {
		if _, err := o.Fire(event); err != nil {
			t.Fatalf("event %d: %v", event, err)
		}
	}
}

func set(turns *Turns, states ...wire.State) {
	for _, state := range states {
		turns.SetState(state, agent.Blocked{})
	}
}

func end(turns *Turns, outcome wire.Outcome) {
	_, done := turns.End(wire.Turn{Outcome: outcome})
	done()
}

// working returns a pane whose agent is in the turn "one".
func working(t *testing.T) (*Owner, *Turns) {
	o := New()
	fire(t, o, lifecycle.Start)
	turns := o.BeginLaunch(launchspec.Conversation{ID: "c"}, wire.LastTurn{}, "")
	fire(t, o, lifecycle.Spawned, lifecycle.Ready)
	set(turns, wire.Idle, wire.Working)
	turns.Begin("one", true)
	return o, turns
}

func TestAWatcherGetsEachChangeOnce(t *testing.T) {
	o := New()
	for _, dir := range []string{"a", "a", "b"} {
		o.SetDir(dir)
	}
	var seen []string
	_, err := o.Follow(t.Context(), 1, func(s wire.Status) bool {
		seen = append(seen, fmt.Sprint(s.Seq, s.Dir))
		return s.Dir == "b"
	})
	if err != nil || !slices.Equal(seen, []string{"2a", "3b"}) {
		t.Errorf("saw %q: %v", seen, err)
	}
}

func TestACallWaitsForAProgram(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, result := New(), make(chan error, 1)
		go func() { result <- o.AwaitProgram(t.Context()) }()
		fire(t, o, lifecycle.Start)
		synctest.Wait()
		if len(result) > 0 {
			t.Fatal("it did not wait through the launch")
		}
		fire(t, o, lifecycle.Spawned)
		if err := <-result; err != nil {
			t.Error(err)
		}
	})
}

func TestIdleWaitsForTheHooksAtATurnsEnd(t *testing.T) {
	o, turns := working(t)
	waiter := turns.NextEnd()
	id, done := turns.End(wire.Turn{Outcome: wire.Done, Answer: "yes"})
	set(turns, wire.Idle)
	if s := o.Current(); s.State != wire.Working || id != "one" || (<-waiter).Answer != "yes" {
		t.Errorf("before the hooks are done, turn %q leaves the state %s", id, s.State)
	}
	done()
	if s := o.Current(); s.State != wire.Idle || s.Outcome != wire.Done || s.Answered != "one" || s.InTurn {
		t.Errorf("afterwards the status is %+v", s)
	}
}

func TestATurnBeginsOnce(t *testing.T) {
	_, turns := working(t)
	got := []bool{
		turns.Begin("one", true), turns.Begin("two", false), turns.Begin("two", true), turns.Begin("one", true),
	}
	if want := []bool{false, false, true, false}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestACancelledPromptKeepsTheOutcomeBeforeIt(t *testing.T) {
	o, turns := working(t)
	end(turns, wire.Done)
	set(turns, wire.Idle, wire.Working)
	turns.SetCancelled(true)
	end(turns, wire.Failed)
	set(turns, wire.Idle)
	if got := o.Current().Outcome; got != wire.Done {
		t.Errorf("the outcome is %q", got)
	}
}

func TestReportsThatDoNotCount(t *testing.T) {
	for name, before := range map[string]func(*Owner, *Turns){
		"of an earlier launch": func(o *Owner, _ *Turns) {
			o.BeginLaunch(launchspec.Conversation{}, wire.LastTurn{}, "")
		},
		"during a stop":     func(o *Owner, _ *Turns) { fire(t, o, lifecycle.Stop) },
		"during a shutdown": func(o *Owner, _ *Turns) { o.MarkSignalled() },
		"of a muted agent":  func(_ *Owner, turns *Turns) { turns.Mute() },
		"after the exit":    func(_ *Owner, turns *Turns) { turns.Close() },
	} {
		o, turns := working(t)
		before(o, turns)
		set(turns, wire.Blocked)
		if o.Current().State == wire.Blocked {
			t.Errorf("a report %s was published", name)
		}
	}
}

func TestAnExitGivesTheOpenTurnAnOutcome(t *testing.T) {
	for _, test := range []struct {
		name   string
		before func(*Owner, *Turns)
		want   string
	}{
		{"a crash", func(*Owner, *Turns) {}, string(wire.ExitedInTurn.Outcome)},
		{"a stop", func(o *Owner, _ *Turns) { o.MarkStopped() }, "interrupted"},
		{"hooks still ran", func(_ *Owner, turns *Turns) { turns.End(wire.Turn{Outcome: wire.Done}) }, "done"},
	} {
		o, turns := working(t)
		test.before(o, turns)
		turns.RecordExit(false)
		if s := o.Current(); string(s.Outcome) != test.want || s.InTurn {
			t.Errorf("%s: the outcome is %q, want %q", test.name, s.Outcome, test.want)
		}
	}
}

func TestTheExitIsOnDiskBeforeItIsPublishedAndIsFinal(t *testing.T) {
	o, _ := working(t)
	o.SetPrompt("a secret")
	file := &File{Owner: o, Dir: t.TempDir(), Log: hclog.NewNullLogger()}
	file.Processes = func() ([]string, bool) {
		if o.Current().State == wire.Exited {
			t.Error("the status is saved after the exit was published")
		}
		return []string{"mark"}, false
	}
	file.PublishExit(3, &wire.Screen{Text: "a secret"})
	o.SetDir("later")
	file.Save()
	saved, ok := Read(file.Dir)
	if !ok || saved.Status.State != wire.Exited || *saved.Status.ExitCode != 3 || len(saved.Marks) != 1 {
		t.Errorf("saved %+v", saved)
	}
	if content, _ := os.ReadFile(filepath.Join(file.Dir, fileName)); strings.Contains(string(content), "secret") {
		t.Errorf("the file holds %s", content)
	}
	if s := o.Current(); s.Dir != "" || s.LastScreen == nil || !errors.Is(ExitError(s), lifecycle.ErrExited) {
		t.Errorf("the final status is %+v", s)
	}
}

// stuckWriter stands for a disk that does not answer.
type stuckWriter struct {
	stuck context.CancelFunc
	ctx   context.Context
}

func (w stuckWriter) Write(p []byte) (int, error) {
	w.stuck()
	<-w.ctx.Done()
	return len(p), nil
}

// The console makes these calls under its output lock.
func TestTheOwnerAnswersWhileASaveIsStuck(t *testing.T) {
	o, _ := working(t)
	saving, stuck := context.WithCancel(context.Background())
	file := &File{
		Owner: o, Dir: filepath.Join(t.TempDir(), "missing"), Processes: func() ([]string, bool) { return nil, false },
		Log: hclog.New(&hclog.LoggerOptions{Output: stuckWriter{stuck, t.Context()}}),
	}
	go file.Save()
	<-saving.Done()
	o.SetClients(1, nil, nil)
	o.SetSuspended(true)
	if s := o.Current(); s.Clients != 1 || !s.Suspended || !o.Accepts(lifecycle.Use) {
		t.Errorf("the status is %+v", s)
	}
}

func TestWorkedLeavesOutTheWaitForAnAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		o, turns := working(t)
		for _, next := range []wire.State{wire.Blocked, wire.Working, wire.Idle, wire.Working} {
			time.Sleep(time.Minute)
			set(turns, next)
		}
		if got := o.Current().Worked; got != 2*time.Minute {
			t.Errorf("it has worked for %v, not for 2m", got)
		}
	})
}
