package checkpoint

import (
	"fmt"
	"testing"
)

func TestAKeptPathKeepsItsFolder(t *testing.T) {
	t.Parallel()
	r := newRig(t, "echo file > x")
	turn := r.turn("rm x; mkdir x; : > x/kept; : > x/bad")
	plan, err := r.Plan(t.Context(), Request{Turns: []string{turn}, Pane: "p1", Keep: []string{r.In("x/kept").Dir}})
	r.must(err)
	r.contains(fmt.Sprint(plan.Left), "x, which has to stay a folder")
	r.force(plan)
	r.equal(r.Sh("ls x"), "kept\n")
}

func TestAPathStandsForWhatItsLinkLeadsToUnlessTheLinkChanged(t *testing.T) {
	t.Parallel()
	r := newRig(t, "mkdir src; : > src/a; ln -s src old")
	turn := r.turn("ln -s src new; echo bad > src/a")
	for given, want := range map[string]string{"old": "[{src/a modified Bash false}]",
		"new": "[{new deleted Bash false}]"} {
		plan, err := r.Plan(t.Context(), Request{Turns: []string{turn}, Pane: "p1", Only: []string{r.In(given).Dir}})
		r.must(err)
		r.equal(fmt.Sprint(plan.Changes), want)
	}
}

func TestWhatIsInTheWayIsNotSaidToStay(t *testing.T) {
	t.Parallel()
	r := newRig(t, "echo file > x")
	turn := r.play(func(s scene) {
		s.run(s.shell(), "rm x; mkdir x")
		s.pause(0)
		s.Sh(": > x/mine; : > mine")
	})
	r.equal(fmt.Sprint(r.planFor([]string{turn}, "is in the way").Others), "[mine]")
}
