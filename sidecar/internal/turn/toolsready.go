package turn

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

// No event tells when an agent has put a list of tools to use, so these three are pauses.
const (
	// toolsIntake is how long that takes on a busy machine.
	toolsIntake = 750 * time.Millisecond
	// toolsLag is how long a prompt is held if the list came less than toolsFresh ago.
	toolsLag   = 250 * time.Millisecond
	toolsFresh = 3 * time.Second
)

// A turn waits only so long for a list. A server that is not berth's own may never say that it has sent one.
const (
	ownServerTimeout   = 15 * time.Second
	otherServerTimeout = 3 * time.Second
	// refetchTimeout is for a changed list that is sure to come. A shim whose service is slow to answer
	// sends an empty list first, and the true one may take as long as a sign-in.
	refetchTimeout = 25 * time.Second
)

// OwnTools stands for berth's own server, among the names of services.
const OwnTools = ""

// ToolsReady is the hook that holds the first turn until the agent has berth's tools, and those
// of its services. Agents start their MCP servers in the background, and do not wait for them.
type ToolsReady struct {
	// Timeout bounds the wait for the first lists. It may be lowered before the first prompt.
	Timeout time.Duration
	// Refetches is set, before the first prompt, if the agent is known to fetch a list that has changed.
	Refetches bool
	// foreign is set if the recipe is not berth's own, and so reports no list.
	foreign bool
	ready   chan struct{}
	once    sync.Once
	// readyAt is when the last awaited list was sent. It is set before ready is closed.
	readyAt time.Time

	mu sync.Mutex
	// awaited has the servers that have sent no list yet.
	awaited map[string]bool
	// lists has the digest of each service's list, as last sent or waited for.
	lists map[string]string
	// running has the servers that have sent a list.
	running map[string]bool
	// changedAt is when a server last sent a new list, other than one that Admit has waited for.
	changedAt time.Time
	// ignored has the services whose changed tools the agent did not fetch.
	ignored map[string]bool
	// relisted holds a token when a list was sent.
	relisted chan struct{}
}

// NewToolsReady returns the hook for a launch. berth is the path of berth's own binary.
func NewToolsReady(plan launchspec.Plan, berth string) *ToolsReady {
	t := &ToolsReady{
		Timeout: ownServerTimeout, foreign: plan.MCP != nil && plan.MCP.Command != berth,
		awaited: map[string]bool{}, lists: map[string]string{}, ignored: map[string]bool{},
		running: map[string]bool{}, ready: make(chan struct{}), relisted: make(chan struct{}, 1),
	}
	if t.foreign {
		t.Timeout = otherServerTimeout
	}
	if plan.MCP != nil {
		t.awaited[OwnTools] = true
	}
	for _, service := range plan.Services {
		t.awaited[service.Name] = true
	}
	if len(t.awaited) == 0 {
		t.setReady(time.Time{})
	}
	return t
}

// Admit waits for the lists, and then gives the agent a moment to take them in. It refuses no prompt.
func (t *ToolsReady) Admit(ctx context.Context) error {
	if t.await(ctx) && time.Since(t.readyAt) < toolsFresh {
		time.Sleep(toolsLag)
	}
	return nil
}

// Observe is the hook's [Hook.Observe].
func (t *ToolsReady) Observe(event Event) {
	if _, rejected := event.(ServersRejected); rejected {
		t.GiveUp()
	}
}

// AwaitIntake waits for the lists, and until even a slow agent has them.
func (t *ToolsReady) AwaitIntake(ctx context.Context) {
	if t.await(ctx) {
		time.Sleep(time.Until(t.readyAt.Add(toolsIntake)))
	}
}

// await reports false if ctx has ended.
func (t *ToolsReady) await(ctx context.Context) bool {
	select {
	case <-t.ready:
	case <-ctx.Done():
	case <-time.After(t.Timeout):
		t.setReady(time.Time{})
	}
	return ctx.Err() == nil
}

func (t *ToolsReady) setReady(at time.Time) {
	t.once.Do(func() {
		t.readyAt = at
		close(t.ready)
	})
}

// Listed notes that the agent has been sent the tools of a service, or [OwnTools].
func (t *ToolsReady) Listed(service, digest string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lists[service] != digest && (t.running[service] || wait.Poll(t.ready)) {
		t.changedAt = time.Now()
	}
	t.lists[service], t.running[service] = digest, true
	delete(t.awaited, service)
	if len(t.awaited) == 0 {
		t.setReady(time.Now())
	}
	wait.Offer(t.relisted, struct{}{})
}

// AwaitCurrent gives the agent time to fetch the tools of a service whose tools have
// changed. Not every agent does that, so each change is waited for only once.
func (t *ToolsReady) AwaitCurrent(ctx context.Context, terms map[string]wire.Terms) {
	timeout := time.After(t.changeTimeout(t.outdated(terms)))
	for len(t.outdated(terms)) > 0 {
		select {
		case <-t.relisted:
		case <-ctx.Done():
			return
		case <-timeout:
			for _, service := range t.outdated(terms) {
				t.mu.Lock()
				t.lists[service] = terms[service].Tools
				if !t.awaited[service] {
					t.ignored[service] = true
				}
				t.mu.Unlock()
			}
			return
		}
	}
	// The list may also have come during the sign-in, just before this call.
	t.mu.Lock()
	takenIn := t.changedAt.Add(toolsIntake)
	t.mu.Unlock()
	time.Sleep(time.Until(takenIn))
}

// changeTimeout returns how long to wait for the changed lists of those services.
func (t *ToolsReady) changeTimeout(services []string) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.Refetches && slices.ContainsFunc(services, func(service string) bool { return t.running[service] }) {
		return refetchTimeout
	}
	return otherServerTimeout
}

func (t *ToolsReady) outdated(terms map[string]wire.Terms) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	current := func(service string) bool { return t.lists[service] == terms[service].Tools }
	return slices.DeleteFunc(slices.Collect(maps.Keys(terms)), current)
}

// TakeIgnored names the services whose changed tools the agent did not fetch, once for each change.
func (t *ToolsReady) TakeIgnored() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer clear(t.ignored)
	return slices.Sorted(maps.Keys(t.ignored))
}

// GiveUp stops the wait for the lists that have not come, and names their servers.
func (t *ToolsReady) GiveUp() (servers []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, service := range slices.Sorted(maps.Keys(t.awaited)) {
		if service != OwnTools {
			servers = append(servers, launchspec.Service{Name: service}.ServerName())
		} else if !t.foreign {
			servers = append(servers, launchspec.ServerName)
		}
	}
	clear(t.awaited)
	t.setReady(time.Time{})
	return servers
}
