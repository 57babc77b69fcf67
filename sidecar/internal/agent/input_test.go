package agent

import "testing"

func TestKeysAreNamedAsAnyAgentWritesThem(t *testing.T) {
	for binding, want := range map[string]string{
		"ctrl+j": "C-j", "Ctrl-J": "C-j", "shift+ctrl+return": "C-S-Enter", "meta+enter": "M-Enter",
		"ctrl+x ctrl+s": "C-x C-s",
		"f9":            "F9", "esc": "Escape", "cmd+enter": "", "+": "", "": "",
	} {
		if got := KeyNamed(binding); got != want {
			t.Errorf("%q is %q; want %q", binding, got, want)
		}
	}
}

func TestAVersionIsComparedByItsNumbers(t *testing.T) {
	tested := Versions{"0.9.10", "0.177.3"}
	for output, want := range map[string]int{"cli 0.9.9": -1, "0.9.10": 0, "0.20.0 (x)": 0, "v0.177.3-beta": 0,
		"0.1000.0": 1} {
		if got := tested.Compare(VersionIn(output)); got != want {
			t.Errorf("%q compares as %d; want %d", output, got, want)
		}
	}
}

func TestAnInputBoxSaysWhatItChanges(t *testing.T) {
	got, err := InputBox{Longest: 99, Tab: "  ", TrimsStart: true}.Prompt("\ta\r\n\tb \n")
	if err != nil || got.Text != "a\n  b" || len(got.Changes) != 3 {
		t.Errorf("got %q, %v", got, err)
	}
}
