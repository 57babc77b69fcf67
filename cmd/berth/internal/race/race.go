package race

import (
	"context"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/question"
	"github.com/berth/berth/sidecar/wait"
	"github.com/berth/berth/supervisor/api"
)

// longestQuestion is more bytes than a screen holds.
const longestQuestion = 32 << 10

// A Client is the calls that a race makes. [api.Client] has them.
type Client interface {
	Run(context.Context, api.Run) (api.Launched, error)
	Pane(ctx context.Context, pane string) (api.Pane, error)
	AllEvents(context.Context, func(api.Event) error) error
	Score(ctx context.Context, pane string, score api.Score, output io.Writer) (api.Scored, error)
	Capture(ctx context.Context, pane string, capture api.Capture) (api.Captured, error)
	Question(ctx context.Context, pane string) (api.Asked, error)
	Answer(ctx context.Context, pane string, answer api.Answer) (api.Pane, error)
}

// A Race follows each of its entrants in a goroutine of its own, so that none holds up another.
type Race struct {
	client Client
	plan   api.RacePlan
	// launch is what the launches of all entrants have in common.
	launch api.Run
	// changed gets a value after each change to an entrant.
	changed chan struct{}

	mu       sync.Mutex
	entrants []*entrant
}

// New returns the race of a plan. Entrants that have no pane yet get one as launch says.
func New(client Client, plan api.RacePlan, launch api.Run) *Race {
	r := &Race{client: client, plan: plan, launch: launch, changed: make(chan struct{}, 1)}
	for _, pane := range plan.Entrants {
		r.entrants = append(r.entrants, &entrant{Pane: pane, moved: time.Now()})
	}
	return r
}

// start launches and follows the entrants. stop ends that and their checks, and leaves the panes running.
func (r *Race) start(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	wakes := make([]chan struct{}, len(r.entrants))
	for i, e := range r.entrants {
		wakes[i] = make(chan struct{}, 1)
		running.Go(func() { r.follow(ctx, e, wakes[i], &running) })
	}
	running.Go(func() {
		// Events only make it quicker, since each entrant is also looked at once a second.
		_ = r.client.AllEvents(ctx, func(event api.Event) error {
			for _, wake := range wakes {
				if event.Race == r.plan.Name {
					wait.Offer(wake, struct{}{})
				}
			}
			return nil
		})
	})
	return func() {
		cancel()
		running.Wait()
	}
}

// update changes an entrant.
func (r *Race) update(e *entrant, change func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	status, since := e.status(), e.Since
	change()
	if e.status() != status || !e.Since.Equal(since) {
		e.moved = time.Now()
	}
	wait.Offer(r.changed, struct{}{})
}

// snapshot returns a copy of each entrant, in the order given.
func (r *Race) snapshot() (entrants []*entrant) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, e := range r.entrants {
		entrants = append(entrants, new(*e))
	}
	return entrants
}

func isOver(entrants []*entrant, attended bool) bool {
	return !slices.ContainsFunc(entrants, func(e *entrant) bool { return e.holdsUp(time.Now(), attended) })
}

// follow launches an entrant and keeps it up to date. Nothing else writes its id, so it reads that without the lock.
func (r *Race) follow(ctx context.Context, e *entrant, wake <-chan struct{}, running *sync.WaitGroup) {
	if e.ID == "" && !r.open(ctx, e) {
		return
	}
	for tick := time.Tick(time.Second); ; {
		pane, err := r.client.Pane(ctx, e.ID)
		if api.CodeOf(err) == api.NotFound {
			r.update(e, func() {
				e.forgetScore()
				e.lost = &trouble{"removed", "its pane was removed"}
			})
			return
		} else if err == nil { // Otherwise the next supervisor will answer.
			r.update(e, func() { r.observe(ctx, e, pane, running) })
		}
		if pane.State == sidecar.Blocked {
			asked, _ := r.client.Question(ctx, e.ID) // Without it, the person can still attach.
			r.update(e, func() { e.asked = asked.Shortened(longestQuestion) })
		}
		select {
		case <-ctx.Done():
			return
		case <-wake:
		case <-tick:
		}
	}
}

// open launches an entrant, and reports whether it has a pane.
func (r *Race) open(ctx context.Context, e *entrant) bool {
	run := r.launch
	run.Name, run.Worktree, run.Profile, run.Race, run.Carry = e.Name, e.Name, e.Profile, r.plan.Name, true
	launched, err := r.client.Run(ctx, run)
	if ctx.Err() != nil { // The supervisor goes on with the launch.
		return false
	}
	r.update(e, func() {
		if err != nil {
			e.State, e.lost = sidecar.Exited, &trouble{"launch failed", err.Error()}
			return
		}
		e.Pane, e.warnings, e.withheld = launched.Pane, launched.Warnings, launched.Withheld
	})
	return err == nil
}

// observe takes a pane's new state, and scores its work when a turn is done. The caller must hold the lock.
func (r *Race) observe(ctx context.Context, e *entrant, pane api.Pane, running *sync.WaitGroup) {
	if !pane.Since.Equal(e.Since) || pane.Asked != e.Asked {
		e.asked = question.Question{}
	}
	e.Pane = pane
	// A score stands until the agent works again, as after another prompt.
	if pane.Outcome != sidecar.Done || pane.State == sidecar.Idle && !pane.Since.Equal(e.scoredFor) {
		e.forgetScore()
	}
	if e.phase() != finished || e.score != nil || e.stopScoring != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	output := &tail{}
	e.scoredFor, e.stopScoring, e.output = pane.Since, cancel, output
	running.Go(func() {
		defer cancel()
		request := api.Score{Origin: r.launch.Origin, Check: r.plan.Check, AtTop: r.plan.AtTop}
		score, err := r.client.Score(ctx, pane.ID, request, output)
		if err != nil && pane.Host != "" {
			if now, _ := r.client.Pane(ctx, pane.ID); now.Unreachable { // It is tried again when the link is back.
				r.update(e, func() { e.Unreachable, e.stopScoring = true, nil })
				return
			}
		}
		r.update(e, func() {
			switch {
			case ctx.Err() != nil:
			case err != nil:
				e.lost, e.stopScoring = &trouble{"not checked", err.Error()}, nil
			default:
				e.score, e.stopScoring = &score, nil
			}
		})
	})
}

func (e *entrant) forgetScore() {
	if e.stopScoring != nil {
		e.stopScoring()
	}
	e.score, e.stopScoring, e.output, e.lost = nil, nil, nil, nil
}

// measureTimeout keeps a host that has stopped answering from holding up the result.
const measureTimeout = 30 * time.Second

// Result returns how the race stands, once it is no longer followed. It measures what the agents
// that are not done have changed so far, and runs no check.
func (r *Race) Result(ctx context.Context) Result {
	ctx, cancel := context.WithTimeout(ctx, measureTimeout)
	defer cancel()
	result := Result{plan: r.plan, entrants: r.snapshot()}
	var measuring sync.WaitGroup
	for _, e := range result.entrants {
		if e.ID == "" || e.Unreachable {
			continue
		}
		if e.State == sidecar.Exited && !e.Stopped && e.Outcome != sidecar.Done {
			measuring.Go(func() { e.output = r.lastScreen(ctx, e.ID) })
		}
		if e.score == nil && !e.SetUpFailed {
			measuring.Go(func() {
				// Without figures, its row has dashes.
				if size, err := r.client.Score(ctx, e.ID, api.Score{Origin: r.launch.Origin}, io.Discard); err == nil {
					e.soFar = &size
				}
			})
		}
	}
	measuring.Wait()
	return result
}

func (r *Race) lastScreen(ctx context.Context, pane string) *tail {
	screen, _ := r.client.Capture(ctx, pane, api.Capture{Scrollback: shownLines}) // The reason stands without it.
	// The advice after a failed set-up does not fit a race.
	return &tail{bytes: []byte(sidecar.WithoutSetUpAdvice(screen.Text))}
}
