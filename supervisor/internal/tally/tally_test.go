package tally

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/monitor"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
)

const callTakes = 40 * time.Millisecond

// A scene is a counter on a made-up clock, and a machine on which every two checkouts with changes conflict.
type scene struct {
	machine.Machine
	*Counter
	t     *testing.T
	table *panes.Table
	// facts is guarded by the counter's mutex.
	facts struct {
		lines   map[string]int
		failing bool
		calls   int
		environ launchspec.Environ
	}
}

func inScene(t *testing.T, play func(*scene)) {
	synctest.Test(t, func(t *testing.T) {
		h, log := home.Home(t.TempDir()), hclog.NewNullLogger()
		s := &scene{t: t, table: panes.Load(records.Store{Home: h}, log)}
		s.facts.lines = map[string]int{}
		life, end := context.WithCancel(t.Context())
		var stop func()
		s.Counter, stop = Start(&monitor.Monitor{
			Life: life, Home: h, Panes: s.table, Log: log, Machines: func(string) machine.Machine { return s },
		})
		defer stop()
		defer end()
		play(s)
	})
}

func (s *scene) with(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
}

func (s *scene) Do(ctx context.Context, call hosts.Call) error {
	_ = wait.Sleep(ctx, callTakes)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.facts.calls++
	if s.facts.failing {
		return errors.New("git failed")
	}
	switch request := call.Request.(type) {
	case sidecar.Folder:
		lines := s.facts.lines[request.Dir]
		s.facts.environ = request.Environ
		*call.Result.(*sidecar.Tally) = sidecar.Tally{
			Top: request.Dir, Files: lines, Added: lines, Version: sidecar.TallyVersion{Tree: fmt.Sprint(lines)},
		}
	case sidecar.Rivals:
		trials := call.Result.(*[]sidecar.MergeTrial)
		for range request.Others {
			*trials = append(*trials, sidecar.MergeTrial{Conflicts: true})
		}
	}
	return nil
}

func (s *scene) open(dir string, lines int, record records.Record) string {
	s.edit(dir, lines)
	record.Dir, record.Launch.Kind = dir, "claude"
	record, unlock, err := s.table.Add(record)
	if err != nil {
		s.t.Fatal(err)
	}
	unlock()
	s.become(record.Pane, sidecar.Idle)
	return record.Pane
}

func (s *scene) become(pane string, state sidecar.State) {
	_, _ = s.table.Started(pane, sidecar.Status{State: state, PID: 1})
}

func (s *scene) edit(dir string, lines int) { s.with(func() { s.facts.lines[dir] = lines }) }

func (s *scene) view() {
	_, _ = s.Refresh(s.t.Context(), access.Person, api.Origin{Environ: []string{"PATH=/bin", "API_TOKEN=secret"}})
}

// after lets some time pass, and checks the row of each pane.
func (s *scene) after(d time.Duration, want ...string) {
	s.t.Helper()
	time.Sleep(d)
	for i, record := range s.table.All()[:len(want)] {
		added, _, conflict := record.Git.Summary()
		if got := added + conflict; got != want[i] {
			s.t.Errorf("%s shows %q, want %q", record.Pane, got, want[i])
		}
	}
}

// share returns the percentage of some time in which git runs. each is called every second.
func (s *scene) share(d time.Duration, each func()) (percent float64) {
	s.with(func() { s.facts.calls = 0 })
	for range d / time.Second {
		each()
		time.Sleep(time.Second)
	}
	s.with(func() { percent = 100 * float64(s.facts.calls) * callTakes.Seconds() / d.Seconds() })
	return percent
}

func TestFiguresFollowTurnsAndThePersonsEdits(t *testing.T) {
	inScene(t, func(s *scene) {
		pane := s.open("/a", 1, records.Record{})
		s.after(time.Second, "+1")
		s.become(pane, sidecar.Working)
		s.edit("/a", 2)
		s.become(pane, sidecar.Idle)
		s.after(settle+2*callTakes, "+2")

		s.edit("/a", 3)
		s.after(viewedInterval, "+2")
		s.view()
		s.after(2*callTakes, "+3")
		s.with(func() {
			if got := fmt.Sprint(s.facts.environ); got != "[PATH]" {
				t.Errorf("git got the variables %s", got)
			}
		})
		time.Sleep(viewLasts)
		s.edit("/a", 4)
		s.after(idleInterval+callTakes, "+4")
		s.with(func() { s.facts.failing = true })
		s.after(time.Minute, "+4")
	})
}

func TestAwaitReturnsWithTheFiguresAndTheConflicts(t *testing.T) {
	inScene(t, func(s *scene) {
		s.open("/a", 0, records.Record{})
		s.open("/b", 1, records.Record{})
		s.after(time.Second, "", "+1")
		s.edit("/a", 2)
		began := time.Now()
		s.Await(s.t.Context(), s.table.All()[0])
		s.after(0, "+2!p2", "+1!p1")
		s.Await(s.t.Context(), records.Record{Dir: "/of-no-pane"})
		if took := time.Since(began); took != 2*callTakes {
			t.Errorf("a count and a merge were awaited for %v", took)
		}
	})
}

func TestOnlyLiveRivalsInOtherCheckoutsAreMarked(t *testing.T) {
	inScene(t, func(s *scene) {
		s.open("/a", 1, records.Record{Race: "r"})
		s.open("/b", 1, records.Record{Race: "r"})
		s.after(time.Second, "+1", "+1")
		owner, guest := s.open("/c", 1, records.Record{Worktrees: []string{"/c"}}), s.open("/c", 1, records.Record{})
		s.after(time.Second, "+1!p3+", "+1!p3+", "+1!p1+", "+1!p1+")
		s.become(guest, sidecar.Exited)
		s.edit("/b", 0)
		s.view()
		s.after(2*viewedInterval, "+1!p3", "", "+1!p1", "")
		s.become(owner, sidecar.Exited)
		s.after(time.Second, "+1", "", "+1", "")
	})
}

func TestGitsShareOfTheTimeIsBounded(t *testing.T) {
	inScene(t, func(s *scene) {
		for i := range 40 {
			s.open(fmt.Sprint("/", i), 0, records.Record{})
		}
		time.Sleep(time.Minute)
		if got := s.share(time.Hour, func() {}); got > 0.55 || got < 0.4 {
			t.Errorf("while idle, git runs for %.2f%% of the time", got)
		}
		turn := 0
		busy := func() {
			turn++
			for _, record := range s.table.All()[:10] {
				s.edit(record.Dir, turn)
				s.recount(record)
			}
			s.view()
		}
		if got := s.share(10*time.Minute, s.view); got > 11 || got < 9 {
			t.Errorf("while somebody looks, git runs for %.2f%% of the time", got)
		}
		if got := s.share(10*time.Minute, busy); got > 36 || got < 25 {
			t.Errorf("while all is busy, git runs for %.2f%% of the time", got)
		}
		s.after(time.Minute, "+600!p2+")
	})
}
