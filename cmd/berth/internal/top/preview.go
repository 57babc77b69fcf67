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
	frame
}

type frame struct {
	lines []ui.Line
	err   error
}

// watch streams the screen of the selected pane. A stream that has ended is opened again when the pane's state
// changes.
func (m *model) watch() tea.Cmd {
	p := &m.preview
	pane, ok := m.current()
	if pane.ID == p.pane.ID && p.connection == m.connection && (!p.ended || m.lost != nil || sameState(pane, p.pane)) {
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
		p.err = errors.New("this dashboard runs here") // Drawing its own screen would change it, in an endless loop.
	}
	if !ok || pane.Own {
		return nil
	}
	var ctx context.Context
	ctx, p.stop = context.WithCancel(m.ctx)
	frames := make(latest[frame], 1)
	return func() tea.Msg {
		go stream(ctx, m.Client, pane.ID, frames)
		return m.nextFrame(ctx, frames)()
	}
}

// nextFrame waits for one frame of the preview and shows it. It then waits again, until the stream ends.
func (m *model) nextFrame(ctx context.Context, frames latest[frame]) tea.Cmd {
	return func() tea.Msg {
		next, open := <-frames
		return step(func() tea.Cmd {
			if ctx.Err() != nil {
				return nil // It is of a pane that is no longer selected.
			}
			m.preview.ended = !open
			if !open {
				return nil
			}
			m.preview.frame = next
			return m.nextFrame(ctx, frames)
		})
	}
}

func stream(ctx context.Context, client *api.Client, pane string, frames latest[frame]) {
	defer close(frames)
	show := func(screen api.Captured) { frames.put(frame{lines: screenLines(screen.Text)}) }
	err := client.Screens(ctx, pane, show)
	if err != nil && ctx.Err() == nil && !errors.Is(err, api.ErrLost) {
		frames.put(frame{err: err})
	}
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
	hasWords := func(s ui.Span) bool {
		return strings.ContainsFunc(s.Text, func(r rune) bool { return unicode.In(r, unicode.L, unicode.N) })
	}
	for _, l := range lines {
		if _, rest := l.Split(width); slices.ContainsFunc(rest, hasWords) {
			folded = append(folded, slices.DeleteFunc(l.Wrap(width), ui.Line.Blank)...)
		} else {
			folded = append(folded, l)
		}
	}
	return folded
}

// crop returns the end of a screen, where an agent's latest output is. It drops blank lines first, since a
// full-screen agent leaves many above its input box.
func crop(lines []ui.Line, height int) []ui.Line {
	lines = squeeze(lines, height)
	return lines[max(len(lines)-height, 0):]
}

// squeeze drops repeated blank lines, from the end, for as long as there are more lines than that height.
func squeeze(lines []ui.Line, height int) []ui.Line {
	lines = slices.Clone(lines)
	for i := len(lines) - 1; i > 0 && len(lines) > height; i-- {
		if lines[i].Blank() && lines[i-1].Blank() {
			lines = slices.Delete(lines, i, i+1)
		}
	}
	return lines
}
