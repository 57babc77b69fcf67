package transcript

import (
	"slices"
	"testing"
)

func TestATurnFromBeforeAWorktreeNamesTheFolderToReturnTo(t *testing.T) {
	const entered = `{"type":"worktree-state","worktreeSession":{"originalCwd":"/p","worktreePath":"/p/w"}}` + "\n"
	const left = `{"type":"worktree-state","worktreeSession":null}` + "\n"
	in := func(dir string) string { return `"promptSource":"typed","cwd":"` + dir + `"` }
	turns := unsourced("a", "", in("/other"), "a") + reply("r1", "a") +
		unsourced("b", "r1", in("/p/web"), "b") + entered + reply("r2", "b") +
		unsourced("c", "r2", in("/p/w/src"), "c") + reply("r3", "c")
	for end, want := range map[string][]string{"": {"", "/p", ""}, left: {"", "", ""}} {
		var got []string
		for _, turn := range read(t, save(t, turns, end)).Turns {
			got = append(got, turn.ReturnTo)
		}
		if !slices.Equal(got, want) {
			t.Errorf("with the ending %q the folders are %q, want %q", end, got, want)
		}
	}
}

// While Claude moves a transcript into a worktree, a tool's result can be written after what follows it.
func TestARecordMayOvertakeItsParent(t *testing.T) {
	const id = "00000000-0000-4000-8000-000000000001"
	start := prompt("a", "") + reply("call", "a")
	result := unsourced("result", "call", `"promptId":"P","sourceToolAssistantUUID":"call"`, "entered")
	note, answer := `{"type":"attachment","uuid":"note","parentUuid":"result"}`+"\n", reply("answer", "note")
	for _, turn := range []string{note + result + answer, note + answer + result, answer + note + result} {
		file := read(t, save(t, start, turn))
		if err := file.CanRewind(1); err != nil || !file.Answered || file.histories[1].leaf != "answer" {
			t.Errorf("%sgives %v, answered %t, and the histories %v", turn, err, file.Answered, file.histories)
		}
		file = read(t, save(t, start, turn, prompt("b", "answer"), reply("c", "b")))
		if _, err := file.Copy(1, id); err != nil || len(file.Turns) != 2 {
			t.Errorf("%sand another turn give %d turns, and %v", turn, len(file.Turns), err)
		}
	}
	for name, turn := range map[string]string{
		"a lost parent":          note + answer,
		"a parent in a new turn": note + answer + prompt("b", "answer") + result + reply("c", "b"),
		"a loop":                 note + answer + reply("result", "answer"),
	} {
		if read(t, save(t, start, turn)).CanRewind(1) == nil {
			t.Errorf("a transcript with %s can be copied", name)
		}
	}
}
