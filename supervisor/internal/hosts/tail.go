package hosts

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

// A tail keeps the end of what a command has printed.
type tail struct {
	mu   sync.Mutex
	text []byte
	// onSharing, if set, is called once the text has the shim's sharingNotice.
	onSharing func()
}

func (t *tail) Write(p []byte) (int, error) {
	const most = 4000
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	if t.onSharing != nil && bytes.Contains(t.text, []byte(sharingNotice)) {
		t.onSharing()
		t.onSharing = nil
	}
	t.text = t.text[max(len(t.text)-most, 0):]
	return len(p), nil
}

// lines returns the lines that are not blank.
func (t *tail) lines() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	lines := strings.Split(string(t.text), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" || line == sharingNotice })
}

// forget drops what was said so far, which explains no later fault.
func (t *tail) forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = nil
}
