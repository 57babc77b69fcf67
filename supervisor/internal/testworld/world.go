// Package testworld is the supervisor for unit tests: the real pane table, monitor and
// launch path, on a machine whose sidecars, conversations and worktrees are fakes.
package testworld

import (
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/layout"
	"github.com/berth/berth/supervisor/internal/layout/builtin"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/monitor"
	"github.com/berth/berth/supervisor/internal/panes"
	"github.com/berth/berth/supervisor/internal/records"
)

// ErrInjected is the error of an effect that a test has made fail.
var ErrInjected = errors.New("an injected fault")

// A World is one test's supervisor and machine.
type World struct {
	*launch.Launcher
	T *testing.T
	// Origin is that of a command which the person runs in the working folder.
	Origin api.Origin
	// Layouts come after the built-in layout.
	extraLayouts []layout.Layout
	place        home.Place

	mu sync.Mutex
	// around, if set, is called before and after each effect on the machine. An error before fails it.
	around func(effect string, done bool) error
	// conversations has the prompts of each, and changes the worktrees and reverts that exist.
	conversations map[string][]string
	changes       map[string]bool
	sidecars      map[string]*Sidecar
	disconnected  atomic.Bool
}

// New returns a world without panes.
func New(t *testing.T, layouts ...layout.Layout) *World {
	dir := t.TempDir()
	w := &World{
		T: t, extraLayouts: layouts,
		Origin: api.Origin{
			Dir: dir, Environ: launchspec.Environ{home.Env + "=" + dir, "HOME=" + dir, "WHO=person"},
		},
		conversations: map[string][]string{}, changes: map[string]bool{}, sidecars: map[string]*Sidecar{},
	}
	w.place = Must(home.Find(w.Origin.Environ))(t)
	w.Check(w.place.Home.Create())
	w.Restart()
	t.Cleanup(func() {
		w.Panes.Close()
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, s := range w.sidecars {
			s.hangUp()
		}
	})
	return w
}

// Must returns a value, or fails the test with its error.
func Must[Value any](value Value, err error) func(*testing.T) Value {
	return func(t *testing.T) Value {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Check fails the test with an error.
func (w *World) Check(err error) {
	w.T.Helper()
	Must(0, err)(w.T)
}

// Equal fails the test unless two values are deeply equal.
func Equal[Value any](t *testing.T, what string, got, want Value) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// Refused fails the test unless the error has those words.
func Refused(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Fatalf("the error is %v, and should say %q", err, words)
	}
}

// Restart replaces the supervisor as a crash would. The old one writes nothing more.
func (w *World) Restart() {
	if w.Launcher != nil {
		w.Panes.Close()
	}
	h, log := w.place.Home, hclog.NewNullLogger()
	table := panes.Load(records.Store{Home: h}, log)
	on := fakeMachine{machine.NewLocal(w.T.Context(), h, "/berth"), w}
	sidecars := &monitor.Monitor{
		Life: w.T.Context(), Home: h, Panes: table, Log: log, Machines: func(string) machine.Machine { return on },
	}
	layouts := append([]layout.Layout{builtin.Layout{Monitor: sidecars}}, w.extraLayouts...)
	w.Launcher = &launch.Launcher{
		Panes: table, Monitor: sidecars, Layouts: layout.Set{Panes: table, All: layouts}, Log: log,
	}
	sidecars.Adopt()
}

// Settings writes the settings file.
func (w *World) Settings(text string) { w.Check(os.WriteFile(w.place.Settings, []byte(text), 0o600)) }

// Request returns a launch of a profile, by the person, for a pane that is yet to be added.
func (w *World) Request(profile string) launch.Request {
	from := Must(w.OriginOf(w.T.Context(), access.Person, w.Origin))(w.T)
	site := Must(w.SiteOn(w.T.Context(), from, ""))(w.T)
	return launch.Request{Path: launch.Create, Site: site, Record: records.Record{Profile: profile, Dir: w.Origin.Dir}}
}

// Open launches a profile in a new pane, whose conversation has had those prompts.
func (w *World) Open(profile string, prompts ...string) records.Record {
	request := w.Request(profile)
	record, unlock, err := w.Panes.Add(request.Record)
	w.Check(err)
	defer unlock()
	request.Record = record
	launched := Must(w.Launch(request))(w.T)
	w.Check(w.Panes.Save(launched.ID))
	w.mu.Lock()
	defer w.mu.Unlock()
	if launched.Conversation != "" {
		w.conversations[launched.Conversation] = prompts
	}
	return w.Get(launched.ID)
}

// Get returns a pane's record, or the zero record.
func (w *World) Get(pane string) records.Record {
	record, _ := w.Panes.Get(pane)
	return record
}

// Report has a pane's sidecar report a change, and returns the record once it has that.
func (w *World) Report(pane string, change func(*sidecar.Status)) records.Record {
	return Must(w.Panes.AwaitStatus(w.T.Context(), pane, w.Sidecar(pane).report(change)))(w.T)
}

// Sidecar returns a pane's latest sidecar.
func (w *World) Sidecar(pane string) *Sidecar {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.sidecars[pane]
}

// Prompts returns those of a conversation.
func (w *World) Prompts(conversation string) []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.conversations[conversation]
}

// Disk says how many conversations the machine has, and what else moves have left on it.
func (w *World) Disk() (conversations int, changes []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for name := range w.changes {
		kind, _, _ := strings.Cut(name, " ")
		changes = append(changes, kind)
	}
	slices.Sort(changes)
	return len(w.conversations), changes
}

// Disconnect says whether the machine has stopped answering.
func (w *World) Disconnect(down bool) { w.disconnected.Store(down) }

// Around sets a function that is called before and after each effect on the machine.
// An error that it returns before one makes that fail. It may block, as a crash would.
func (w *World) Around(around func(effect string, done bool) error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.around = around
}

// effect makes a change to the machine, with the world locked.
func (w *World) effect(name string, change func()) error {
	w.mu.Lock()
	around := w.around
	w.mu.Unlock()
	if around == nil {
		around = func(string, bool) error { return nil }
	}
	if err := around(name, false); err != nil {
		return err
	}
	w.mu.Lock()
	change()
	w.mu.Unlock()
	_ = around(name, true)
	return nil
}
