package merge

import "testing"

func TestWhichBranchesAreMerged(t *testing.T) {
	const squash = "git merge -q --squash cart; git commit -qm squashed; "
	for name, c := range map[string]struct {
		main   string
		merged bool
	}{
		"not at all":         {"", false},
		"in part":            {"git cherry-pick cart^", false},
		"with a conflict":    {"echo other >>a; git commit -qam other", false},
		"by a merge":         {"git merge -q --no-edit cart", true},
		"by a rebase":        {"git cherry-pick cart^ cart", true},
		"by a squash":        {squash, true},
		"and edited since":   {squash + "echo other >a; git commit -qam other", true},
		"and worked on more": {squash + "cd ../cart; echo more >>a; git commit -qam more", false},
		"only upstream": {squash + `git remote add origin /nowhere; git update-ref refs/remotes/origin/main HEAD
			git branch -qu origin/main; git reset -q --hard HEAD^`, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.cart.Sh("echo one >>a; git commit -qam one; echo two >two; git add two; git commit -qm two")
			s.main.Sh("echo main >>b; git commit -qam moved; " + c.main)
			b, err := BranchOf(t.Context(), s.cart.Environ, s.cart.Dir, "main")
			if err != nil || b.Merged != c.merged || !b.Worked {
				t.Errorf("got merged %v, worked %v, %v", b.Merged, b.Worked, err)
			}
		})
	}
}

func TestADeletedBranchLeavesItsWorkInABackup(t *testing.T) {
	s := newScene(t)
	if b, err := BranchOf(t.Context(), s.cart.Environ, s.cart.Dir, "main"); err != nil || b.Worked {
		t.Fatalf("a new branch: worked %v, %v", b.Worked, err)
	}
	s.diverge()
	s.main.Sh("git update-ref refs/berth/backup/old/20010101-000000 HEAD")
	b, err := BranchOf(t.Context(), s.cart.Environ, s.cart.Dir, "main")
	if err == nil {
		err = b.BackUpFiles(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := b.Delete(t.Context()); err == nil {
		t.Fatal("a branch that is checked out was deleted")
	}
	s.main.Sh("git worktree remove --force ../cart")
	backup, err := b.Delete(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	s.is(s.main, "git for-each-ref --format='%(refname)'; git show "+backup+":new/file",
		backup+"\nrefs/heads/main\nnew")
}

func TestTheMainLineIsNeverDeleted(t *testing.T) {
	s := newScene(t)
	s.main.Sh("git switch -qc feature; git -C ../cart switch -q main")
	b, err := BranchOf(t.Context(), s.cart.Environ, s.cart.Dir, "feature")
	s.main.Sh("git worktree remove ../cart")
	if _, refusal := b.Delete(t.Context()); err != nil || !b.Merged || refusal == nil {
		t.Fatalf("merged %v, %v; the deletion gave %v", b.Merged, err, refusal)
	}
	s.main.Sh("git rev-parse --verify main")
}

func TestAWorktreeInTheMiddleOfARebaseHasItsBranch(t *testing.T) {
	s := newScene(t)
	s.main.Sh("echo main >>a; git commit -qam moved")
	s.cart.Sh("echo cart >>a; git commit -qam cart; git rebase main || :")
	b, err := BranchOf(t.Context(), s.cart.Environ, s.cart.Dir, "main")
	if err != nil || b.Name != "cart" || b.Merged {
		t.Fatalf("got the branch %q, merged %v, %v", b.Name, b.Merged, err)
	}
}
