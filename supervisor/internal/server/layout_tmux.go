package server

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/protocol"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/tmux"
)

// viewerPatience bounds the wait for a new tmux pane to attach.
const viewerPatience = 20 * time.Second

// In the tmux layout a tab is a window. A tmux pane that berth opens runs only a
// viewer, which attaches: the program never runs under tmux, so it gets nothing
// from there, and outlives it.
type tmuxLayout struct {
	s      *server
	server *tmuxServer
	survey tmux.Survey
	pane   tmux.Pane
	record records.Record
}

func (s *server) tmuxLayoutOf(ctx context.Context, record records.Record) (tmuxLayout, error) {
	l := tmuxLayout{s: s, server: s.tmuxes.get(record.Tmux.Socket), record: record}
	var err error
	if l.survey, err = s.survey(ctx, l.server); err != nil {
		return l, err
	}
	var ok bool
	if l.pane, ok = l.survey.Pane(record.Shown.Pane); !ok || l.survey.PID != record.Tmux.Server {
		return l, fmt.Errorf("the tmux pane %s has just closed", record.Shown.Pane)
	}
	return l, nil
}

// viewer is the command line of a tmux pane that shows a pane.
func (s *server) viewer(pane string) []string {
	return []string{s.binary, home.Internal, "view", string(s.home), pane}
}

// viewerLine is that command line, as tmux spells it.
var viewerLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` ` + home.Internal + ` view .* (p\d+)$`) })

// openedFor reports whether berth opened a tmux pane to show a pane, or another
// of its machine that has since passed its terminal on. It takes tmux's word for
// that, since a host's sidecar can claim any seat.
func (s *server) openedFor(pane tmux.Pane, record records.Record) bool {
	match := viewerLine().FindStringSubmatch(pane.Started)
	if match == nil {
		return false
	}
	first, _ := s.panes.get(match[1])
	return record.Host == "" || first.Host == record.Host
}

func (l tmuxLayout) open(ctx context.Context, pane string, at opening) (room, error) {
	// A cell is about half as wide as it is high, and text wants width.
	command := tmux.Split(l.pane, at.direction == api.SplitRight || at.direction == "" && l.pane.Cols > 3*l.pane.Rows)
	if at.tab {
		command = tmux.NewWindow(l.pane.Session, tmux.Text(at.name))
	}
	opened, err := l.server.Open(ctx, command, l.s.viewer(pane))
	if err != nil {
		return room{}, err
	}
	place := l.record.Tmux
	place.Window = opened.Window
	return room{place, opened.Size, func() { _, _ = l.server.Run(l.s.life, tmux.Command{"kill-pane", "-t", opened.Pane}) }}, nil
}

func (l tmuxLayout) focus(ctx context.Context, c caller, target records.Record) (err error) {
	if target.Pane != l.record.Pane {
		if _, err := l.open(ctx, target.Pane, opening{tab: target.Tab != l.record.Tab, name: target.Name}); err != nil {
			return err
		}
		if target, err = l.s.awaitViewer(ctx, target.Pane); err != nil {
			return err
		}
		if l, err = l.s.tmuxLayoutOf(ctx, target); err != nil {
			return err
		}
	}
	// A person who jumps means the terminal that they sit at. An agent leaves that one alone if it can.
	return l.reveal(ctx, !c.IsAgent())
}

func (l tmuxLayout) reveal(ctx context.Context, here bool) error {
	_, err := l.server.Run(ctx, l.survey.Select(l.pane, here)...)
	if err == nil {
		_, err = l.s.survey(ctx, l.server)
	}
	return err
}

func (l tmuxLayout) resize(ctx context.Context, size sidecar.Size) error {
	return l.server.Resize(ctx, l.pane, size)
}

func (l tmuxLayout) rename(ctx context.Context, name string) error {
	_, err := l.server.Run(ctx, l.survey.Rename(l.pane, name)...)
	return err
}

// close leaves a tmux pane alone in which the person started the program from
// their own shell: they are back at its prompt.
func (l tmuxLayout) close(ctx context.Context) error {
	if !l.record.Shown.Dedicated {
		return nil
	}
	_, err := l.server.Run(ctx, tmux.Command{"kill-pane", "-t", l.pane.ID})
	return err
}

// awaitViewer returns a pane's record once tmux shows it, or it has exited.
func (s *server) awaitViewer(ctx context.Context, pane string) (records.Record, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, viewerPatience, fmt.Errorf("its tmux pane did not attach within %v", viewerPatience))
	defer cancel()
	return s.panes.await(ctx, pane, func(r records.Record) bool { return r.Shown.Pane != "" })
}

// awaitView answers a viewer, once its pane runs. Unlike attach, it never
// launches one again.
func (s *server) awaitView(ctx context.Context, c caller, target records.Record, _ none) (api.Launched, error) {
	if _, err := s.live(ctx, target.Pane); err != nil {
		return api.Launched{}, err
	}
	target, _ = s.panes.get(target.Pane)
	return s.existing(ctx, origin{caller: c, settings: target.Launch.Settings}, target.Pane)
}

// copyText does for an agent what it would do itself if it saw tmux. tmux takes
// no text for the clipboard from a program's output, unless the person has said
// so, and that still holds for any other program.
func (s *server) copyText(ctx context.Context, _ caller, target records.Record, request protocol.Copy) (none, error) {
	if target.Shown.Pane == "" || !slices.ContainsFunc(s.panes.live(), func(r records.Record) bool {
		return r.IsAgent() && sameServer(r.Tmux, target.Tmux) && r.Shown.Pane == target.Shown.Pane
	}) {
		return none{}, errors.New("no agent is shown there in tmux")
	}
	return none{}, s.tmuxes.get(target.Tmux.Socket).Copy(ctx, request.Text)
}
