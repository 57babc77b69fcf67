package history_test

import (
	"testing"

	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/history"
	"github.com/berth/berth/supervisor/internal/move"
	"github.com/berth/berth/supervisor/internal/testworld"
)

func TestHistoryLeavesOutABranchThatOnlyStartsAnother(t *testing.T) {
	w := testworld.New(t)
	pane, mover := w.Open("claude", "one", "two", "three"), &move.Mover{Launcher: w.Launcher}
	for range 2 {
		testworld.Must(mover.Undo(t.Context(), access.Person, pane, api.Undo{Origin: w.Origin}))(t)
	}
	reader, pane := history.Reader{Launcher: w.Launcher}, w.Get(pane.Pane)
	got := testworld.Must(reader.History(t.Context(), access.Person, pane, w.Origin))(t)
	testworld.Equal(t, "the turns and branches", []int{len(got.Turns), len(got.Branches)}, []int{1, 1})
	testworld.Equal(t, "the branch", []any{got.Branches[0].After, got.Branches[0].Turns[1].Prompt}, []any{1, "three"})
	_, err := reader.Diff(t.Context(), access.Person, pane, api.Diff{Origin: w.Origin, Turn: 2})
	testworld.Refused(t, err, "its conversation has 1 turn")
}
