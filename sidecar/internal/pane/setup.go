package pane

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/berth/berth/sidecar/internal/lifecycle"
	"github.com/berth/berth/sidecar/internal/prepare"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

// This file runs the set-up of a new worktree. It runs in the pane, so that it outlasts
// the terminal and the supervisor, can be watched and answered, and ends with "berth stop".

// announce shows a line of berth's about the set-up, unless it is empty.
func (p *pane) announce(text string) {
	if text == "" {
		return
	}
	text = "berth: " + plainLine(strings.ReplaceAll(text, "\n", "; "))
	p.console.Print(text)
	p.setUpOutput.write([]byte(text + "\n"))
}

// endStep goes on after a step that has succeeded, and otherwise ends the pane.
func (l *launch) endStep() {
	p, step := l.pane, l.Step
	p.setUpOutput.endLine()
	succeeded := l.exitCode == 0 && !l.job.Asked()
	if err := step.Ended(succeeded); err != nil {
		p.announce(fmt.Sprintf("warning: %s may run again at the next launch: %v", step.Name, err))
	}
	if succeeded && p.fire(lifecycle.SetUpDone) == nil {
		go p.goOn(step.Next) // A stop may hold the operation lock until this launch is gone.
		return
	}
	if !l.job.Asked() {
		p.announce(fmt.Sprintf("%s failed with exit code %d", step.Name, l.exitCode))
		p.console.Print("berth: " + wire.AfterFailedSetUp(p.ID, l.Task != ""))
	}
	p.setUpOutput.close()
	_ = p.fire(lifecycle.Drained)
}

// goOn launches what follows a step, unless the pane has been stopped meanwhile.
func (p *pane) goOn(next *prepare.Launch) {
	p.operation.Lock()
	defer p.operation.Unlock()
	if next.Step == nil {
		defer p.setUpOutput.close()
	}
	if p.fire(lifecycle.Start) != nil {
		return
	}
	if _, err := p.run(next); err != nil {
		p.announce(err.Error())
		_ = p.fire(lifecycle.LaunchFailed)
		_ = p.fire(lifecycle.SpecTimeout)
	}
}

// followSetUp sends the lines that the set-up has printed and goes on to print, and hangs up when that is over.
func (p *pane) followSetUp(conn *wire.Conn, _ wire.None) error {
	ctx := wait.UntilClosed(context.Background(), conn)
	for next, over := 0, false; !over; {
		var lines []string
		lines, next, over = p.setUpOutput.read(ctx, next)
		if err := cmp.Or(conn.Reply(lines, nil), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

const (
	// A reader that falls further behind than mostLines misses some.
	mostLines   = 2000
	longestLine = 4 << 10
)

// A lineLog turns a terminal's output into plain lines, and keeps the latest. Its zero value is empty and open.
type lineLog struct {
	mu    sync.Mutex
	lines []string
	// dropped counts the lines before those that are kept.
	dropped int
	partial []byte
	closed  bool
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
