package pane

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/sidecar/wait"
)

const (
	// A reader that falls further behind than mostLines misses some.
	mostLines   = 2000
	longestLine = 4 << 10
	// questionPause is the silence after which an unfinished line is passed on, since it may be a question.
	questionPause = time.Second
)

// A lineLog turns a terminal's output into plain lines, and keeps the latest. Its zero value is empty and open.
type lineLog struct {
	mu    sync.Mutex
	lines []string
	// dropped counts the lines before those that are kept.
	dropped int
	partial []byte
	// paused ends the partial line after questionPause.
	paused *time.Timer
	closed bool
	// changed is made by a reader that waits, and closed at the next change.
	changed chan struct{}
}

func (g *lineLog) write(output []byte) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = false
	for piece := range bytes.Lines(output) {
		g.partial = append(g.partial, piece...)
		g.partial = g.partial[max(len(g.partial)-longestLine, 0):]
		if piece[len(piece)-1] == '\n' {
			g.addLine()
		}
	}
	if g.paused == nil {
		g.paused = time.AfterFunc(questionPause, g.endLine)
	}
	g.paused.Reset(questionPause)
}

// endLine ends a last line that has no newline.
func (g *lineLog) endLine() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if plainLine(string(g.partial)) != "" {
		g.addLine()
	}
}

func (g *lineLog) addLine() {
	g.lines, g.partial = append(g.lines, plainLine(string(g.partial))), nil
	if len(g.lines) > mostLines {
		g.lines, g.dropped = g.lines[1:], g.dropped+1
	}
	g.wake()
}

func (g *lineLog) close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	g.wake()
}

func (g *lineLog) wake() {
	if g.changed != nil {
		close(g.changed)
		g.changed = nil
	}
}

// read waits for the line with that number, and returns it and those after it.
func (g *lineLog) read(ctx context.Context, from int) (lines []string, next int, closed bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for from == g.dropped+len(g.lines) && !g.closed && ctx.Err() == nil {
		if g.changed == nil {
			g.changed = make(chan struct{})
		}
		changed := g.changed
		g.mu.Unlock()
		_ = wait.For(ctx, changed)
		g.mu.Lock()
	}
	if from < g.dropped {
		lines = []string{fmt.Sprintf("berth: %d lines are left out", g.dropped-from)}
	}
	return append(lines, g.lines[max(from-g.dropped, 0):]...), g.dropped + len(g.lines), g.closed
}

// plainLine returns the text that is left on a line of a terminal: of a progress bar, only its last state.
func plainLine(output string) string {
	const toLineStart = "\x1b[1G" // npm's spinner has this in place of a carriage return.
	output = strings.TrimRight(strings.ReplaceAll(output, toLineStart, "\r"), "\r\n")
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\t' {
			return -1
		}
		return r
	}, ansi.Strip(output[strings.LastIndexByte(output, '\r')+1:]))
}
