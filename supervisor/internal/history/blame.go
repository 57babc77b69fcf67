package history

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/records"
)

// Blame returns a file, with the turns that wrote its lines.
func (r Reader) Blame(ctx context.Context, c access.Caller, request api.Blame) (_ api.Blamed, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot blame %.200s: %w", request.File, err)
		}
	}()
	host := machine.HostOf(cmp.Or(request.Host, c.Host))
	there := r.Panes.Where(func(pane *records.Record) bool { return pane.Host == host && pane.Dir != "" })
	site, found, err := r.blameOn(ctx, c, host, there, request)
	if err != nil {
		return api.Blamed{}, err
	}
	blamed := api.Blamed{Content: found.Content, Line: found.Line, Runs: found.Runs}
	finder := authorFinder{Reader: r, caller: c, site: site, read: map[string][]sidecar.PastTurn{}}
	for _, pane := range there {
		if !slices.Contains(found.Near, pane.Pane) || !pane.HasPast() || !c.Reaches(pane) {
			continue
		}
		finder.near = append(finder.near, pane)
		if pane.Status.State == sidecar.Working || pane.Status.State == sidecar.Blocked {
			blamed.Working = append(blamed.Working, pane.Pane)
		}
	}
	for _, writer := range found.Writers {
		blamed.Authors = append(blamed.Authors, finder.find(ctx, writer))
	}
	return blamed, nil
}

// blameOn asks the file's machine, which has those panes. A pane may name only the files of panes that it reaches.
func (r Reader) blameOn(
	ctx context.Context, c access.Caller, host string, there []records.Record, request api.Blame,
) (site launch.Site, found sidecar.Blamed, _ error) {
	asked := sidecar.BlameRequest{File: request.File, Anywhere: c.IsPerson(), Trails: map[string][]string{}}
	for _, pane := range there {
		asked.Trails[pane.Pane] = trailOf(pane)
		if c.Reaches(pane) {
			asked.Within = append(asked.Within, pane.Dir)
		}
	}
	denied := api.Errorf(api.Denied,
		"pane %s has the grant %q, and the file is in the folder of no pane that this covers", c.Pane, c.Launch.Grant)
	if !asked.Anywhere && len(asked.Within) == 0 {
		return site, found, denied
	}
	from, err := r.OriginOf(ctx, c, request.Origin)
	if err == nil {
		site, err = r.SiteOn(ctx, from, host)
	}
	if err != nil {
		return site, found, err
	}
	if host != c.Host {
		site.Dir = site.StartDir()
		asked.File = site.Folder(asked.File)
	} else if !filepath.IsAbs(asked.File) {
		asked.File = cmp.Or(request.Dir, c.Dir) + "/" + asked.File // A ".." after a link must not be cleaned away.
	}
	asked.Environ = site.Environ
	found, err = machine.Blame.Call(ctx, site, asked)
	if found.Denied {
		err = denied
	}
	return site, found, err
}

// trailOf returns the folders that a pane's conversation has been in, the present one last.
func trailOf(pane records.Record) (dirs []string) {
	for _, branch := range pane.Lineage.Branches {
		if branch.Kind == "parent" {
			dirs = append(dirs, branch.Dir)
		}
	}
	return slices.Concat(dirs, pane.Lineage.Left, pane.Visited, []string{pane.Dir})
}

// An authorFinder looks for recorded turns in the panes' conversations, and reads each of those at most once.
type authorFinder struct {
	Reader
	caller access.Caller
	site   launch.Site
	// near has the panes that the caller reaches, and that have worked where the file is.
	near []records.Record
	read map[string][]sidecar.PastTurn
}

// find looks in the pane that made a turn, and then in the others, where a fork or a resume may have taken it.
func (f authorFinder) find(ctx context.Context, writer sidecar.Writer) api.Author {
	own, exists := f.Panes.Get(writer.Pane)
	if adopter, handed := f.Panes.Get(own.Lineage.HandedTo); handed {
		own = adopter
	}
	candidates := f.near
	if exists && own.Host == f.site.Host() && f.caller.Reaches(own) {
		candidates = slices.Concat([]records.Record{own}, f.near)
	}
	for _, pane := range candidates {
		if author, found := f.findIn(ctx, pane, writer); found {
			return author
		}
		for _, branch := range slices.Backward(pane.Lineage.Branches) {
			if branch.Kind == "fork" || !f.caller.Reaches(own) { // A fork's own turns are those of another pane.
				continue
			}
			on, _ := f.whereIs(pane, branch)
			if author, found := f.findIn(ctx, on, writer); found {
				author.Branch = branch.Kind
				return author
			}
		}
	}
	if !f.caller.Reaches(own) {
		return api.Author{Withheld: true}
	}
	return api.Author{Pane: writer.Pane, Time: writer.Began}
}

func (f authorFinder) findIn(ctx context.Context, pane records.Record, writer sidecar.Writer) (api.Author, bool) {
	conversation := pane.Status.Conversation.ID
	key := pane.Pane + " " + conversation
	turns, known := f.read[key]
	if !known {
		if past, err := f.PastOf(ctx, f.site, pane, pane.Dir); err == nil {
			transcript, _ := past.Read(pane.Status) // The agent prunes old transcripts by itself.
			turns = transcript.Turns
		}
		f.read[key] = turns
	}
	for i, turn := range turns {
		if slices.ContainsFunc(turn.IDs, writer.Is) {
			return api.Author{
				Pane: pane.Pane, Profile: cmp.Or(turn.Profile, pane.Profile), Conversation: conversation,
				Turn: i + 1, Time: turn.At, Prompt: turn.Prompt,
			}, true
		}
	}
	return api.Author{}, false
}
