package transcript

import (
	"errors"
	"strings"
	"testing"
)

func TestNoCopyLosesAMessageOfAnUnknownShape(t *testing.T) {
	const id = "00000000-0000-4000-8000-000000000001"
	const source = `"promptSource":"typed"`
	for name, change := range map[string]*strings.Replacer{
		"another type":   strings.NewReplacer(`"user"`, `"human"`, `{"content"`, `{"role":"user","content"`),
		"another origin": strings.NewReplacer(source, source+`,"origin":{"kind":"keyboard"}`),
		"another source": strings.NewReplacer(source, `"promptId":"P","inputSource":"typed"`),
		"another link":   strings.NewReplacer("parentUuid", "previous"),
	} {
		// A plain undo would take back more than the last turn.
		file := read(t, save(t, prompt("a", ""), reply("b", "a"), change.Replace(prompt("c", "b")), reply("d", "c")))
		keep := len(file.Turns) - 1
		_, err := file.Copy(keep, id)
		if !errors.Is(err, errUnknownShape) || !errors.Is(file.CanRewind(keep), errUnknownShape) ||
			!strings.Contains(err.Error(), "line 3") {
			t.Errorf("with %s, an undo gives %v", name, err)
		}
		// A copy of all the lines loses none.
		if _, err := file.Copy(len(file.Turns), id); err != nil {
			t.Errorf("with %s, a fork gives %v", name, err)
		}
	}
}

func TestEveryTurnOfARealTranscriptCanBeUndone(t *testing.T) {
	for name := range recorded {
		if err := read(t, "testdata/"+name+".jsonl").CanRewind(0); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
