package branch

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/git/gittest"
	"github.com/berth/berth/sidecar/internal/worktree"
)

func TestBaseAndForkPoint(t *testing.T) {
	// Each commit adds one file, so the changed files say which commits count as the checkout's own.
	const (
		tools = `c() { echo $1 > $1; git add $1; git commit -qm $1; }
			W=$HOME/worktrees/w; w() { git worktree add -q -b w $W $1; git -C $W rev-parse HEAD > $HOME/start; }
		`
		remote = `git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q
			git branch -qu origin/main
		`
		remoteAhead = remote + `c theirs; git push -q; git reset -q --hard HEAD~;`
	)
	for name, c := range map[string]struct{ script, recorded, want string }{
		"the base moved":      {`w; c theirs; cd $W; c own`, "main", "main/main: own"},
		"rebased on the base": {`w; c theirs; cd $W; c own; git rebase -q main`, "main", "main/main: own"},
		"the base merged in":  {`w; c theirs; cd $W; c own; git merge -q --no-edit main`, "main", "main/main: own"},
		"the base rewritten":  {`c old; w; git reset -q --hard HEAD~; cd $W; c own`, "main", "main/main: own"},
		"started ahead":       {remoteAhead + `w origin/main; cd $W; c own`, "main", "main/main: own"},
		"rebased ahead":       {remoteAhead + `w; cd $W; c own; git rebase -q origin/main`, "main", "main/main: own"},
		"landed":              {`w; cd $W; c own; git -C $OLDPWD merge -q w`, "main", "main/main: "},
		"the base deleted": {`git checkout -qb dev; c theirs; w; git checkout -q main; git branch -qD dev
			cd $W; c own`, "dev", "/main: own"},
		"main without a remote":  {`c theirs; echo 1 > own`, "", "/HEAD: own"},
		"main ahead of a remote": {remote + `c own`, "", "/origin/main: own"},
		"a pushed feature":       {remote + `git checkout -qb f; c own; git push -qu origin f`, "", "main/main: own"},
		"the remote's default": {remote + `git checkout -qb dev; c theirs; git push -q origin dev
			git remote set-head origin dev; git checkout -qb f; c own`, "", "dev/dev: own"},
		"detached":                {`git checkout -q --detach; c own`, "", "main/main: own"},
		"a worktree of a feature": {`git checkout -qb f; c theirs; w; cd $W; c own`, "", "f/f: own"},
		"a worktree of main, beside a feature": {`w; git checkout -qb f; c theirs; cd $W; c own`, "",
			"main/main: own"},
		"no default branch": {`git branch -m dev; w; cd $W; c own`, "", "dev/dev: own"},
		"no common history": {`git checkout -q --orphan f; c theirs; echo 1 > own`, "", "main/HEAD: own"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := gittest.New(t)
			f = f.In(strings.TrimSpace(f.Sh(firstCommit + tools + c.script + "\npwd")))
			if c.recorded != "" {
				start := strings.TrimSpace(string(must(os.ReadFile(f.Environ.Get("HOME") + "/start"))))
				if err := (worktree.Facts{Top: f.Dir, Base: c.recorded, Start: start}).Save(); err != nil {
					t.Fatal(err)
				}
			}
			checkout := open(t, f)
			files := strings.ReplaceAll(changesOf(t, checkout), " +1 -0", "")
			if got := fmt.Sprintf("%s/%s: %s", checkout.Base, checkout.Since, files); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
