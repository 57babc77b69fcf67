package checkpoint

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/git"
)

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Whatever turns do, undos and redos lead back to the pictures taken on the way.
func TestRandomHistories(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, r := rand.New(rand.NewPCG(seed, 0)), newRig(t, "")
			r.limits.packs = 4
			var turns []string
			pictures := []string{r.Picture()}
			for range 12 {
				turn := r.nextID()
				r.must(r.Begin(t.Context(), turn, "p1"))
				for range 1 + random.IntN(5) {
					mutate(random, r)
				}
				r.must(r.End(t.Context(), turn))
				turns, pictures = append(turns, turn), append(pictures, r.Picture())
				if random.IntN(2) == 0 {
					continue
				}
				back := random.IntN(len(turns))
				undo := r.undo(turns[back:]...)
				r.Expect(pictures[back])
				if random.IntN(3) == 0 {
					turns, pictures = turns[:back], pictures[:back+1]
				} else {
					r.undo(undo)
					r.Expect(pictures[len(turns)])
				}
			}
		})
	}
}

// mutate uses few names, so that files, links and folders keep colliding.
func mutate(random *rand.Rand, r rig) {
	path := r.Dir
	for range 1 + random.IntN(3) {
		if info, err := os.Lstat(path); err != nil || !info.IsDir() {
			r.must(os.RemoveAll(path))
			r.must(os.Mkdir(path, pick[fs.FileMode](random, 0o755, 0o700)))
		}
		path = filepath.Join(path, pick(random, "a", "b", "a.b"))
	}
	r.must(os.RemoveAll(path))
	switch random.IntN(5) {
	case 0:
		r.must(os.Symlink(pick(random, "a", "..", "nowhere"), path))
	case 1:
		r.must(os.Mkdir(path, 0o750))
	case 2, 3:
		r.must(os.WriteFile(path, []byte(pick(random, "", "1\n", "2\n", "\r\n\x00")),
			pick[fs.FileMode](random, 0o644, 0o755, 0o400)))
	}
}

// git is the judge of what ignore rules mean.
func TestIgnoreRulesMatchGit(t *testing.T) {
	t.Parallel()
	r := newRig(t, `git init -q; for d in . a b a/a a/b a/b/a; do mkdir -p $d
		for f in c ab a.c b.c 'c ' '#' '!c' '[c' ']' '*' - 1 é; do : > "$d/$f"; done; done`)
	random, all := rand.New(rand.NewPCG(1, 0)), git.Split(r.Sh("git ls-files -z --others"))
	atoms := []string{
		"a", "b", "c", "a", "b", "*", "*", "**", "?", "??", "*.c", "a*", "*b*", "[ab]", "[!a]", "[^a-b]*", "[]-]",
		"[a-]", "[^/]*", "[c-a]",
		"[[:digit:]]", "[[:alpha:][:punct:]]", "[c", `\[c`, `\*`, `c\ `, "c ", `\#`, "#", `\!c`, `c\`, "",
	}
	for range 100 {
		var texts []string
		for _, dir := range []string{".", "a"} {
			var text string
			for range 1 + random.IntN(4) {
				text += pick(random, "", "", "", "!", "/", "!/") + pick(random, atoms...)
				for range pick(random, 0, 0, 1, 1, 2) {
					text += "/" + pick(random, atoms...)
				}
				text += pick(random, "\n", "\n", "/\n", "\r\n", "  \n")
			}
			r.must(os.WriteFile(r.In(dir).In(".gitignore").Dir, []byte(text), 0o600))
			texts = append(texts, text)
		}
		want := git.Split(r.Sh("git ls-files -z --others --exclude-standard"))
		inner := rules{}.with("", texts[0]).with("a/", texts[1])
		for _, path := range all {
			hidden := false
			for _, name := range append(slices.Collect(parents(path)), path) {
				rs := rules{}.with("", texts[0])
				if strings.HasPrefix(name, "a/") {
					rs = inner
				}
				hidden = hidden || rs.ignore(name, name != path)
			}
			if hidden == slices.Contains(want, path) {
				t.Fatalf("with %q in . and a, git disagrees that %q is ignored: %v", texts, path, hidden)
			}
		}
	}
}
