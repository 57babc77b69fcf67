package move

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/testworld"
)

type world struct {
	*testworld.World
	// agent is p1, whose conversation has the prompts "one" and "two".
	agent records.Record
}

func (w world) mover() *Mover { return &Mover{Launcher: w.Launcher} }

// state describes all that a move may change, but for the number of conversations.
func (w world) state() (state []string) {
	for _, r := range w.Panes.All() {
		dir := strings.TrimPrefix(r.Dir, w.Origin.Dir)
		state = append(state,
			fmt.Sprintf("%s: %s %s %s in %q has %q; undone %d, branches %d, worktrees %d, handed to %q, %v; %s",
				r.Pane, r.Profile, r.Launch.Lane, r.Status.State, dir, w.Prompts(r.Status.Conversation.ID),
				len(r.Lineage.Undone)+len(r.Lineage.FilesUndone), len(r.Lineage.Branches), len(r.Worktrees),
				r.Lineage.HandedTo, isUnfinished(&r), earlierProfiles(r)))
	}
	_, changes := w.Disk()
	return append(state, changes...)
}

func earlierProfiles(r records.Record) (listed string) {
	for _, part := range r.Lineage.Earlier {
		listed += "after " + part.Profile
	}
	return listed
}

// A scenario prepares a world, and returns the move to make in it.
type scenario struct {
	prepare func(world) func(*Mover) error
	// want is words that the state has after the move.
	want []string
}

func errorOf[Result any](_ Result, err error) error { return err }

func undo(w world) func(*Mover) error {
	return func(m *Mover) error {
		return errorOf(m.Undo(w.T.Context(), access.Person, w.agent, api.Undo{Origin: w.Origin, Files: true}))
	}
}

func fork(place api.Place, worktree string) func(world) func(*Mover) error {
	return func(w world) func(*Mover) error {
		request := api.Fork{Origin: w.Origin, Place: place, Worktree: worktree}
		return func(m *Mover) error { return errorOf(m.Fork(w.T.Context(), access.Person, w.agent, request)) }
	}
}

func handoff(lane launchspec.Lane, to string) func(world) func(*Mover) error {
	return func(w world) func(*Mover) error {
		if to == "p2" {
			w.Open("shell")
		}
		request := api.Handoff{Origin: w.Origin, Lane: lane, To: to}
		return func(m *Mover) error { return errorOf(m.Handoff(w.T.Context(), access.Person, w.agent, request)) }
	}
}

func toProfile(w world, profile string) func(*Mover) error {
	request := api.Handoff{Origin: w.Origin, Profile: profile}
	return func(m *Mover) error { return errorOf(m.Handoff(w.T.Context(), access.Person, w.agent, request)) }
}

var scenarios = map[string]scenario{
	"create": {func(w world) func(*Mover) error {
		creation := Creation{Request: w.Request("claude"), Worktree: sidecar.NewWorktree{Branch: "b"}}
		return func(m *Mover) error { return errorOf(m.Create(creation)) }
	}, []string{`p2: claude terminal idle in "/b"`, "worktrees 1"}},
	"undo": {undo, []string{`has ["one"]; undone 1`, "revert"}},
	"undo of files alone": {func(w world) func(*Mover) error {
		w.agent = w.Open("claude", testworld.FilesOnly, "two")
		return undo(w)
	}, []string{`has ["files only" "two"]; undone 1, branches 0`, "revert"}},
	"undo when stopped": {func(w world) func(*Mover) error {
		_, _, err := w.Monitor.Stop(w.T.Context(), w.agent)
		w.Check(errors.Join(err, w.Panes.Save(w.agent.Pane)))
		return undo(w)
	}, []string{`idle in "" has ["one"]`, "revert"}},
	"redo": {func(w world) func(*Mover) error {
		w.Check(undo(w)(w.mover()))
		return func(m *Mover) error {
			return errorOf(m.Redo(w.T.Context(), access.Person, w.agent, api.Redo{Origin: w.Origin}))
		}
	}, []string{`has ["one" "two"]; undone 0`, "revert revert"}},
	"fork":        {fork(api.InPlace, "b"), []string{`p1: claude terminal idle in "/b" has ["one" "two"]`}},
	"fork beside": {fork(api.InTab, "b"), []string{`p2: claude terminal idle in "/b" has ["one" "two"]`}},
	"to a lane":   {handoff(launchspec.LaneChat, ""), []string{"p1: claude chat idle"}},
	"to a profile": {
		func(w world) func(*Mover) error { return toProfile(w, "codex") },
		[]string{`p1: codex terminal idle in "" has []`, "after claude"},
	},
	"fork to a profile": {func(w world) func(*Mover) error {
		request := api.Fork{Origin: w.Origin, Profile: "codex"}
		return func(m *Mover) error { return errorOf(m.Fork(w.T.Context(), access.Person, w.agent, request)) }
	}, []string{`p1: claude terminal idle in "" has ["one" "two"]`, "p2: codex terminal idle", "after claude"}},
	"to a new pane": {
		handoff("", api.NewPane), []string{`handed to "p2"`, `p2: claude terminal idle in "" has ["one" "two"]`},
	},
	"to a shell": {
		handoff("", "p2"), []string{`handed to "p2"`, `p2: claude terminal idle in "" has ["one" "two"]`},
	},
}

func (s scenario) begin(t *testing.T) (world, func(*Mover) error) {
	w := world{World: testworld.New(t)}
	w.agent = w.Open("claude", "one", "two")
	return w, s.prepare(w)
}

// rehearse makes the move without a fault. It returns the effects that it has, and the state after it.
func (s scenario) rehearse(t *testing.T) (effects, after []string) {
	w, makeMove := s.begin(t)
	var mu sync.Mutex
	w.Around(func(effect string, done bool) error {
		mu.Lock()
		defer mu.Unlock()
		if done {
			effects = append(effects, effect)
		}
		return nil
	})
	w.Check(makeMove(w.mover()))
	after = w.state()
	for _, words := range s.want {
		if !strings.Contains(strings.Join(after, " "), words) {
			t.Fatalf("the state after the move lacks %q: %q", words, after)
		}
	}
	mu.Lock()
	defer mu.Unlock()
	return effects, after
}

// forEachEffect runs a test for each effect of each move. n counts from 1.
func forEachEffect(t *testing.T, test func(t *testing.T, s scenario, n int, after []string)) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			effects, after := s.rehearse(t)
			for i, effect := range effects {
				t.Run(effect, func(t *testing.T) { test(t, s, i+1, after) })
			}
		})
	}
}

func TestAnErrorAtAnyStepLeavesAllAsItWas(t *testing.T) {
	forEachEffect(t, func(t *testing.T, s scenario, n int, after []string) {
		w, makeMove := s.begin(t)
		before := w.state()
		conversations, _ := w.Disk()
		var count atomic.Int32
		w.Around(func(_ string, done bool) error {
			if !done && int(count.Add(1)) == n {
				return testworld.ErrInjected
			}
			return nil
		})
		err := makeMove(w.mover())
		if err == nil && w.Get("p1").Status.Seq > 0 && reflect.DeepEqual(w.state(), after) {
			return // A rehearsal that fails is tried once more.
		}
		testworld.Refused(t, err, testworld.ErrInjected.Error())
		testworld.Equal(t, "the state", w.state(), before)
		left, _ := w.Disk()
		testworld.Equal(t, "the number of conversations", left, conversations)
	})
}

// crash runs do until the test's function of the effects says to stop, and then starts another supervisor.
func (w world) crash(do func(*Mover) error, stopAt func(effect string, done bool) (bool, error)) (crashed bool) {
	stopped := make(chan bool, 2)
	w.Around(func(effect string, done bool) error {
		stop, err := stopAt(effect, done)
		if stop {
			stopped <- true
			select {} // The supervisor never hears of this call again.
		}
		return err
	})
	go func(m *Mover) {
		_ = do(m)
		stopped <- false
	}(w.mover())
	crashed = <-stopped
	w.Around(nil)
	w.Restart()
	return crashed
}

// recoverAll returns once the recovery is over.
func recoverAll(m *Mover) {
	m.RecoverAll()
	for _, record := range m.Panes.All() {
		if _, unlock, err := m.Panes.Lock(m.Monitor.Life, record.Pane); err == nil {
			unlock()
		}
	}
}

func TestACrashAtAnyStepEndsInTheOldStateOrTheNew(t *testing.T) {
	forEachEffect(t, func(t *testing.T, s scenario, n int, after []string) {
		for _, tookEffect := range []bool{false, true} {
			w, makeMove := s.begin(t)
			want := w.state()
			var count atomic.Int32
			var started atomic.Bool
			w.crash(makeMove, func(effect string, done bool) (bool, error) {
				started.Store(started.Load() || done && effect == "start")
				return done == tookEffect && int(count.Add(1)) == n, nil
			})
			recoverAll(w.mover())
			if started.Load() {
				want = after
			}
			testworld.Equal(t, fmt.Sprintf("the state, with the effect made: %v", tookEffect), w.state(), want)
		}
	})
}

func TestACrashAtAnyStepOfARollbackEndsInTheOldState(t *testing.T) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			last := "start"
			if effects, _ := s.rehearse(t); !slices.Contains(effects, last) {
				last = effects[len(effects)-1]
			}
			for n, crashed := int32(1), true; crashed; n++ {
				w, makeMove := s.begin(t)
				before := w.state()
				var failed atomic.Bool
				var count atomic.Int32
				crashed = w.crash(makeMove, func(effect string, _ bool) (bool, error) {
					if effect == last && !failed.Swap(true) {
						return false, testworld.ErrInjected
					}
					return failed.Load() && count.Add(1) == n, nil
				})
				recoverAll(w.mover())
				testworld.Equal(t, fmt.Sprint("the state after a crash at point ", n), w.state(), before)
			}
		})
	}
}

func TestAMoveWhoseLinkDropsIsRolledBackOnceItIsBack(t *testing.T) {
	w, makeMove := scenarios["undo"].begin(t)
	before := w.state()
	w.Around(func(effect string, _ bool) error {
		if effect == "revert" {
			w.Disconnect(true)
			return hosts.Lost("box")
		}
		return nil
	})
	testworld.Refused(t, makeMove(w.mover()), "once the host is back, p1 is as it was or as it was to be")
	testworld.Equal(t, "whether the intent is kept", w.Get("p1").Moving != nil, true)
	w.Around(nil)
	w.Disconnect(false)
	testworld.Must(w.Panes.Await(t.Context(), "p1", func(r records.Record) bool { return r.Moving == nil }))(t)
	testworld.Equal(t, "the state", w.state(), before)
}

func TestAnAdopterStaysLockedUntilItHasTheName(t *testing.T) {
	w, makeMove := scenarios["to a shell"].begin(t)
	testworld.Must(w.Panes.Rename("p1", "writer"))(t)
	var namedInItsMove atomic.Bool
	defer w.Panes.Listen(func([]records.Record) {}, func(before, after records.Record) {
		if after.Pane == "p2" && before.Name == "" && after.Name == "writer" {
			namedInItsMove.Store(after.Moving != nil)
		}
	})()
	w.Check(makeMove(w.mover()))
	testworld.Equal(t, "whether p2 got the name before its move ended", namedInItsMove.Load(), true)
}

func TestASidecarThatIsTooOldForTheNextAgentSaysWhatToDo(t *testing.T) {
	w, makeMove := scenarios["to a shell"].begin(t)
	var refused atomic.Bool
	w.Around(func(effect string, _ bool) error {
		if effect == "start" && !refused.Swap(true) {
			return errors.New("the sidecar cannot read the request: unknown kind")
		}
		return nil
	})
	testworld.Refused(t, makeMove(w.mover()), "the sidecar of p2 is of an older build, which cannot run that; stop")
}

func TestTheRunnerUndoesTheFailedStepAndThoseBeforeIt(t *testing.T) {
	var log []string
	named := func(name string, fails, undoFails error) step {
		return step{
			name: name,
			do:   func(*move) error { return fails },
			undo: func(*move) (string, error) {
				log = append(log, name)
				return name + " is back", undoFails
			},
		}
	}
	err := new(move).run(
		named("a", nil, nil), named("b", nil, errors.New("stuck")), named("c", errors.New("no"),
			nil), named("d", nil, nil))
	testworld.Equal(t, "the inverses that ran", log, []string{"c", "b", "a"})
	testworld.Equal(t, "the error", err.Error(),
		"no; c is back; b is back\ncannot take back the step \"b\": stuck; a is back")
}
