package opencode

import (
	"slices"
	"testing"
)

func TestATurnKeepsItsNameThroughOpenCodesUndoAndRedo(t *testing.T) {
	all := []turn{{ID: "a", At: 10}, {ID: "b", At: 20}, {ID: "c", At: 30}}
	x := index{Turns: all}
	for _, shown := range []int{2, 1, 2, 3} {
		x = x.named(all[:shown])
		if !slices.Equal(x.Turns, all[:shown]) {
			t.Fatalf("with %d turns shown the list is %v", shown, x.Turns)
		}
	}
	x = x.named(all[:1]).named([]turn{{At: 10}, {At: 40}})
	if id := x.Turns[1].ID; id == "b" || id == "c" || len(x.Undone) > 0 {
		t.Errorf("a new turn in place of the undone ones gives %+v", x)
	}
}
