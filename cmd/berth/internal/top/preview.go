package top

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/berth/berth/cmd/berth/internal/ui"
	"github.com/berth/berth/supervisor/api"
)

// A preview is the screen of the selected pane. No other pane's is streamed.
type preview struct {
	// pane and connection are as they were when the stream was opened.
	pane       api.Pane
	connection int
	stop       context.CancelFunc
	ended      bool

	lines []ui.Line
	fault error
}

type frame struct {
	lines []ui.Line
	fault error
}

var errOwnPane = errors.New("this dashboard runs here")

// watch keeps the stream on the selected pane. One that has ended is opened
// again when the pane changes, which also moves an older sidecar's still on.
func (m *model) watch() tea.Cmd {
	p := &m.preview
	pane, ok := m.current()
	if pane.ID == p.pane.ID && p.connection == m.connection && (!p.ended || m.lost != nil || sameMoment(pane, p.pane)) {
		return nil
	}
	if p.stop != nil {
		p.stop()
	}
	if pane.ID != p.pane.ID {
		*p = preview{}
	}
	p.pane, p.connection, p.ended = pane, m.connection, false
	if pane.Own {
		p.fault = errOwnPane // Showing it would change it, without end.
	}
	if !ok || pane.Own {
		return nil
	}
	var ctx context.Context
	ctx, p.stop = context.WithCancel(m.ctx)
	frames := newLatest[frame]()
	return func() tea.Msg {
		go stream(ctx, m.Client, pane.ID, frames)
		return m.nextFrame(ctx, frames)()
	}
}

func (m *model) nextFrame(ctx context.Context, frames latest[frame]) tea.Cmd {
	return func() tea.Msg {
		next, open := <-frames
		return step(func() tea.Cmd {
			if ctx.Err() != nil {
				return nil // It is of a pane that is no longer selected.
			}
			if m.preview.ended = !open; !open {
				return nil
			}
			m.preview.lines, m.preview.fault = next.lines, next.fault
			return m.nextFrame(ctx, frames)
		})
	}
}

func stream(ctx context.Context, client *api.Client, pane string, frames latest[frame]) {
	defer close(frames)
	show := func(screen api.Captured) { frames.put(frame{lines: screenLines(screen.Text)}) }
	err := client.Screens(ctx, pane, show)
	if err == nil || ctx.Err() != nil || errors.Is(err, api.ErrLost) {
		return
	}
	if _, refused := errors.AsType[*api.Error](err); !refused { // An older supervisor lacks the route.
		var still api.Captured
		if still, err = client.Capture(ctx, pane, api.Capture{ANSI: true}); err == nil {
			show(still)
			return
		}
	}
	frames.put(frame{fault: err})
}

// screenLines keeps a screen's colours and attributes, and no other sequence.
func screenLines(screen string) (lines []ui.Line) {
	for text := range strings.Lines(screen) {
		var l ui.Line
		var pen ui.Style
		for i, piece := range strings.Split(strings.TrimSuffix(text, "\n"), "\x1b[") {
			if rest := strings.TrimLeft(piece, "0123456789;:"); i > 0 && strings.HasPrefix(rest, "m") {
				// Each of the screen's sequences sets the whole rendition.
				pen, piece = ui.Style(piece[:len(piece)-len(rest)]), rest[1:]
			}
			if piece != "" {
				l = append(l, ui.Span{Style: pen, Text: ui.Clean(piece)})
			}
		}
		lines = append(lines, l)
	}
	return lines
}

// fold wraps the lines of an agent's screen that would lose words at that width.
// Rules and borders are left to be clipped.
func fold(lines []ui.Line, width int) (folded []ui.Line) {
	worded := func(s ui.Span) bool {
		return strings.ContainsFunc(s.Text, func(r rune) bool { return unicode.In(r, unicode.L, unicode.N) })
	}
	for _, l := range lines {
		if _, rest := l.Split(width); slices.ContainsFunc(rest, worded) {
			folded = append(folded, slices.DeleteFunc(l.Wrap(width), ui.Line.Blank)...)
		} else {
			folded = append(folded, l)
		}
	}
	return folded
}

// crop returns the end of a screen, where an agent's news is. Blank lines go
// first: a full-screen agent leaves many above its input box.
func crop(lines []ui.Line, height int) []ui.Line {
	lines = slices.Clone(lines)
	for i := len(lines) - 1; i > 0 && len(lines) > height; i-- {
		if lines[i].Blank() && lines[i-1].Blank() {
			lines = slices.Delete(lines, i, i+1)
		}
	}
	return lines[max(len(lines)-height, 0):]
}
