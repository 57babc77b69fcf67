package merge

import "testing"

// checked runs a script in the worktree as a race runs a check, and returns the notice.
func (s *scene) checked(script string) string {
	s.t.Helper()
	before, err := NoteBeforeCheck(s.t.Context(), s.cart.Environ, s.cart.Dir)
	if err != nil {
		s.t.Fatal(err)
	}
	s.cart.Sh(script)
	notice, err := before.SetAsideNewFiles(s.t.Context())
	if err != nil {
		s.t.Fatal(err)
	}
	return notice
}

func TestOnlyTheNewFilesOfACheckAreSetAside(t *testing.T) {
	s := newScene(t)
	s.cart.Sh("echo work >new")
	notice := s.checked("mkdir out; echo 90% >out/coverage; echo x >cache.ignored; echo edit >>a; mv dir/c moved")
	s.contains(notice, "the check: out/coverage; ", "refs/berth/backup/cart/")
	s.is(s.cart, "git status --porcelain --ignored", " M a\n D dir/c\n?? moved\n?? new\n!! cache.ignored")
	s.is(s.cart, `git show "$(git for-each-ref --format='%(refname)' refs/berth/backup):out/coverage"`, "90%")
}

func TestNothingIsSetAsideAfterACommitOrDuringAMerge(t *testing.T) {
	s := newScene(t)
	notices := s.checked("echo x >one; git add one; git commit -qm one")
	lock, err := lockWorktree(t.Context(), s.cart.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer lock.Close()
	notices += s.checked("echo x >two")
	if notices != "" {
		t.Errorf("got the notice %q", notices)
	}
	s.is(s.cart, "cat one two", "x\nx")
}
