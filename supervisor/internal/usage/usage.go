// Package usage adds up what the agents' requests to their models have used. A fork or an undo copies requests into
// another conversation, so each counts only where it is first met.
package usage

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/transcript"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/catalog"
	"github.com/berth/berth/supervisor/internal/joined"
	"github.com/berth/berth/supervisor/internal/launch"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/prices"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// A Reporter carries out "berth usage". It keeps nothing between two calls.
type Reporter struct{ *launch.Launcher }

// Report writes a line of JSON for each row.
func (r Reporter) Report(
	ctx context.Context, c access.Caller, _ records.Record, request api.Usage, output io.Writer,
) (api.Counted, error) {
	if !slices.Contains([]api.Grouping{api.ByTime, api.ByPane, api.ByProject, api.ByModel, api.ByTurn}, request.By) {
		return api.Counted{}, api.Errorf(api.Invalid,
			"usage is by time, pane, project, model or turn, not by %q", request.By)
	}
	from, err := r.OriginOf(ctx, c, request.Origin)
	if err != nil {
		return api.Counted{}, err
	}
	config, err := settings.Load(from.Settings)
	if err != nil {
		return api.Counted{}, err
	}
	r.awaitTranscripts(ctx, c)
	sources, warnings, err := r.sources(ctx, from)
	if err != nil {
		return api.Counted{}, err
	}
	if c.IsPerson() { // A price under a misspelt key would go unnoticed.
		warnings = append(config.Warnings, warnings...)
	}
	lines := bufio.NewWriterSize(output, 32<<10)
	t := &table{
		Usage: request, caller: c, pane: r.Panes.Get, prices: prices.With(config.Prices),
		rows: json.NewEncoder(lines), sums: sums{},
	}
	t.count(ctx, sources)
	counted := api.Counted{PricesOf: prices.Date, Warnings: append(warnings, t.warnings...)}
	return counted, cmp.Or(ctx.Err(), lines.Flush())
}

// awaitTranscripts waits for the agents that have just ended a turn to write it down.
func (r Reporter) awaitTranscripts(ctx context.Context, c access.Caller) {
	ctx, cancel := context.WithTimeout(ctx, sidecar.LongestLag)
	defer cancel()
	for _, pane := range r.Panes.Live() {
		if !c.Reaches(pane) || time.Since(pane.Status.LastIdle) > sidecar.LongestLag {
			continue
		}
		past, err := r.Monitor.Machines(pane.Host).OpenPast(ctx, sidecar.PastOwner{Kind: pane.Launch.Kind})
		if err == nil {
			_, _ = past.Read(pane.Status) // The count itself reports a failure.
		}
	}
}

// sources returns the conversations that the caller may read, on all machines that can be reached.
func (r Reporter) sources(ctx context.Context, from launch.Origin) (all []source, warnings []string, err error) {
	book, notes := staysOf(r.Panes.All()), r.Panes.Store.Folders()
	var hosts []string
	for _, note := range notes {
		hosts = append(hosts, note.Host)
	}
	var mu sync.Mutex
	warnings, err = catalog.Catalog{Launcher: r.Launcher}.Each(ctx, from, func(listing catalog.Listing) error {
		removed, err := removedFrom(ctx, listing, notes)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		for _, each := range append(withParents(listing.Conversations, from.Caller), removed...) {
			s := book.source(listing.Site, each.Saved, notes[each.ID])
			s.profile = each.Profile
			s.numbers = func() map[string]int { return r.turnNumbers(ctx, listing.Site, each) }
			all = append(all, s)
		}
		return nil
	}, hosts...)
	slices.SortFunc(all, originalFirst)
	return all, warnings, err
}

// removedFrom returns the figures that are left of the ACP conversations of a machine's removed panes. It leaves out
// those that another kind of agent has in its own store, where the same requests have other ids.
func removedFrom(
	ctx context.Context, listing catalog.Listing, notes map[string]records.Folder,
) (removed []catalog.Conversation, _ error) {
	spent, err := machine.ListSpent.Call(ctx, listing.Site, struct{}{})
	for _, saved := range spent {
		hasIt := func(c catalog.Conversation) bool { return c.ID == saved.ID && c.Kind != saved.Kind }
		if !slices.ContainsFunc(listing.Conversations, hasIt) {
			profile := cmp.Or(notes[saved.ID].Profile, saved.Kind)
			removed = append(removed, catalog.Conversation{Saved: saved, Profile: profile})
		}
	}
	return removed, err
}

// withParents adds the conversations beyond the caller's grant that its panes go on from. They only tell
// which requests are copies.
func withParents(listed []catalog.Conversation, c access.Caller) []catalog.Conversation {
	if c.IsPerson() {
		return listed
	}
	for _, each := range listed {
		if !each.Current() {
			continue
		}
		for _, branch := range each.Pane.Held() {
			isIt := func(other catalog.Conversation) bool { return other.ID == branch.Conversation.ID }
			if branch.Kind != "fork" && branch.Conversation.Saved && !slices.ContainsFunc(listed, isIt) {
				parent := catalog.Conversation{Saved: savedIn(*each.Pane, branch)}
				parent.Modified = each.Modified
				listed = append(listed, parent)
			}
		}
	}
	return listed
}

func (r Reporter) turnNumbers(ctx context.Context, site launch.Site, c catalog.Conversation) map[string]int {
	if c.Pane == nil {
		return nil
	}
	var on records.Record // Of the parts that a conversation has, the latest comes after all its other turns.
	for _, branch := range c.Pane.Held() {
		if branch.Conversation.ID == c.ID && !branch.Earlier.End().Before(on.Lineage.Earlier.End()) {
			on = c.Pane.On(branch)
		}
	}
	if len(on.Lineage.Earlier) == 0 {
		return nil
	}
	past, err := r.PastOf(ctx, site, on, on.Dir)
	if err != nil {
		return nil
	}
	numbers, prompts := map[string]int{}, transcript.Selection{Kinds: []transcript.Kind{transcript.Prompt}}
	// The count itself reports a failure.
	for prompt := range past.Entries(joined.AtRest(on.Status.Conversation), prompts) {
		numbers[prompt.TurnID] = prompt.Turn
	}
	return numbers
}

// spentOn returns what one request has used.
func spentOn(request transcript.Request, list prices.List) api.Spent {
	dollars, known := list.Of(request.Model).Cost(request)
	if request.Dollars > 0 && dollars == 0 { // The agent's own figure stands in for a missing price or count.
		dollars, known = request.Dollars, true
	}
	if known {
		return api.Spent{Tokens: request.Tokens, Cost: &dollars}
	}
	return api.Spent{Tokens: request.Tokens, Unpriced: []string{modelOf(request)}}
}

func modelOf(request transcript.Request) string { return cmp.Or(request.Model, "unknown") }

// OfTurns returns what each turn of a conversation has used, by its number.
func OfTurns(billed transcript.Entries, list prices.List) (map[int]api.Spent, error) {
	turns := map[int]api.Spent{}
	for entry, err := range billed {
		if err != nil {
			return nil, err
		}
		if entry.Request != nil {
			sum := turns[entry.Turn]
			sum.Add(spentOn(*entry.Request, list))
			turns[entry.Turn] = sum
		}
	}
	return turns, nil
}
