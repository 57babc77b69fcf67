package checkpoint

import (
	"fmt"
	"testing"
	"time"

	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/toolcall"
)

func TestChangesAheadOfTheOpeningCheckpoint(t *testing.T) {
	for baseline, want := range map[toolcall.Baseline]string{
		toolcall.FreshBaseline: "4 changes, 0 risks, 0 left",
		toolcall.OldBaseline:   "4 changes, 3 risks, 0 left",
		toolcall.NoBaseline:    "1 changes, 0 risks, 2 left",
	} {
		r := newRig(t, "echo 1 >edited; mkdir sub; echo 1 >sub/removed; echo 1 >mine")
		agent := NewRecorder(r.Store, "p1")
		agent.TakeBaseline()
		r.Sh("echo 2 >mine")
		if baseline == toolcall.FreshBaseline {
			agent.TakeBaseline()
		}
		// The turn begins once the file system's clock has left the person's edit behind.
		mine, _ := fspath.ChangeTime(r.Dir + "/mine")
		late := toolcall.Late{Since: mine.Add(2 * clockTick), Baseline: baseline}
		for now := mine; now.Before(late.Since); now, _ = fspath.ChangeTime(r.Dir + "/edited") {
			r.Sh("echo 2 >edited")
		}
		r.Sh("rm sub/removed; echo 1 >added")
		agent.BeginLate("turn", late)
		r.drain(agent)
		agent.BeforeTool(toolcall.Call{ID: "turn", Began: late.Since})
		r.drain(agent)
		r.Sh("echo 1 >later")
		agent.AfterHooks("turn", time.Now())
		r.finish(agent)

		plan, err := r.Plan(t.Context(), Request{Turns: []string{"turn"}, Pane: "p1"})
		r.must(err)
		got := fmt.Sprintf("%d changes, %d risks, %d left", len(plan.Changes), len(plan.Risks), len(plan.Left))
		if got != want {
			t.Errorf("baseline %d: %s, want %s: %v %v %v", baseline, got, want, plan.Changes, plan.Risks, plan.Left)
		}
	}
}

func TestEmptyTurnsOfAPlainProgramPushOutNoOthers(t *testing.T) {
	r := newRig(t, "echo 1 >file")
	r.limits.turns = 2
	edited, watcher := r.turn("echo 2 >file"), NewRecorder(r.Store, "p2")
	watcher.Plain = true
	for range 3 {
		watcher.Begin(r.nextID())
		r.finish(watcher)
		r.compacting.Wait()
	}
	if turns := r.place().list("turns"); !r.Knows(edited) || len(turns) > 2 {
		t.Errorf("the store has the turns %q", turns)
	}
}
