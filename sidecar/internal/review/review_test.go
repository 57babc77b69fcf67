package review

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/git/gittest"
	"github.com/berth/berth/sidecar/patch"
)

// A project is a repository whose main has the file f, with the numbers to 30. It is on the branch work.
type project struct {
	gittest.Folder
	t *testing.T
}

// newProject runs one script before the first commit, and one on the branch. In both, "put N TEXT" sets a line of f.
func newProject(t *testing.T, onMain, onBranch string) project {
	t.Parallel()
	p := project{gittest.New(t), t}
	p.sh("git init -q; seq 30 >f\n" + onMain)
	p.sh("git add -A; git commit -qm first; git checkout -qb work\n" + onBranch)
	return p
}

func (p project) sh(script string) string {
	p.t.Helper()
	return p.Sh(`put() { sed "$1s/.*/$2/" ${3:-f} >../new; cat ../new >${3:-f}; }` + "\n" + script)
}

func (p project) home() home.Home { return home.Home(p.Environ.Get("HOME")) }

func (p project) folder() Folder { return Folder{Pane: "p1", Dir: p.Dir, Environ: p.Environ} }

func (p project) read(reviewed []byte) Changes {
	p.t.Helper()
	changes, err := Read(p.t.Context(), p.home(), Request{Folder: p.folder(), WithNew: true, Reviewed: reviewed})
	if err != nil {
		p.t.Fatal(err)
	}
	return changes
}

func (p project) parse(text []byte) []patch.File {
	p.t.Helper()
	files, err := patch.Parse(string(text))
	if err != nil {
		p.t.Fatal(err)
	}
	return files
}

// summary returns each file's name with its changed lines.
func (p project) summary(text []byte) string {
	var words []string
	for _, file := range p.parse(text) {
		words = append(words, file.New.Path+":")
		for _, hunk := range file.Hunks {
			for _, line := range hunk.Lines {
				if line.Kind != patch.Context {
					words = append(words, fmt.Sprintf("%c%s", line.Kind, strings.TrimSpace(line.Text)))
				}
			}
		}
	}
	return strings.Join(words, " ")
}

func TestAReviewHasEverythingAndLeavesNoTrace(t *testing.T) {
	p := newProject(t, "echo ignored >.gitignore", `put 2 committed; git commit -qam two; put 15 staged; git add f
		put 29 edited; echo x >untracked; echo x >ignored
		git config color.ui always; git config diff.noprefix true; git config diff.external false`)
	before := p.Picture()
	const want = "f: -2 +committed -15 +staged -29 +edited untracked: +x"
	if got := p.summary(p.read(p.read(nil).Whole).Whole); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	p.Expect(before)
}

func TestWhatIsNewSinceAReview(t *testing.T) {
	const rebase = "git add -A; git commit -qm work; git checkout -q main; %s; git add -A; git commit -qm theirs; " +
		"git checkout -q work; git rebase -q -X theirs main; "
	for name, c := range map[string]struct{ reviewed, then, want string }{
		"nothing":               {"put 2 a; echo x >n", "", ""},
		"after an empty review": {"", "put 2 a", "f: -2 +a"},
		"only a commit":         {"put 2 a; echo x >n", "git add -A; git commit -qm work; git gc -q --prune=now", ""},
		"the same line again":   {"put 2 a; put 20 b", "put 2 c", "f: -a +c"},
		"an added file changes": {"echo x >n", "echo y >>n", "n: +y"},
		"a change taken back":   {"put 2 a; echo x >n", "git checkout -q f; rm n", "f: -a +2 n: -x"},
		"a deleted file":        {"rm f", "echo x >n", "n: +x"},
		"a rename":              {"mv f g", "put 2 a g", "g: -2 +a"},
		"a mode":                {"chmod +x f", "", ""},
		"a binary file stays":   {`printf '\0a' >b`, "put 2 a", "f: -2 +a"},
		"a binary file changes": {`printf '\0a' >b`, `printf '\0b' >b`, "b:"},
		"a rebase":              {"put 2 a", fmt.Sprintf(rebase, "put 20 theirs; echo x >t") + "put 9 b", "f: -9 +b"},
		"a resolved conflict":   {"put 2 a", fmt.Sprintf(rebase, "put 2 theirs"), "f: -theirs +a"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "", c.reviewed)
			reviewed := p.read(nil).Whole
			p.sh(c.then)
			if got := p.summary(p.read(reviewed).New); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAHugeFileIsOnlyNamedAndAHugeDiffIsRefused(t *testing.T) {
	p := newProject(t, "", "put 2 a; seq 300000 >generated")
	if got := p.summary(p.read(nil).Whole); got != "f: -2 +a generated:" {
		t.Errorf("got %.80q", got)
	}
	p.sh("split -l 20000 generated")
	if _, err := Read(t.Context(), p.home(), Request{Folder: p.folder()}); !errors.Is(err, errTooLarge) {
		t.Errorf("got %v", err)
	}
}
