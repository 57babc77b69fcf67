package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/git/gittest"
	"github.com/berth/berth/sidecar/internal/kept"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

// A rig is a working folder and its store.
type rig struct {
	gittest.Folder
	*Store
	t     testing.TB
	turns *int
	// agents has the recorder of each turn that Begin has opened.
	agents *sync.Map
}

// newRig runs setup in a new folder.
func newRig(t testing.TB, setup string) rig {
	t.Helper()
	f := gittest.New(t)
	f.Sh(setup)
	return rig{Folder: f, Store: &Store{root: f.In("../state/checkpoints").Dir}, t: t, turns: new(int),
		agents: new(sync.Map)}.in(".")
}

// in returns the rig of another working folder, with its store under the same root.
func (r rig) in(dir string) rig {
	r.Folder = r.In(dir)
	r.Store = openStore(r.root, r.Dir, r.Environ)
	r.t.Cleanup(r.compacting.Wait)
	return r
}

func (r rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r rig) nextID() string {
	*r.turns++
	return fmt.Sprint("turn/", *r.turns)
}

// Begin opens a turn in which one shell command runs until End. Both return the
// reason if the turn is not undoable.
func (r rig) Begin(_ context.Context, turn, pane string) error {
	agent := NewRecorder(r.Store, pane)
	r.agents.Store(turn, agent)
	agent.Begin(turn)
	r.drain(agent)
	agent.BeforeTool(toolcall.Call{ID: "shell", Tool: "Bash"})
	return r.notUndoableError(turn)
}

func (r rig) End(_ context.Context, turn string) error {
	agent, _ := r.agents.Load(turn)
	r.finish(agent.(*Recorder))
	return r.notUndoableError(turn)
}

// finish ends the open turn, however long a busy machine takes for that.
func (r rig) finish(agent *Recorder) {
	agent.End()
	r.drain(agent)
}

func (rig) drain(agent *Recorder) {
	agent.mu.Lock()
	done := agent.last
	agent.mu.Unlock()
	<-done
}

func (r rig) notUndoableError(turn string) error {
	if reason := r.place().whyNotUndoable(key(turn)); reason != "" {
		return errors.New(reason)
	}
	return nil
}

func (r rig) shelf() kept.Shelf { return kept.Shelf(filepath.Join(r.root, "../overwritten")) }

func (r rig) applyAs(plan Plan, name string) error {
	_, err := r.Apply(r.t.Context(), plan, Application{Name: name, Pane: "p1", Shelf: r.shelf(), Cause: kept.Undo})
	return err
}

// turn runs a script as a turn of pane p1.
func (r rig) turn(script string) string {
	r.t.Helper()
	id := r.nextID()
	r.must(r.Begin(r.t.Context(), id, "p1"))
	r.Sh(script)
	r.must(r.End(r.t.Context(), id))
	return id
}

// planFor expects exactly one risk for each of the fragments.
func (r rig) planFor(turns []string, risks ...string) Plan {
	r.t.Helper()
	plan, err := r.Plan(r.t.Context(), Request{Turns: turns, Pane: "p1"})
	r.must(err)
	if len(plan.Risks) != len(risks) {
		r.t.Fatalf("risks are %q, want %q", plan.Risks, risks)
	}
	for i, risk := range risks {
		r.contains(plan.Risks[i], risk)
	}
	return plan
}

// force applies a plan, and returns the turn to undo for a redo.
func (r rig) force(plan Plan) string {
	r.t.Helper()
	as := r.nextID()
	r.must(r.applyAs(plan, as))
	return as
}

// undo reverts turns that must bear no risk.
func (r rig) undo(turns ...string) string {
	r.t.Helper()
	return r.force(r.planFor(turns))
}

// summary is a turn's changes in short, or why it is not undoable. "?" marks a path
// that others changed, and "!" one that cannot be taken back.
func (r rig) summary(turn string) string {
	files := r.Files(turn)
	var words []string
	for _, c := range files.Changes {
		words = append(words, map[string]string{added: "+", modified: "~", deleted: "-"}[c.Kind]+c.Path)
	}
	for _, path := range files.Others {
		words = append(words, "?"+path)
	}
	for _, left := range files.Left {
		words = append(words, "!"+left.Path)
	}
	return strings.Join(words, " ") + files.NotUndoable
}

func (r rig) equal(got, want string) {
	r.t.Helper()
	if got != want {
		r.t.Errorf("got %q, want %q", got, want)
	}
}

func (r rig) contains(got, fragment string) {
	r.t.Helper()
	if !strings.Contains(got, fragment) {
		r.t.Errorf("%q lacks %q", got, fragment)
	}
}

func openStore(root, workDir string, environ launchspec.Environ) *Store {
	kinds := launchspec.Kinds{launchspec.Claude{}, launchspec.Codex{}, launchspec.Gemini{}}
	return Open(root, workDir, environ, kinds.StatePaths(environ))
}
