package merge

import (
	"fmt"
	"strings"
	"testing"
)

// dyingGit counts down the commands that change something. After the last of them, no git works any more.
const dyingGit = `#!/bin/sh
PATH=${PATH#*:}
test -e "$HOME/dead" && exit 137
git "$@"; code=$?
case " $* " in *" update-ref "*|*" commit "*|*" read-tree "*|*" checkout-index "*)
	read -r left <"$HOME/left"; echo $((left-1)) >"$HOME/left"
	test "$left" = 1 && touch "$HOME/dead" && exit 137
esac
exit $code`

func TestAMergeThatDiesAfterAnyGitCommandEndsInTheOldStateOrTheNew(t *testing.T) {
	for name, prepare := range map[string]string{
		"whole":  "",
		"sparse": "git sparse-checkout set dir",
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.cart.Sh(prepare)
			s.diverge()
			s.main.Sh("echo mine >>b; mkdir ../bin")
			s.main.Sh("cat >../bin/git <<'END'\n" + dyingGit + "\nEND\nchmod +x ../bin/git")
			before, deaths := s.state(), 0
			for ; ; deaths++ {
				s.main.Sh(fmt.Sprintf("echo %d >~/left", deaths+1))
				r := s.request(Request{Squash: true})
				r.Shell.Environ = r.Shell.Environ.With("PATH", s.main.In("../bin").Dir+":"+r.Shell.Environ.Get("PATH"))
				_, _ = Run(t.Context(), s.home, r, &s.output)
				s.main.Sh("rm ~/dead; echo 0 >~/left")
				result, err := Landed(t.Context(), s.home, r)
				if err != nil {
					t.Fatal(err)
				}
				if result.Commit != "" {
					s.is(s.cart, "git status --porcelain; git rev-parse HEAD", result.Commit)
					break
				}
				s.stateIs(before)
			}
			s.nothingIsLeft()
			s.is(s.main, "git status --porcelain; cat new/file; "+subjects, " M b\nnew\nWork on cart\nmoved\nfirst")
			if deaths < 6 {
				t.Errorf("it died only %d times before it landed:\n%s", deaths, strings.TrimSpace(s.output.String()))
			}
		})
	}
}
