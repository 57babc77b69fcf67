package branch

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/git/gittest"
)

func homeOf(f gittest.Folder) home.Home { return home.Home(f.Environ.Get("HOME")) }

func count(t *testing.T, f gittest.Folder) Tally {
	t.Helper()
	return must(Count(t.Context(), homeOf(f), f.Environ, f.Dir))
}

func TestCountIsRightBoundedAndChangesNothing(t *testing.T) {
	for name, c := range map[string]struct{ script, want string }{
		"committed or not": {`git checkout -qb f; rm docs/b; git commit -qam b; seq 12 > src/a; seq 3 > n`,
			"f: 3 files +5 -1"},
		"no checkout":  {`rm -rf .git`, ": 0 files +0 -0"},
		"a large file": {`seq 900000 > large; seq 3 > n`, "main: 1 files +3 -0 partial"},
		"too many files": {`echo 11 >> src/a; mkdir a; cd a; seq 2100 | xargs touch`,
			"main: 2000 files +1 -0 partial"},
		"the person's filter": {`git config --global filter.f.clean 'head -1'; echo 'n filter=f' > .git/info/attributes
			seq 3 > n`, "main: 1 files +1 -0"},
		"LFS": {`git lfs install --local >/dev/null; git lfs track '*.bin' >/dev/null; seq 99 | tee same.bin > new.bin
			git add .; git commit -qm lfs; touch same.bin; seq 500 > new.bin`, "main: 1 files +2 -2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath("git-lfs"); name == "LFS" && err != nil && os.Getenv("CI") == "" {
				t.Skip("git-lfs is not installed")
			}
			f := gittest.New(t)
			f.Sh(firstCommit + c.script)
			before, tally := f.Picture(), count(t, f)
			got := fmt.Sprintf("%s: %d files +%d -%d", tally.Branch, tally.Files, tally.Added, tally.Removed)
			if tally.Partial {
				got += " partial"
			}
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if f.Picture() != before {
				f.Expect(before)
			}
			if left, _ := os.ReadDir(homeOf(f).Path("tally")); len(left) > 0 {
				t.Errorf("scratch folders are left: %v", left)
			}
		})
	}
}

// conflictOf returns the files in which the worktrees a and b conflict, as the supervisor works that out.
func conflictOf(t *testing.T, f gittest.Folder) string {
	t.Helper()
	a, b := f.In("../a"), f.In("../b")
	own, other := count(t, a), count(t, b)
	if !own.MayConflict(other) {
		return "apart"
	}
	trial := own.Between(other, must(TryMerges(t.Context(), homeOf(f), f.Environ, a.Dir, []string{b.Dir}))[0])
	if !trial.Conflicts {
		return "merges" + trial.Failure
	}
	return strings.Join(trial.Files, " ")
}

func TestConflicts(t *testing.T) {
	const (
		tools = `w() { git worktree add -q ../$1; }; at() { sed "$2s/.*/$3/" $1 > new; mv new $1; }
		`
		both  = "w a; w b; cd ../a;"
		moved = "w a; at src/a 1 base; git commit -qam base; w b; cd ../a;"
	)
	for name, c := range map[string]struct{ script, want string }{
		"other files":        {both + `at src/a 1 x; cd ../b; at docs/b 1 y; echo n > src/n`, "apart"},
		"other lines":        {both + `at src/a 1 x; cd ../b; at src/a 9 y`, "merges"},
		"the same change":    {both + `at src/a 1 x; cd ../b; at src/a 1 x`, "merges"},
		"uncommitted":        {both + `at src/a 1 x; cd ../b; at src/a 1 y`, "src/a"},
		"one committed":      {both + `at src/a 1 x; git commit -qam x; cd ../b; at src/a 1 y`, "src/a"},
		"new files":          {both + `echo x > 'n n'; cd ../b; echo y > 'n n'`, "n n"},
		"deleted":            {both + `rm src/a; cd ../b; at src/a 1 y`, "src/a"},
		"file and folder":    {moved + `echo x > n; cd ../b; mkdir n; echo y > n/n`, "n"},
		"renamed":            {moved + `mv src/a src/c; at src/c 9 x; cd ../b; at src/a 9 y`, "src/c"},
		"a renamed folder":   {moved + `mv docs manual; cd ../b; echo n > docs/n`, "manual/n"},
		"only with the base": {moved + `at src/a 1 x; echo x > n; cd ../b; echo x > n`, "merges"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			f.Sh(firstCommit + tools + c.script + "\nrm ~/.gitconfig")
			before := f.Picture()
			if got := conflictOf(t, f); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			f.Expect(before)
		})
	}
}

func TestARepositorysOwnCommandsDoNotRunUnasked(t *testing.T) {
	f := gittest.New(t)
	f.Sh(firstCommit + `git worktree add -q ../a; git worktree add -q ../b; echo x > ../a/src/a; echo y > ../b/src/a
		echo n > ../a/n; printf 'a filter=f=g merge=m\nn filter=p\n' > .git/info/attributes
		for key in filter.f=g.clean filter.f=g.smudge filter.p.process merge.m.driver core.fsmonitor
		do git config $key 'touch ~/ran; cat'; done
		git config filter.p.required true; git config merge.renormalize true`)
	if got := conflictOf(t, f); got != "src/a" {
		t.Errorf("the conflict is %q", got)
	}
	if _, err := os.Stat(homeOf(f).Path("ran")); err == nil {
		t.Error("a command ran")
	}
}
