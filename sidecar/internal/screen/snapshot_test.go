package screen

import (
	"strings"
	"testing"
)

func TestSnapshotUnderAShell(t *testing.T) {
	const shell = "old\r\n$ berth"
	for _, c := range []struct {
		name, input string
		scrollback  int
		then, want  string
	}{
		{"nothing fed", "", 9, "", "old|$ berth"},
		{"the shell's lines scroll away", "a", 9, "b", "old|$ berth|ab"},
		{"history comes first", "1\r\n2\r\n3\r\n4\r\n5", 1, "x", "old|$ berth|2|3|4|5x"},
		{"a full-screen program leaves them", "\x1b[?1049hvim", 9, "\x1b[?1049lx", "old|$ berthx"},
		{"unless it wrote some of its own", "a\x1b[?1049hvim", 9, "\x1b[?1049lx", "old|$ berth|ax"},
		{"inside a character", "a\xe4\xb8", 9, "\x96", "old|$ berth|a世"},
		{"inside an emoji", "👨‍", 9, "👩\x1b[3Gx", "old|$ berth|👨‍👩x"},
		{"inside a sequence", "a\x1b[3", 9, "Cb", "old|$ berth|a   b"},
		{"inside an endless sequence", "a\x1b[" + strings.Repeat("1", 9000), 9, "1Cb", "old|$ berth|ab"},
		{"inside an endless OSC", "a\x1b]52;c;" + strings.Repeat("A", 9000), 9, "AA\ab", "old|$ berth|ab"},
		{"inside an endless image", "a\x1b_G" + strings.Repeat("A", 9000) + "\x1b", 9, "\\b", "old|$ berth|ab"},
	} {
		t.Run(c.name, func(t *testing.T) {
			snapshot := fed(10, 3, c.input).Snapshot(c.scrollback)
			if got := lines(fed(10, 3, shell, string(snapshot), c.then), everything); got != c.want {
				t.Errorf("got %q, want %q, from %q", got, c.want, snapshot)
			}
		})
	}
}

func TestRelease(t *testing.T) {
	for _, c := range []struct{ name, input, want string }{
		{"plain output", "a\r\n\x1b[31mb\x1b[m", ""},
		{"a title stays", "\x1b]2;t\a", ""},
		{"a crash", "\x1b[?1049h\x1b[?1000;1006;2004h\x1b[>1u\x1b[>4;2m\x1b[?25l",
			"\x1b[?25h\x1b[?1000l\x1b[?1006l\x1b[?2004l\x1b[<1u\x1b[?1049l\x1b[>4m"},
		{"in the middle of a frame", "\x1b[?2026h\x1b[3", "\x18\x1b\\\x1b[?2026l"},
		{"pen, link and cursor", "\x1b[1m\x1b]8;;u\a\x1b[5 q", "\x1b[0 q\x1b[0m\x1b]8;;\x1b\\"},
		{"colours", "\x1b]4;1;red;2;red\a\x1b]104;2\a\x1b]11;red\a", "\x1b]104;1\x1b\\\x1b]111\x1b\\"},
		{"text below the cursor", "a\r\nb\r\nc\x1b[2A", "\x1b[2B\r\n"},
		{"a region", "\x1b[1;2r", "\x1b7\x1b[r\x1b8"},
	} {
		if got := string(fed(10, 4, c.input).Release()); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestProgramsThatCleanUpNeedNoRelease(t *testing.T) {
	for _, name := range []string{"claude", "claude-inline", "vim", "less", "top"} {
		if release := fed(80, 24, readRecording(t, name)).Release(); len(release) > 0 {
			t.Errorf("%s: got %q", name, release)
		}
	}
}

func TestRepaintLeavesPreferencesAlone(t *testing.T) {
	repaint := string(fed(10, 4, "a").Repaint())
	for _, reset := range []string{"\x1b[?12l", "\x1b[?1007l", "\x1b]104", "\x1b]11"} {
		if strings.Contains(repaint, reset) {
			t.Errorf("%q has %q, though the program never touched that", repaint, reset)
		}
	}
}
