package fileaccess

import (
	"context"
	"strconv"
	"strings"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/files"
	"github.com/berth/berth/supervisor/internal/machine"
)

// parseMoment reads turn:N or before:N. Anything else is a git ref, whose name cannot have a colon.
func parseMoment(at string) (moment sidecar.Moment, isMoment bool, _ error) {
	word, number, found := strings.Cut(at, ":")
	if !found || word != "turn" && word != "before" {
		return moment, false, nil
	}
	turn, err := strconv.Atoi(number)
	if err != nil || turn < 1 {
		return moment, true, api.Errorf(api.Invalid, "turns are numbered from 1, as in turn:1 or before:1")
	}
	return sidecar.Moment{Turn: turn, Start: word == "before"}, true, nil
}

// readVersion reads a file at a git ref, or at a moment of a pane's conversation.
func (g *Gate) readVersion(
	ctx context.Context, c access.Caller, in api.FileRead, request files.Request,
) (files.Result, error) {
	moment, isMoment, err := parseMoment(in.At)
	if err != nil {
		return files.Result{}, err
	}
	from, config, err := g.admit(ctx, c, in.Origin)
	if err != nil {
		return files.Result{}, err
	}
	// A repository need not lie inside the roots, and a history has what has been removed from them.
	if !c.IsPerson() && !config.Files.AgentsReadAnywhere {
		return files.Result{}, api.Errorf(api.Denied,
			"a pane may read earlier versions only with files.agents_read_anywhere")
	}
	target, err := g.choose(c, from, config, in.Target)
	if err != nil {
		return files.Result{}, err
	}
	pane, _ := g.Panes.Get(target.Name)
	host := pane.Host
	if declared := config.Targets[in.Target]; declared != nil {
		host = machine.HostOf(declared.Host)
		switch {
		case declared.URL != "":
			return files.Result{}, api.Errorf(api.Failed, "a files server offers no earlier versions")
		case isMoment:
			return files.Result{}, api.Errorf(api.Failed, "only a pane has turns; name the pane as the target")
		}
	}
	site, err := g.SiteOn(ctx, from, host)
	if err != nil {
		return files.Result{}, err
	}
	if !isMoment {
		request.Commit = &files.Commit{Ref: in.At, Environ: site.Environ}
		return g.broker.Do(ctx, c.Pane, target, request)
	}
	past, err := g.PastOf(ctx, site, pane, pane.Dir)
	if err != nil {
		return files.Result{}, err
	}
	transcript, err := past.Read(pane.Status)
	if err != nil {
		return files.Result{}, err
	}
	target.Backend = files.Recorded{Past: past, Turns: transcript.Turns, At: moment}
	return g.broker.Do(ctx, c.Pane, target, request)
}
