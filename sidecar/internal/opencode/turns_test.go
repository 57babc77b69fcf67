package opencode

import (
	"slices"
	"testing"

	"github.com/berth/berth/sidecar/internal/agent/turnlist"
)

func TestATurnKeepsItsNameThroughOpenCodesUndoAndRedo(t *testing.T) {
	all := []turnlist.Entry{
		{ID: "a", At: turnlist.Millis(10)}, {ID: "b", At: turnlist.Millis(20)}, {ID: "c", At: turnlist.Millis(30)},
	}
	x := turnlist.List{Turns: all}
	for _, shown := range []int{2, 1, 2, 3} {
		x = withIDs(all[:shown], x)
		if !slices.Equal(x.Turns, all[:shown]) {
			t.Fatalf("with %d turns shown the list is %v", shown, x.Turns)
		}
	}
	x = withIDs([]turnlist.Entry{{At: turnlist.Millis(10)}, {At: turnlist.Millis(40)}}, withIDs(all[:1], x))
	if id := x.Turns[1].ID; id == "b" || id == "c" || len(x.Undone) > 0 {
		t.Errorf("a new turn in place of the undone ones gives %+v", x)
	}
}
