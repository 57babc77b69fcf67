package race

import (
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
)

// longestTail is how much of a check's output is kept.
const longestTail = 64 << 10

// A tail keeps the end of what is written to it. A nil tail is empty.
type tail struct {
	mu    sync.Mutex
	bytes []byte
}

func (t *tail) Write(output []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.bytes = append(t.bytes, output...)
	t.bytes = t.bytes[max(len(t.bytes)-longestTail, 0):]
	return len(output), nil
}

// lines returns the text without its colours, and of a progress bar only the last state.
func (t *tail) lines() (lines []string) {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	text := strings.TrimRight(ansi.Strip(strings.ToValidUTF8(string(t.bytes), "\uFFFD")), " \r\n")
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		lines = append(lines, line[strings.LastIndexByte(line, '\r')+1:])
	}
	return lines
}
