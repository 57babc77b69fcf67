package pane

import (
	"time"

	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

// screenInterval spaces the screens that one caller gets.
const screenInterval = 100 * time.Millisecond

// screens skips what a program draws between two of them, so a flood or a slow
// caller builds no backlog. Its caller is no client: the pane stays detached.
func (p *pane) screens(conn *wire.Conn, _ wire.None) error {
	ctx := conn.UntilClosed(p.life)
	text := p.console.Capture(0, true)
	differs := func(s *screen.Screen) bool {
		sent := text
		text = s.ANSI(0)
		return text != sent
	}
	for {
		if err := conn.Reply(text, nil); err != nil {
			return err
		}
		select {
		case <-time.After(screenInterval):
		case <-ctx.Done():
			return nil
		}
		if err := p.console.Await(ctx, differs); err != nil {
			return err
		}
	}
}
