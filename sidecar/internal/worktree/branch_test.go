package worktree

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/git/gittest"
)

// withRemotes returns a repository on the branch main. Each other branch's last commit is named after it.
func withRemotes(t *testing.T) gittest.Folder {
	t.Helper()
	f := repository(t)
	f.Sh(`grow() { git branch $2 $(git commit-tree -p HEAD -m $1/$2 HEAD^{tree}); }
		git clone -q . ../origin; git clone -q . ../fork
		(cd ../origin; grow origin feature; grow origin both; grow origin mine; grow origin next)
		(cd ../fork; grow fork both)
		grow local mine; grow local release; git tag v1 release
		for remote in origin fork; do git remote add $remote ../$remote; git fetch -q $remote; done`)
	return f
}

func add(t *testing.T, f gittest.Folder, r Request) (Made, error) {
	t.Helper()
	r.ID, r.Dir = rand.Text(), f.Dir
	return Add(t.Context(), f.Environ, f.In("../trees").Dir, r)
}

func TestWhichBranchANameMeans(t *testing.T) {
	for _, test := range []struct{ before, name, base, want string }{
		{"", "new", "", "new at first, tracks nothing, lands on main"},
		{"", "new", "release", "new at local/release, tracks nothing, lands on release"},
		{"", "new", "v1", "new at local/release, tracks nothing, lands on main"},
		{"", "new", "origin/next", "new at origin/next, tracks nothing, lands on next"},
		{"git switch -q --detach", "new", "", "new at first, tracks nothing, lands on "},
		{"", "mine", "", "mine at local/mine, tracks nothing, lands on main"},
		{"", "mine", "release", "mine at local/mine, tracks nothing, lands on release"},
		{"", "feature", "", "feature at origin/feature, tracks origin/feature, lands on main"},
		{"", "origin/feature", "", "feature at origin/feature, tracks origin/feature, lands on main"},
		{"git branch -q --track feature origin/feature", "origin/feature", "",
			"feature at origin/feature, tracks origin/feature, lands on main"},
		{"git config checkout.defaultRemote fork", "both", "", "both at fork/both, tracks fork/both, lands on main"},
		{"", "both", "", "the remotes fork, origin all have that branch"},
		{"", "origin/mine", "", `the local branch "mine" does not track it`},
		{"", "origin/missing", "", `origin has no branch "missing"`},
		{"", "mine/cart", "", `beside the branch "mine"`},
		{"git branch fix/cart", "fix", "", `beside the branch "fix/cart"`},
		{"", "new", "missing", `the base "missing" is no branch`},
		{"", "new", "--all", `the base "--all" is no branch`},
	} {
		t.Run(test.name+" "+test.base, func(t *testing.T) {
			f := withRemotes(t)
			f.Sh(test.before)
			made, err := add(t, f, Request{Branch: test.name, Base: test.base})
			got := fmt.Sprint(err)
			if err == nil {
				facts, _ := readFacts(made.Top)
				got = f.In(made.Top).Sh(`printf '%s at %s, tracks %s, lands on ' "$(git branch --show-current)" \
					"$(git log -1 --format=%s)" "$(git rev-parse --abbrev-ref @{u} 2>/dev/null || echo nothing)"`)
				equal(t, got+facts.Base, test.want)
			} else if !strings.Contains(got, test.want) {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestANameThatLeadsToOtherWorkGetsAWarning(t *testing.T) {
	f := withRemotes(t)
	f.Sh("git branch level")
	for name, want := range map[string]string{
		"new": "", "level": "", "origin/next": "",
		"mine":    `the branch "mine" exists already, so the worktree starts there and not at HEAD`,
		"feature": `the branch "origin/feature" exists already, so the worktree starts there and not at HEAD`,
	} {
		made, err := add(t, f, Request{Branch: name})
		if got := strings.Join(made.Warnings, "; "); got != want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", name, got, err, want)
		}
	}
}

func TestASiblingLandsWhereItsSourceDoes(t *testing.T) {
	f := withRemotes(t)
	first, err := add(t, f, Request{Branch: "first", Base: "release"})
	if err != nil {
		t.Fatal(err)
	}
	for sibling, want := range map[bool]string{true: "release", false: "first"} {
		made, err := add(t, f.In(first.Top), Request{Branch: "after-" + want, Sibling: sibling})
		if err != nil {
			t.Fatal(err)
		}
		facts, _ := readFacts(made.Top)
		equal(t, facts.Base+" in "+facts.Main, want+" in "+f.Dir)
	}
}
