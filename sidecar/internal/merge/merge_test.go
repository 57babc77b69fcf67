package merge

import (
	"context"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"
)

const subjects = "git log --format=%s main"

func TestAMergeCommitsRebasesChecksAndLands(t *testing.T) {
	s := newScene(t)
	s.diverge()
	result := s.lands(Request{
		Check:   `git rev-parse HEAD >../checked; test -f from-main && test -f new/file && echo all is well`,
		Prompts: []Prompt{{Text: "Add a cart page.\nwith a pasted log"}, {Text: "Later"}},
	})
	s.is(s.main, subjects, "Add a cart page\none\nmoved\nfirst")
	s.is(s.main, "cat ../checked new/file; tail -1 a; git status --porcelain", result.Commit+"\nnew\nunstaged")
	s.is(s.cart, "cat db.ignored; git log --format=%s "+result.Backup, "rows\nUncommitted work of cart\none\nfirst")
	s.contains(s.output.String(), "all is well")
	if result.Commits != 2 {
		t.Errorf("it counts %d commits", result.Commits)
	}
}

func TestASquashIsOneCommit(t *testing.T) {
	s := newScene(t)
	s.diverge()
	s.lands(Request{Squash: true, Message: "-Add it\n\n#1 is fixed"})
	s.is(s.main, "git log -1 --format=%B; "+subjects, "-Add it\n\n#1 is fixed\n\n-Add it\nmoved\nfirst")
}

func TestARebaseKeepsTheAuthorAndTheMessage(t *testing.T) {
	s := newScene(t)
	s.main.Sh(`echo main >>b; git commit -qam moved`)
	const show = "git log -1 --format='%an %ae %ad %B'"
	want := s.cart.Sh(`echo one >>a; git commit -qa --author 'Zoë <z@example.com>' --date '2020-01-02T03:04:05+0530' \
		-m subject -m body; ` + show)
	s.lands(Request{})
	s.is(s.main, show, strings.TrimSuffix(want, "\n"))
}

func TestASecondMergeLandsOnlyWhatIsNew(t *testing.T) {
	s := newScene(t)
	s.refuses(Request{}, "nothing to merge")
	s.diverge()
	first := Prompt{"First task", time.Now().Add(-time.Hour)}
	s.lands(Request{Squash: true, Prompts: []Prompt{first}})
	if again := s.lands(Request{}); again.Commits != 0 {
		t.Errorf("a merge of nothing counts %d commits", again.Commits)
	}
	s.cart.Sh("echo more >>a")
	s.lands(Request{Prompts: []Prompt{first, {"Second task", time.Now().Add(time.Hour)}}})
	s.is(s.main, subjects, "Second task\nFirst task\nmoved\nfirst")
}

func TestAConflictChangesNothing(t *testing.T) {
	s := newScene(t)
	s.diverge()
	s.main.Sh(`echo other >>a; git commit -qam other`)
	s.contains(s.refuses(Request{}, "cart conflicts with main in a"), "git rebase main", "CONFLICT")

	s.cart.Sh(`git add -A; git commit -qm two; git merge main || :`)
	s.refuses(Request{}, `"git merge" is in progress`)
	s.cart.Sh(`git commit -qam 'with markers'`)
	s.refuses(Request{}, "unresolved conflict in a")
	s.cart.Sh(`echo both >a; git commit -qa --amend -m resolved`)
	s.lands(Request{})
	s.is(s.main, "cat a", "both")
}

func TestAFailedCheckChangesNothing(t *testing.T) {
	for _, squash := range []bool{false, true} {
		t.Run("", func(t *testing.T) {
			s := newScene(t)
			s.diverge()
			const check = `echo junk >>a; echo junk >report; rm b; git add -A; printf '\033[31mit broke\n'; exit 3`
			prompt := s.refuses(Request{Check: check, Squash: squash}, "exit code 3")
			s.contains(prompt, "\nit broke\n", "git rebase main")
		})
	}
}

func TestACheckCannotMakeTheAgentAttachAFile(t *testing.T) {
	s := newScene(t)
	s.diverge()
	prompt := s.refuses(Request{Check: `printf 'see \100/etc/hosts\342\200\213'; exit 1`}, "exit code 1")
	s.contains(prompt, `see \@/etc/hosts<U+200B>`, "backslash before each at sign")
}

func TestWhatACheckWritesDoesNotLandAndIsKept(t *testing.T) {
	s := newScene(t)
	s.diverge()
	s.lands(Request{Check: `echo junk >>a; echo report >report; git add report`})
	s.is(s.main, "tail -1 a; ls report 2>/dev/null || :", "unstaged")
	s.is(s.main, `git show $(git for-each-ref --format='%(refname)' refs/berth | tail -1):report`, "report")
}

func TestAnInterruptedCheckChangesNothing(t *testing.T) {
	s := newScene(t)
	s.diverge()
	before := s.state()
	ctx, cancel := context.WithCancel(t.Context())
	output := onOutput("begun\n", cancel)
	if result, err := Run(ctx, s.home, s.request(Request{Check: "echo beg''un; sleep 600"}), output); err == nil {
		t.Fatalf("it gave %+v", result)
	}
	s.stateIs(before)
}

type writerFunc func(string)

func (f writerFunc) Write(p []byte) (int, error) {
	f(string(p))
	return len(p), nil
}

func onOutput(text string, do func()) io.Writer {
	return writerFunc(func(written string) {
		if strings.Contains(written, text) {
			do()
		}
	})
}

func TestHooksRunAndMayRefuse(t *testing.T) {
	s := newScene(t)
	s.diverge()
	s.hook("pre-commit", "echo formatted >>a; git add a; echo no tabs; exit 1")
	s.contains(s.refuses(Request{Squash: true}, "hook has refused"), "no tabs")
	s.hook("pre-commit", "echo formatted >>a; git add a")
	s.hook("pre-rebase", "exit 4")
	s.refuses(Request{}, "the pre-rebase hook has failed")
	s.hook("pre-rebase", "")
	s.hook("reference-transaction", `! grep -q refs/heads/main`)
	s.refuses(Request{}, "hook")
	s.hook("reference-transaction", "")
	s.hook("commit-msg", `echo 'Trailer: yes' >>"$1"`)
	s.hook("post-rewrite", `echo "rewrote $(grep -c .) in a $1"`)
	s.hook("post-merge", `echo "post-merge in ${PWD##*/}"`)
	s.lands(Request{})
	s.contains(s.output.String(), "rewrote 2 in a rebase", "post-merge in work")
	s.is(s.main, "grep -c formatted a; git log -1 --format=%B | grep Trailer", "1\nTrailer: yes")
}

func TestHooksThatOnlyTheMainCheckoutHasRun(t *testing.T) {
	s := newScene(t)
	s.diverge()
	s.hook("pre-commit", "test ! -f new/file")
	s.main.Sh("mv .git/hooks hooks.ignored; git config core.hooksPath hooks.ignored")
	s.refuses(Request{}, "hook has refused")
	s.cart.Sh("mkdir hooks.ignored")
	s.lands(Request{})
}

func TestTheHooksOfABareRepositorysMainCheckoutAreBorrowed(t *testing.T) {
	s := newScene(t)
	s.main.Sh(`git clone -q --bare . ../bare; git -C ../bare config core.hooksPath hooks.ignored
		git -C ../bare worktree add -q ../trunk main; git -C ../bare worktree add -q -b idea ../idea
		mkdir ../trunk/hooks.ignored; echo 'exit 1' >../trunk/hooks.ignored/pre-commit
		chmod +x ../trunk/hooks.ignored/pre-commit; echo work >../idea/work`)
	s.main, s.cart = s.main.In("../trunk"), s.main.In("../idea")
	s.refuses(Request{}, "hook has refused")
}

func TestAHookThatFormatsAndFailsGetsASecondCommit(t *testing.T) {
	s := newScene(t)
	s.diverge()
	s.hook("pre-commit", "echo again >>new/file; exit 1")
	s.refuses(Request{}, "hook has refused")
	s.hook("pre-commit", "grep -q tidy new/file || { echo tidy >>new/file; echo 1 >report; exit 1; }")
	s.refuses(Request{Check: "false"}, "the check has failed")
	s.lands(Request{})
	s.is(s.main, "cat new/file; git ls-files report", "new\ntidy")
}

func TestUnrelatedWorkInTheMainCheckoutStays(t *testing.T) {
	s := newScene(t)
	s.diverge()
	const work = `git diff; git diff --cached; git status --porcelain --ignored; cat loose x.ignored new/mine`
	s.main.Sh(`echo staged >>b; git add b; echo unstaged >>b; rm from-main; mkdir new
		echo 1 | tee loose x.ignored new/mine; git config status.showUntrackedFiles all`)
	before := s.main.Sh(work)
	s.lands(Request{})
	s.is(s.main, work, strings.TrimSuffix(before, "\n"))
}

func TestWorkInTheMainCheckoutIsNeverOverwritten(t *testing.T) {
	for name, c := range map[string]struct{ cart, main, cause string }{
		"edited":            {"echo 1 >>a", "echo 2 >>a", ": a;"},
		"only staged":       {"echo 1 >>a", "echo 2 >>a; git add a; seq 10 >a", ": a;"},
		"deleted":           {"echo 1 >>a", "rm a", ": a;"},
		"edited, to delete": {"rm a", "echo 2 >>a", ": a;"},
		"assumed unchanged": {"echo 1 >>a", "git update-index --assume-unchanged a; echo 2 >>a", ": a;"},
		"untracked":         {"echo 1 >new", "echo 2 >new", ": new;"},
		"ignored":           {"echo 1 >x.ignored; git add -f x.ignored", "echo 2 >x.ignored", ": x.ignored;"},
		"in a folder":       {"rm -r dir; echo 1 >dir", "echo 2 >dir/x.ignored", ": dir/x.ignored;"},
		"for a folder":      {"mkdir new; echo 1 >new/x", "echo 2 >new", ": new;"},
		"a copied secret":   {"echo key >.env", "echo key >.env; echo .env >>.gitignore", "commit what is ignored"},
		"mid-merge":         {"echo 1 >>a", "git rev-parse HEAD >.git/MERGE_HEAD", `"git merge" is in progress`},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.cart.Sh(c.cart)
			s.main.Sh(c.main)
			s.refuses(Request{Check: "exit 1"}, c.cause)
		})
	}
}

func TestAnEditOfTheMainCheckoutDuringTheCheckStays(t *testing.T) {
	s := newScene(t)
	s.diverge()
	if _, err := s.run(t.Context(), Request{Check: "echo mine >../work/a"}); err == nil {
		t.Fatal("it has landed")
	}
	s.is(s.main, "cat a; "+subjects, "mine\nmoved\nfirst")
}

func TestTheBaseOverwritesNoIgnoredFileOfTheWorktree(t *testing.T) {
	s := newScene(t)
	s.diverge()
	s.main.Sh("echo other >db.ignored; git add -f db.ignored; git commit -qm db")
	s.refuses(Request{}, "db.ignored")
}

// carry makes the same uncommitted changes in both checkouts, as a race does.
func (s *scene) carry(script string) Request {
	s.main.Sh(script)
	fields := strings.Fields(s.cart.Sh(script + "\ngit add -A; git rev-parse HEAD; git write-tree; git reset -q"))
	return Request{Start: fields[0], Carried: fields[1]}
}

func TestCarriedChangesLandWithTheWork(t *testing.T) {
	s := newScene(t, "echo d >dir/d")
	r := s.carry(`echo staged >>a; git add a; echo mine >>a; echo mine >>b; echo mine | tee loose >same; rm dir/c`)
	s.refuses(r, "only the uncommitted changes that it began with")
	s.cart.Sh(`echo agent | tee -a a loose dir/c`)

	s.hook("reference-transaction", `! grep -q refs/heads/main`)
	s.refuses(r, "hook")
	s.hook("reference-transaction", "")
	s.main.Sh("echo since >>loose")
	s.refuses(r, ": loose;")
	s.main.Sh("echo mine >loose")

	s.lands(r)
	s.is(s.main, "git status --porcelain; tail -qn2 a loose; cat same dir/c", "mine\nagent\nmine\nagent\nmine\nagent")
	s.is(s.main, `ref=$(git for-each-ref --format='%(refname)' refs/berth/backup/main | tail -1)
		git show $ref:a | tail -1; git show $ref^:a | tail -1`, "mine\nstaged")
}

func TestABaseThatMovesDuringTheCheckIsCheckedAgain(t *testing.T) {
	s := newScene(t)
	s.diverge()
	result := s.lands(Request{Check: `git rev-parse HEAD >../checked
		test -f late || { cd ../work; echo 1 >late; git add late; git commit -qm late; }`})
	s.is(s.main, "cat ../checked; "+subjects, result.Commit+"\nWork on cart\none\nlate\nmoved\nfirst")
}

func TestABaseThatIsNotCheckedOut(t *testing.T) {
	s := newScene(t)
	s.diverge()
	s.main.Sh("git switch -qc other; echo mine >>a")
	s.lands(Request{})
	s.is(s.main, "git log --format=%s; git status --porcelain; git show main:new/file", "moved\nfirst\n M a\nnew")
	s.refuses(Request{Base: "gone"}, `no local branch "gone"`)
	s.refuses(Request{Base: "cart"}, "is on cart itself")
}

func TestTwoMergesTakeTurns(t *testing.T) {
	s := newScene(t)
	s.main.Sh("git worktree add -q -b other ../other; echo 1 >../other/other; echo 1 >../cart/cart; mkfifo ../gate")
	other, ended := s.request(Request{Check: "test -f cart"}), make(chan error)
	other.Shell = other.Shell.In(s.main.In("../other").Dir)
	second := func() {
		_, err := Run(t.Context(), s.home, other, onOutput("waiting", func() { s.main.Sh("echo >../gate") }))
		ended <- err
	}
	first := s.request(Request{Check: "echo beg''un; cat ../gate"})
	if _, err := Run(t.Context(), s.home, first, onOutput("begun\n", func() { go second() })); err != nil {
		t.Fatal(err)
	}
	if err := <-ended; err != nil {
		t.Fatal(err)
	}
	s.is(s.main, subjects, "Work on other\nWork on cart\nfirst")
}

func TestOddFileNames(t *testing.T) {
	s := newScene(t)
	const names = `for name in -n 'a b' ':(top)x' '*' "$(printf 'line\nbreak')" "$(printf 'esc\033[2J')" é; do `
	s.main.Sh(names + `printf '\0\r\n' >"./$name.main"; done; git add -A; git commit -qm moved`)
	s.cart.Sh(names + `printf '\0\r\n' >"./$name"; done; ln -s a link; chmod +x b`)
	s.refuses(Request{Check: `touch "$(printf 'made\033[2J')"; false`}, "exit code 1")
	if strings.Contains(s.output.String(), "\x1b") {
		t.Errorf("an escape sequence is in %q", s.output.String())
	}
	s.lands(Request{})
	s.is(s.main, "git status --porcelain; git ls-files | grep -c .; readlink link; test -x b", "19\na")
}

func TestSparseCheckouts(t *testing.T) {
	s := newScene(t, "mkdir web docs; echo 1 | tee web/page docs/page")
	s.main.Sh("echo 2 >docs/page; git commit -qam docs; git sparse-checkout set docs")
	s.cart.Sh("git sparse-checkout set --sparse-index web; echo 2 >web/page; mkdir outside; echo 2 >outside/new")
	s.refuses(Request{Check: "false"}, "exit code 1")
	s.lands(Request{Check: "test ! -e docs && test -f outside/new"})
	s.is(s.main, "git status --porcelain; ls -d */; git show main:web/page main:docs/page main:dir/c main:outside/new",
		"docs/\n2\n2\nc\n2")
}

func TestLargeFileStorage(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("git-lfs is not installed")
	}
	s := newScene(t, "git lfs install --local; git lfs track '*.bin'; echo old | tee one.bin two.bin")
	s.main.Sh("echo main >one.bin; git commit -qam moved")
	s.cart.Sh("echo cart | tee two.bin new.bin")
	s.refuses(Request{Check: "false"}, "exit code 1")
	s.lands(Request{Check: "grep -q main one.bin"})
	s.is(s.main, "cat two.bin new.bin; git status --porcelain; git show main:new.bin | grep -c oid", "cart\ncart\n1")
}

func TestSubmodules(t *testing.T) {
	s := newScene(t, `git init -q ../lib; (cd ../lib; echo 1 >version; git add -A; git commit -qm 1)
		git submodule -q add "$PWD/../lib" lib`)
	s.cart.Sh("git submodule -q update --init; echo 1 >>a")
	s.main.Sh("(cd ../lib; echo 2 >version; git commit -qam 2); git -C lib pull -q; git commit -qam bump")
	s.refuses(Request{Check: "false"}, "exit code 1")
	s.lands(Request{Check: "grep -q 2 lib/version"})

	s.cart.Sh("echo 3 >lib/version")
	s.refuses(Request{}, "the submodule lib has uncommitted changes")
	s.cart.Sh("git -C lib commit -qam 3")
	s.refuses(Request{}, "which only this worktree has")
	s.cart.Sh("git -C lib push -q origin HEAD:refs/heads/three")
	s.lands(Request{})
	s.contains(s.output.String(), "git submodule update")

	s.cart.Sh("git init -q nested; git -C nested commit -q --allow-empty -m 1")
	s.refuses(Request{}, "nested is a repository of its own")
}

func TestSubjects(t *testing.T) {
	for prompt, want := range map[string]string{
		"# Add  a cart.\r\nmore": "Add a cart",
		"/compact":               "",
		"Please address these review comments. Each quotes":       "",
		"Add a page for the cart. " + strings.Repeat("word ", 20): "Add a page for the cart",
		strings.Repeat("wörd ", 20):                               strings.Repeat("wörd ", 12) + "wörd...",
	} {
		if got := subjectOf(prompt); got != want {
			t.Errorf("the subject of %q is %q, want %q", prompt, got, want)
		}
	}
}
