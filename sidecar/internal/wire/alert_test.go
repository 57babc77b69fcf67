package wire

import (
	"strings"
	"testing"
)

func TestEachTerminalGetsItsOwnAlertAndTheTextStaysText(t *testing.T) {
	alert := Alert{Title: "a;b", Body: "c\a\x1b\\d;\u009ce"}
	for environ, want := range map[string]string{
		"TERM=xterm-kitty": "\x1b]99;i=berth:d=0:e=1;YTti\x1b\\" +
			"\x1b]99;i=berth:p=body:e=1;YyAgXGQ7IGU=\x1b\\",
		"TERM=xterm-256color TERM_PROGRAM=WezTerm": "\x1b]777;notify;a\u037eb;c  \\d\u037e e\x1b\\",
		"TERM=xterm-256color LC_TERMINAL=iTerm2":   "\x1b]9;a;b: c  \\d; e\x1b\\",
		"TERM=screen TERM_PROGRAM=iTerm.app":       "\a",
		"TERM=alacritty":                           "\x1b]9;a;b: c  \\d; e\x1b\\\a",
	} {
		if got := AlertStyleOf(strings.Fields(environ)).Sequence(alert); got != want {
			t.Errorf("%s: got %q, want %q", environ, got, want)
		}
	}
}
