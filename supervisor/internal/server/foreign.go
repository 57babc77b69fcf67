package server

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/records"
)

// A foreign pane is one of the person's tmux panes that shows none of berth's.
// Its id is tmux's, and its record is made up for the length of one call.

// foreignLook spaces the looks at a foreign screen: tmux tells of no change.
const foreignLook = 200 * time.Millisecond

func isForeign(record records.Record) bool { return strings.HasPrefix(record.Pane, "%") }

var errForeign = errors.New("it is a tmux pane in which berth runs nothing")

// orForeign lets a route act on a foreign pane, through do.
func (h handler) orForeign(do action) handler {
	h.foreign = do
	return h
}

// foreignToo lets a route act on a foreign pane as it does on one of berth's.
func (h handler) foreignToo() handler { return h.orForeign(h.do) }

// throughTmux makes an action of what is done to a foreign pane.
func throughTmux[Request, Result any](s *server, do func(context.Context, tmuxLayout, api.Pane, Request) (Result, error)) action {
	return overJSON(func(ctx context.Context, c caller, target records.Record, request Request) (result Result, err error) {
		l, err := s.tmuxLayoutOf(ctx, target)
		if err != nil {
			return result, err
		}
		return do(ctx, l, s.view(c, target), request)
	})
}

// tmuxPanes returns a record for each pane of the caller's tmux server, or else
// of the one last used, by tmux's id: berth's own, or a foreign one.
func (s *server) tmuxPanes(ctx context.Context, c caller) (ids []string, panes map[string]records.Record) {
	shown := slices.DeleteFunc(s.panes.live(), func(r records.Record) bool { return r.Shown.Pane == "" })
	if len(shown) == 0 {
		return nil, nil
	}
	from := latest(shown)
	if i := slices.IndexFunc(shown, func(r records.Record) bool { return r.Pane == c.Pane }); i >= 0 {
		from = shown[i]
	}
	server := s.tmuxes.get(from.Tmux.Socket)
	survey, _ := s.survey(ctx, server)
	all := s.panes.all()
	panes = map[string]records.Record{}
	for _, pane := range survey.Panes {
		place, view := placeOf(server.Server, survey, pane), viewOf(pane)
		view.Dedicated = true
		status := sidecar.Status{State: sidecar.Running, PID: pane.PID}
		ids, panes[pane.ID] = append(ids, pane.ID), records.Record{
			Pane: pane.ID, Tab: cmp.Or(tabOf(place, all), pane.Window), Command: pane.Command, Dir: pane.Dir, Tmux: place, Shown: view, Status: status,
		}
	}
	for _, record := range all {
		for _, seat := range record.Status.Seats {
			if _, ok := seated(survey, seat); ok && record.Live() && !seat.Suspended {
				panes[seat.Pane] = record
			}
		}
	}
	return ids, panes
}

// listLayout lists the live panes, and the foreign ones after them.
func (s *server) listLayout(ctx context.Context, c caller, _ none) ([]api.Pane, error) {
	panes, err := s.list(ctx, c, none{})
	panes = slices.DeleteFunc(panes, func(p api.Pane) bool { return p.State == sidecar.Exited })
	ids, byID := s.tmuxPanes(ctx, c)
	for _, id := range ids {
		if isForeign(byID[id]) && c.sees(byID[id]) {
			panes = append(panes, view(c, byID[id], nil))
		}
	}
	return panes, err
}

func selectForeign(ctx context.Context, l tmuxLayout, pane api.Pane, _ none) (api.Pane, error) {
	pane.Active = true
	return pane, l.reveal(ctx, false)
}

func stopForeign(ctx context.Context, l tmuxLayout, pane api.Pane, _ none) (api.Pane, error) {
	pane.State, pane.PID = sidecar.Exited, 0
	return pane, l.close(ctx)
}

func captureForeign(ctx context.Context, l tmuxLayout, pane api.Pane, request api.Capture) (api.Captured, error) {
	text, err := l.server.Capture(ctx, l.pane, max(request.Scrollback, 0), request.ANSI)
	return api.Captured{Pane: pane.ID, Text: text}, err
}

func sendForeign(ctx context.Context, l tmuxLayout, pane api.Pane, request api.Send) (api.Pane, error) {
	return pane, l.server.Type(ctx, l.pane, sidecar.Keystrokes(sidecar.Send{Text: request.Text, Keys: request.Keys}, l.pane.AppCursor))
}

func waitForeign(ctx context.Context, l tmuxLayout, pane api.Pane, request api.Wait) (api.Waited, error) {
	waited := api.Waited{Pane: pane}
	pattern, err := regexp.Compile("(?m)" + request.Match)
	if err != nil {
		return waited, api.Errorf(api.Invalid, "%v", err)
	}
	if len(request.States) > 0 || (request.Match != "") == (request.Quiet > 0) {
		return waited, api.Errorf(api.Invalid, "it has no state; wait for one of: a match, quiet")
	}
	began := time.Now()
	for last, changed := "", began; ; {
		screen, err := l.server.Capture(ctx, l.pane, 0, false)
		if screen != last {
			last, changed = screen, time.Now()
		}
		switch {
		case err != nil, request.Quiet > 0 && time.Since(changed) >= request.Quiet:
			return waited, err
		case request.Match != "" && pattern.MatchString(screen):
			waited.Match = pattern.FindString(screen)
			return waited, nil
		case request.Timeout > 0 && time.Since(began) >= request.Timeout:
			return waited, api.Errorf(api.TimedOut, "timed out after %v, waiting for %s", request.Timeout, pane.ID)
		}
		time.Sleep(foreignLook)
	}
}
