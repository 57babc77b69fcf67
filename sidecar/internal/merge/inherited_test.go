package merge

import (
	"strings"
	"testing"
)

// beginOn makes commits on main, and has the worktree's branch begin on them.
func (s *scene) beginOn(script string) Request {
	s.main.Sh(script)
	return Request{Start: strings.TrimSpace(s.cart.Sh("git merge -q main; git rev-parse HEAD"))}
}

func TestWhatTheBaseHasDroppedDoesNotComeBack(t *testing.T) {
	for name, c := range map[string]struct {
		rewrite, want string
		squash        bool
	}{
		"reset":             {"git reset -q --hard HEAD^", "new\none\nfirst", false},
		"reset, squashed":   {"git reset -q --hard HEAD^", "new\nfirst", true},
		"amended":           {"echo safe >key; git commit -qa --amend -m safe", "new\none\nsafe\nfirst", false},
		"amended, squashed": {"echo safe >key; git commit -qa --amend -m safe", "new\nsafe\nfirst", true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			r := s.beginOn("echo secret >key; git add key; git commit -qm oops")
			r.Squash, r.Message = c.squash, "new"
			s.main.Sh(c.rewrite)
			s.refuses(r, "nothing to merge")
			s.cart.Sh("echo one >>a; git commit -qam one; echo new >new")
			s.lands(r)
			s.is(s.main, subjects+"; git grep secret || :", c.want)
			s.contains(s.output.String(), "main no longer has", "oops")
		})
	}
}

func TestAConflictWithARewrittenBaseNamesTheRebaseThatWorks(t *testing.T) {
	s := newScene(t)
	r := s.beginOn("echo secret >key; git add key; git commit -qm oops")
	s.main.Sh("git reset -q --hard HEAD^; echo main >>a; git commit -qam moved")
	s.cart.Sh("echo one >>a; git commit -qam one")
	command := "git rebase --onto main " + r.Start[:12]
	s.contains(s.refuses(r, "conflicts with main in a"), command)
	s.cart.Sh(command + " || :; echo both >a; git add a; git -c core.editor=true rebase --continue")
	s.lands(r)
	s.is(s.main, subjects, "one\nmoved\nfirst")
}

func TestCommitsThatTheBaseNeverHadLandWithTheBranch(t *testing.T) {
	s := newScene(t)
	start := s.cart.Sh("echo lower >>a; git commit -qam lower; git rev-parse HEAD")
	s.diverge()
	s.lands(Request{Start: strings.TrimSpace(start)})
	s.is(s.main, subjects, "Work on cart\none\nlower\nmoved\nfirst")
}

func TestASquashLeavesTheCommitsOfTheBasesUpstreamAsTheyAre(t *testing.T) {
	s := newScene(t)
	fetched := s.cart.Sh(`echo theirs >>b; git commit -qam theirs; git rev-parse HEAD
		git remote add origin /nowhere; git update-ref refs/remotes/origin/main HEAD; git branch -qu origin/main main
		echo one >>a; git commit -qam one; echo two >>a`)
	s.lands(Request{Squash: true, Message: "mine"})
	s.is(s.main, "git rev-parse HEAD^; "+subjects, fetched+"mine\ntheirs\nfirst")
}

func TestAMergeThatWasResetLandsAgain(t *testing.T) {
	s := newScene(t)
	r := s.beginOn("echo main >>b; git commit -qam moved")
	s.cart.Sh("echo one >>a; git commit -qam one")
	s.lands(r)
	s.main.Sh("git reset -q --hard HEAD^")
	s.lands(r)
	s.is(s.main, subjects, "one\nmoved\nfirst")
}
