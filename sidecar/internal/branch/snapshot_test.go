package branch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/git/gittest"
)

const firstCommit = `git init -q; mkdir src docs; seq 10 > src/a; echo b > docs/b; echo '*.log' > .gitignore
	git add .; git commit -qm first
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, f gittest.Folder) Checkout {
	t.Helper()
	return must(Open(t.Context(), home.Home(f.Environ.Get("HOME")), f.Environ, f.Dir))
}

// changesOf describes what a checkout has changed, in one line.
func changesOf(t *testing.T, c Checkout) string {
	t.Helper()
	snapshot := must(c.Snapshot(t.Context()))
	var parts []string
	for _, stat := range must(Diff{From: c.Fork, To: snapshot.Tree}.Numstat(t.Context(), c.Git)) {
		parts = append(parts, fmt.Sprintf("%s +%d -%d", strings.TrimPrefix(stat.From+">"+stat.Path, ">"),
			stat.Added, stat.Removed))
	}
	for _, omission := range snapshot.Omitted {
		parts = append(parts, omission.Path+" "+omission.Reason)
	}
	return strings.Join(parts, ", ")
}

func TestSnapshotIsRightAndChangesNothing(t *testing.T) {
	const submodule = `git init -q ../lib; (cd ../lib; echo 1 > l; git add .; git commit -qm l)
		git submodule -q add ../lib lib; git commit -qm lib
	`
	for name, c := range map[string]struct{ script, want string }{
		"clean":   {`echo x > a.log`, ""},
		"staged":  {`echo 11 >> src/a; git add .; echo 12 >> src/a; echo n > n; git add -N n`, "n +1 -0, src/a +2 -0"},
		"renamed": {`mv src/a src/c; rm docs/b`, "docs/b +0 -1, src/a>src/c +0 -0"},
		"edited within the second of the index": {
			`git config core.trustctime false; touch -t 202001010000 docs/b; git add .
			echo c > docs/b; touch -t 202001010000 docs/b .git/index`, "docs/b +1 -1"},
		"odd names": {`for n in ' s p' -x ':(top)*' "$(printf 'n\nl\tt')"; do echo 1 > "./$n"; done`,
			" s p +1 -0, -x +1 -0, :(top)* +1 -0, n\nl\tt +1 -0"},
		"a link for a folder, a folder for a file": {`rm -r docs src/a; ln -s src docs; mkdir src/a; echo x > src/a/x`,
			"docs +1 -0, docs/b +0 -1, src/a +0 -10, src/a/x +1 -0"},
		"conflicts": {`git checkout -qb x; echo x > docs/b; echo 11 >> src/a; git commit -qam x; git checkout -q main
			echo y > docs/b; git rm -q src/a; git commit -qam y; git merge -q x >/dev/null || rm src/a`,
			"docs/b +4 -0"},
		"sparse": {`git sparse-checkout set src; echo 11 >> src/a; mkdir far; echo f > far/f`,
			"far/f +1 -0, src/a +1 -0"},
		"sparse index": {`git sparse-checkout set --sparse-index src; mkdir docs; echo f > docs/f`, "docs/f +1 -0"},
		"split index":  {`git config core.splitIndex true; git update-index --split-index; seq 3 > n`, "n +3 -0"},
		"line endings": {`git config core.autocrlf input; git config core.safecrlf true; printf 'b\r\nc\r\n' > docs/b`,
			"docs/b +1 -0"},
		"nested repositories": {`git init -q empty; git clone -q . full`,
			"empty/ is a git repository of its own, full/ is a git repository of its own"},
		"a submodule that moved": {submodule + `cd lib; git commit -qm m --allow-empty`, "lib +1 -1"},
		"a submodule with edits": {submodule + `echo 2 > lib/l`,
			"lib is a submodule with uncommitted changes"},
		"a submodule that is not checked out": {submodule + `git submodule -q deinit lib`, ""},
		"no commit":                           {`rm -rf .git src .gitignore; git init -q`, "docs/b +1 -0"},
		"LFS": {`git lfs install >/dev/null; git lfs track '*.bin' >/dev/null; seq 99 | tee same.bin > new.bin
			git add .; git commit -qm lfs; touch same.bin; seq 500 > new.bin`, "new.bin +2 -2"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if _, err := exec.LookPath("git-lfs"); name == "LFS" && err != nil && os.Getenv("CI") == "" {
				t.Skip("git-lfs is not installed")
			}
			f := gittest.New(t)
			f.Sh(firstCommit + c.script)
			before := f.Picture()
			if got := changesOf(t, must(open(t, f).WritingTo(t.TempDir()))); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			f.Expect(before)
		})
	}
}

func TestOpenInOddFolders(t *testing.T) {
	f := gittest.New(t)
	if _, err := Open(t.Context(), "", f.Environ, f.Dir); !errors.Is(err, ErrNoCheckout) {
		t.Errorf("outside a repository: %v", err)
	}
	const name = "a:\"b\nc"
	f.Sh("mkdir '" + name + "'")
	f = f.In(name)
	f.Sh(firstCommit + "echo 11 >> src/a")
	c := must(open(t, f.In("docs")).WritingTo(t.TempDir()))
	if got := changesOf(t, c); c.Top != f.Dir || c.Prefix != "docs/" || got != "src/a +1 -0" {
		t.Errorf("top %q, prefix %q, changes %q", c.Top, c.Prefix, got)
	}
}

func TestPatchOfSomePathsIgnoresThePersonsSettings(t *testing.T) {
	f := gittest.New(t)
	f.Sh(firstCommit + `git config diff.noprefix true; git config diff.external false; echo é > docs/é; rm src/a`)
	c := open(t, f)
	diff := Diff{From: c.Fork, To: must(c.Snapshot(t.Context())).Tree, Paths: []string{"docs"}}
	patch := string(must(diff.Patch(t.Context(), c.Git)))
	if !strings.HasSuffix(patch, "+++ b/docs/é\n@@ -0,0 +1 @@\n+é\n") {
		t.Errorf("got\n%s", patch)
	}
}
