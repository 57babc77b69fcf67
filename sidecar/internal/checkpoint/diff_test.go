package checkpoint

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/branch"
)

func patchOf(t *testing.T, s *Store, turn string, colour bool) ([]byte, error) {
	shown, err := s.Diff(t.Context(), []string{turn}, nil, branch.Format{Colour: colour})
	return shown.Patch, err
}

func TestADiffOfSeveralTurnsHasOnlyTheAgentsNetChanges(t *testing.T) {
	t.Parallel()
	r := newRig(t, `echo 0 > twice; seq 20 > shared; echo 0 > back`)
	first := r.turn(`echo 1 > twice; echo 1 > brief; echo 1 > back; echo 1 > new; echo first >> shared`)
	r.Sh(`sed -i.old 's/^3$/mine/' shared; rm shared.old`)
	second := r.turn(`echo 2 > twice; rm brief; echo 0 > back; echo 2 > new; echo second >> shared`)
	diff := func(wanted func(string) bool, format branch.Format) branch.Shown {
		shown, err := r.Diff(t.Context(), []string{first, second}, wanted, format)
		r.must(err)
		return shown
	}
	patch := string(diff(nil, branch.Format{}).Patch)
	r.contains(patch, "-0\n+2\n")
	r.contains(patch, "+first\n")
	r.contains(patch, "+second\n")
	if strings.Contains(patch, "+mine") {
		t.Errorf("the person's edit is shown as the agent's:\n%s", patch)
	}
	stat := branch.Format{Stat: true}
	r.equal(fmt.Sprint(diff(nil, stat).Stat), "[{new  1 0 false} {shared  2 0 false} {twice  1 1 false}]")
	r.equal(fmt.Sprint(diff(func(name string) bool { return name == "new" }, stat).Stat), "[{new  1 0 false}]")

	var kinds []string
	for _, change := range r.Files(first).Then(r.Files(second)).Changes {
		kinds = append(kinds, change.Path+" "+change.Kind)
	}
	r.equal(strings.Join(kinds, ", "), "back modified, new added, shared modified, twice modified")
}
