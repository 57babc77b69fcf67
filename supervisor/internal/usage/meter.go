package usage

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/transcript"
	"github.com/berth/berth/supervisor/api"
	"github.com/berth/berth/supervisor/internal/access"
	"github.com/berth/berth/supervisor/internal/hosts"
	"github.com/berth/berth/supervisor/internal/machine"
	"github.com/berth/berth/supervisor/internal/monitor"
	"github.com/berth/berth/supervisor/internal/prices"
	"github.com/berth/berth/supervisor/internal/records"
	"github.com/berth/berth/supervisor/internal/settings"
)

// restFactor holds the reading of a working agent's transcript to one part in so many of the time.
const restFactor = 50

// A Meter tells what single panes have used. It works only when it is asked, and remembers what it has read.
type Meter struct {
	*monitor.Monitor

	mu     sync.Mutex
	gauges map[string]*gauge
}

// A gauge is what was last read for one pane.
type gauge struct {
	sync.Mutex
	// earlier is what the pane has spent in its other conversations, and copied has all their requests.
	// Both hold for as long as basis does.
	basis   basis
	earlier api.Spent
	copied  sidecar.IDs

	// usage holds for as long as version does. While the agent works, it is also kept until rested.
	usage   api.PaneUsage
	version version
	rested  time.Time
}

type basis struct {
	conversations []string
	prices        map[string]*prices.Price
}

// A version tells that a conversation may have changed. Some agents have no file for each, so the state counts too.
type version struct {
	conversation launchspec.Conversation
	stamp        string
	since        int64
}

// Of returns a pane's usage.
func (m *Meter) Of(ctx context.Context, _ access.Caller, pane records.Record, _ struct{}) (api.PaneUsage, error) {
	config, err := settings.Load(pane.Launch.Settings)
	if err != nil || !pane.IsAgent() {
		return api.PaneUsage{}, err
	}
	time.Sleep(min(time.Until(pane.Status.LastIdle.Add(sidecar.UsualLag)), sidecar.UsualLag))
	present, on := pane.Status.Conversation, m.Machines(pane.Host)
	stamp, err := machine.StampFile.Call(ctx, on, present.Transcript)
	if err != nil {
		return api.PaneUsage{}, err
	}
	now, wanted := version{present, stamp, pane.Status.Since.UnixNano()}, basis{prices: config.Prices}
	for _, conversation := range pane.Conversations() {
		wanted.conversations = append(wanted.conversations, conversation.ID)
	}

	g := m.gaugeOf(pane.Pane)
	g.Lock()
	defer g.Unlock()
	began, list, sameBasis := time.Now(), prices.With(config.Prices), reflect.DeepEqual(wanted, g.basis)
	if sameBasis && (now == g.version || pane.Status.State == sidecar.Working && began.Before(g.rested)) {
		return g.usage, nil
	}
	others, own := m.sourcesOf(pane)
	if !sameBasis {
		g.basis, g.version = basis{}, version{}
		if err := g.readEarlier(ctx, pane.Pane, others, list); err != nil {
			return api.PaneUsage{}, err
		}
		g.basis = wanted
	}
	usage, err := g.readPresent(ctx, pane.Pane, own, list)
	if err == nil {
		g.usage, g.version, g.rested = usage, now, began.Add(restFactor*time.Since(began))
	}
	return usage, err
}

func (m *Meter) gaugeOf(pane string) *gauge {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.gauges == nil {
		m.gauges = map[string]*gauge{}
	}
	if m.gauges[pane] == nil {
		maps.DeleteFunc(m.gauges, func(other string, _ *gauge) bool {
			_, exists := m.Panes.Get(other)
			return !exists
		})
		m.gauges[pane] = &gauge{}
	}
	return m.gauges[pane]
}

// sourcesOf returns the conversations that a pane has left or forked from, and its present one.
func (m *Meter) sourcesOf(pane records.Record) (others []source, present source) {
	book := staysOf(m.Panes.All())
	for _, branch := range pane.Held() {
		note, _ := m.Panes.Store.FolderOf(branch.Conversation.ID)
		s := book.source(m.Machines(pane.Host), savedIn(pane, branch), note)
		if s.ID == pane.Status.Conversation.ID {
			present = s
		} else if len(pane.Stays(branch)) > 0 && s.Conversation.Saved && !slices.ContainsFunc(others, s.is) {
			others = append(others, s)
		}
	}
	slices.SortStableFunc(others, originalFirst)
	return others, present
}

// readEarlier leaves out a conversation that cannot be read, since agents delete old ones by themselves.
func (g *gauge) readEarlier(ctx context.Context, pane string, others []source, list prices.List) error {
	g.earlier, g.copied = api.Spent{}, sidecar.IDs{}
	for _, s := range others {
		for entry, err := range s.entries(ctx, transcript.Billed) {
			if ctx.Err() != nil || hosts.IsUnreachable(err) {
				return cmp.Or(ctx.Err(), err)
			}
			if entry.Request == nil {
				continue
			}
			if _, isNew := g.copied.Add([]byte(entry.Request.ID)); isNew && s.spender(entry.At).Pane == pane {
				g.earlier.Add(spentOn(*entry.Request, list))
			}
		}
	}
	return nil
}

func (g *gauge) readPresent(ctx context.Context, pane string, s source, list prices.List) (api.PaneUsage, error) {
	usage := api.PaneUsage{Spent: g.earlier}
	if !s.Conversation.Saved {
		return usage, nil
	}
	for entry, err := range s.entries(ctx, transcript.Billed) {
		if err != nil {
			return usage, err
		}
		request := entry.Request
		if request == nil {
			continue
		}
		spent := spentOn(*request, list)
		if _, copied := g.copied.Find([]byte(request.ID)); !copied && s.spender(entry.At).Pane == pane {
			usage.Add(spent)
		}
		if entry.Turn > 0 && (!request.Aside || request.Context > 0) {
			usage.Context = cmp.Or(request.Context, spent.Total())
			usage.Window = cmp.Or(request.Window, int64(list.Of(request.Model)[prices.Window]))
		}
	}
	if usage.Context > usage.Window { // The agent has asked for a larger one than the model's usual.
		usage.Window = 0
	}
	return usage, nil
}
