package pane

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

func TestASetUpsOutputBecomesPlainLines(t *testing.T) {
	var log lineLog
	for _, piece := range []string{
		"\x1b[32mgre", "en\x1b[0m\r\n", "10%\r50%\r100%\r\n", "|\x1b[1G\x1b[0K/\x1b[1G\x1b[0Kadded 3\r\n",
		"\x1b]52;c;aGk=\aa\tb\x08\r\n", "no newline",
	} {
		log.write([]byte(piece))
	}
	log.endLine()
	log.endLine()
	lines, next, closed := log.read(t.Context(), 0)
	if want := []string{"green", "100%", "added 3", "a\tb", "no newline"}; !slices.Equal(lines, want) || closed {
		t.Fatalf("got %q, closed %v", lines, closed)
	}
	go log.close()
	if lines, _, closed := log.read(t.Context(), next); len(lines) > 0 || !closed {
		t.Errorf("after the end: %q, closed %v", lines, closed)
	}
}

func TestASlowReaderIsToldWhatItMissed(t *testing.T) {
	var log lineLog
	for i := range mostLines + 3 {
		log.write(fmt.Appendln(nil, i))
	}
	log.write([]byte(strings.Repeat("x", 3*longestLine) + "\n"))
	lines, _, _ := log.read(t.Context(), 1)
	if lines[0] != "berth: 3 lines are left out" || lines[1] != "4" || len(lines[mostLines]) > longestLine {
		t.Errorf("got %q, and a last line of %d bytes", lines[:2], len(lines[mostLines]))
	}
}

func TestAQuestionIsPassedOnWithoutItsNewline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log lineLog
		log.write([]byte("Pass"))
		log.write([]byte("word: "))
		if lines, _, _ := log.read(t.Context(), 0); !slices.Equal(lines, []string{"Password: "}) {
			t.Errorf("got %q", lines)
		}
	})
}
