package turn

import (
	"strings"
	"testing"

	"github.com/berth/berth/sidecar/internal/wire"
)

func TestADroppedPromptIsKeptUntilOneIsAnswered(t *testing.T) {
	f := Forgotten{Dir: t.TempDir()}
	for _, prompt := range []string{"begin " + strings.Repeat("é", forgottenBytes), wire.GoOnPrompt, "and end"} {
		f.Observe(Admitted{Prompt: prompt})
		f.Observe(Dropped{})
	}
	note := strings.Join(f.Notes(8000), "")
	if !strings.Contains(note, "\nbegin é") || !strings.HasSuffix(note, "é\n\nand end") || len(note) > 1800 {
		t.Errorf("the note has %d bytes: %s", len(note), note)
	}
	if alone := f.Notes(0)[0]; strings.Count(alone, "é") != forgottenBytes {
		t.Errorf("with no other note, the prompts are shortened: %s", alone)
	}
	f.Observe(Admitted{Prompt: "/about"})
	f.Observe(Answered{})
	if f.Notes(0) == nil {
		t.Error("a command has ended the notes, though it took none")
	}
	f.Observe(Admitted{Prompt: "go on"})
	f.Observe(Answered{})
	if notes := f.Notes(0); notes != nil {
		t.Errorf("after an answer the notes are %q", notes)
	}
}

func TestShorteningAPromptLeavesNoSignThatAttachesAFile(t *testing.T) {
	for _, end := range []string{"", "x"} {
		f := Forgotten{Dir: t.TempDir()}
		f.Observe(Admitted{Prompt: strings.Repeat("@", notesBytes) + end})
		f.Observe(Dropped{})
		if note := f.Notes(0)[0]; strings.Count(note, "@") != strings.Count(note, `\@`) {
			t.Errorf("a sign has lost its backslash: %s", note)
		}
	}
}

func TestADroppedPromptLastsUntilALaterLaunchAnswersOne(t *testing.T) {
	dir := t.TempDir()
	launch := func() *Forgotten {
		f := &Forgotten{Dir: dir}
		f.Load(dir)
		return f
	}
	first := launch()
	first.Observe(Admitted{Prompt: "the task"})
	first.Observe(Dropped{})
	second := launch()
	if note := strings.Join(second.Notes(0), ""); !strings.HasSuffix(note, "\nthe task") {
		t.Errorf("the next launch has the note %q", note)
	}
	second.Observe(Answered{})
	if notes := launch().Notes(0); notes != nil {
		t.Errorf("the launch after an answer has the notes %q", notes)
	}
}
