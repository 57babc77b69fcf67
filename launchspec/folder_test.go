package launchspec

import (
	"slices"
	"testing"
)

func TestARelaunchDoesNotChooseTheFolderAgain(t *testing.T) {
	for kind, args := range map[Kind]string{
		Claude{}: "-w side --model m", Codex{}: "-C web --worktree --model m",
		Gemini{}: "-w side --model m", OpenCode{}: "./web --model m",
	} {
		plan, want := fullSpec().Plan(), words("--model m")
		plan.ProfileArgs, plan.Args, plan.Conversation = words(args), words(args), Conversation{}
		if got := kind.Spec(plan).Render(testRuntime()).RelaunchArgs; !slices.Equal(got, want) {
			t.Errorf("%s keeps the person's %q", kind.Name(), got)
		}
		if got := ForRelaunch(kind.Spec(plan)).Plan().ProfileArgs; !slices.Equal(got, want) {
			t.Errorf("%s keeps the profile's %q", kind.Name(), got)
		}
	}
}

func TestRelativePathsAreAnchored(t *testing.T) {
	for _, c := range []struct {
		kind       Kind
		args, want string
	}{
		{Claude{}, "--settings s.json --add-dir ../a /b -c", "--settings=/p/s.json --add-dir=/a --add-dir=/b -c"},
		{ACP{claudeConnector}, "--settings s.json", "--settings=/p/s.json"},
		{Codex{}, "--add-dir a -m m", "--add-dir=/p/a -m m"},
		{Gemini{}, "--policy a,~/b -m m", "--policy=/p/a,~/b -m m"},
		{ACP{}, "--add-dir a", "--add-dir a"},
	} {
		if got := AnchorArgs(c.kind, words(c.args), "/p"); !slices.Equal(got, words(c.want)) {
			t.Errorf("%s gets %q, want %q", c.kind.Name(), got, c.want)
		}
	}
}
