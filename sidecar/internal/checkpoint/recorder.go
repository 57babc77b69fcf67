package checkpoint

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/toolcall"
)

const (
	// toolTimeout is the most that an agent waits for a checkpoint.
	toolTimeout = 2 * time.Second
	// scanTimeout bounds one that nobody waits for any more.
	scanTimeout = 2 * time.Minute
	// headStart is how long a command that has ended waits for the scan after it. In a
	// large folder the scan goes on while the model thinks.
	headStart = 10 * time.Millisecond
	// A watched folder rests between two scans for at least watchPause, and for
	// watchRest times as long as a scan takes.
	watchPause = 25 * time.Millisecond
	watchRest  = 20
)

// A Recorder records the turns of one pane's agent. A failure spoils the turn,
// for which [Store.Files] then has the reason. With no store it does nothing.
type Recorder struct {
	pane string

	mu    sync.Mutex
	store *Store
	// turn is nil between turns.
	turn *turn
	// last is closed once all the work that was asked for so far is done.
	last chan struct{}
	// closed is the last turn that has ended.
	closed *turn
}

// NewRecorder returns a recorder for the folder of a store, which may be nil.
func NewRecorder(store *Store, pane string) *Recorder {
	done := make(chan struct{})
	close(done)
	return &Recorder{pane: pane, store: store, last: done}
}

// Store returns the store of the folder that the agent works in, or nil.
func (r *Recorder) Store() *Store {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.store
}

// queue does some work on a turn after all that was asked for before. The caller holds mu.
func (r *Recorder) queue(t *turn, work func(context.Context) error) <-chan struct{} {
	before, done := r.last, make(chan struct{})
	r.last = done
	go func() {
		defer close(done)
		<-before
		ctx, cancel := context.WithTimeout(context.Background(), scanTimeout)
		defer cancel()
		if err := work(ctx); err != nil {
			t.spoil(err.Error())
		}
	}()
	return done
}

// observe queues a look at all that the calls may write. The caller holds mu.
func (r *Recorder) observe(t *turn, anywhere bool, names []string) <-chan struct{} {
	return r.queue(t, func(ctx context.Context) error {
		if !t.usable() {
			return nil
		}
		if anywhere {
			if err := t.scanAll(ctx); err != nil {
				return err
			}
		}
		return t.look(names)
	})
}

func within(limit time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

// Begin opens a turn, and ends any that is open. It does not wait.
func (r *Recorder) Begin(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.end()
	r.begin(name)
}

func (r *Recorder) begin(name string) {
	if r.store == nil {
		return
	}
	t := &turn{observer: newObserver(r.store), name: name, part: name, over: make(chan struct{})}
	for i := 1; r.store.Knows(t.part); i++ {
		t.part = partName(name, i)
	}
	r.turn = t
	t.opened = r.queue(t, func(ctx context.Context) error { return t.open(ctx, r.pane) })
}

// End ends the open turn, if any. The function that it returns waits for the
// closing checkpoint of the last turn.
func (r *Recorder) End() (wait func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.end()
	t, done := r.closed, r.last
	return func() {
		if t != nil && !within(toolTimeout, done) {
			t.spoil("its closing checkpoint took more than " + toolTimeout.String())
		}
	}
}

func (r *Recorder) end() {
	t := r.turn
	if t == nil {
		return
	}
	r.turn, r.closed = nil, t
	t.activity.close(time.Now())
	close(t.over)
	r.queue(t, t.close)
}

// MoveTo follows the agent to another folder. An open turn goes on there.
func (r *Recorder) MoveTo(store *Store) {
	r.mu.Lock()
	t := r.turn
	r.end()
	r.store = store
	watched := t != nil && t.watched
	if t != nil {
		r.begin(t.name)
	}
	r.mu.Unlock()
	if watched {
		r.Watch()
	}
}

// opened waits for the opening checkpoint of the open turn, and returns that turn.
// It returns nil if there is none, or if a tool would now run without a checkpoint.
func (r *Recorder) opened() *turn {
	r.mu.Lock()
	t := r.turn
	r.mu.Unlock()
	if t == nil || t.late.Load() {
		return nil
	}
	if !within(toolTimeout, t.opened) {
		t.late.Store(true)
		t.spoil("its opening checkpoint took more than " + toolTimeout.String())
		return nil
	}
	return t
}

// locked runs do with mu held, unless the turn is over.
func (r *Recorder) locked(t *turn, do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if t != nil && r.turn == t {
		do()
	}
}

// Watch is for an agent that does not wait for berth before it runs a tool. It
// returns once the opening checkpoint is taken. For the rest of the turn the folder is
// scanned at intervals, so that the person's version of a file is seen before a tool
// changes it.
func (r *Recorder) Watch() {
	t := r.opened()
	r.locked(t, func() {
		if !t.watched {
			t.watched = true
			go r.watch(t)
		}
	})
}

func (r *Recorder) watch(t *turn) {
	// The quickest scan tells what one costs. A slow one may only have waited.
	quickest := toolTimeout
	for pause := watchPause; !within(pause, t.over); {
		began := time.Now()
		var done <-chan struct{}
		r.locked(t, func() {
			if t.activity.asked.IsZero() { // An answer brings its own scan.
				done = r.observe(t, true, nil)
			}
		})
		if done == nil {
			pause = max(pause, reportLag)
			continue
		}
		<-done
		took := time.Since(began)
		quickest = min(quickest, took)
		pause = max(watchPause, watchRest*quickest, 2*took)
	}
}

// BeforeTool notes a tool call, and returns once it may run.
func (r *Recorder) BeforeTool(call toolcall.Call) {
	if call.Subagent && call.Writes != toolcall.Nothing {
		r.reopen()
	}
	t := r.opened()
	if t == nil {
		return
	}
	names, late := t.namesOf(call.Paths), !call.Began.IsZero()
	var done <-chan struct{}
	r.locked(t, func() {
		switch {
		case late:
			// The look may still be ahead of the tool. And a file that is read may be written next.
			known := t.activity.find(call.ID)
			if known == nil || !slices.Equal(known.names, names) {
				r.observe(t, call.Writes == toolcall.Anywhere, names)
			}
		case call.Writes != toolcall.Nothing:
			done = r.observe(t, call.Writes == toolcall.Anywhere, names)
		}
	})
	if done != nil {
		within(toolTimeout, done) // If it is late, the files' own times tell the changes apart.
	}
	r.locked(t, func() { t.activity.begin(call, names, time.Now()) })
}

// reopen adds a part to the last turn if that has ended, for a subagent that works
// on in the background. The part ends with its calls.
func (r *Recorder) reopen() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turn == nil && r.closed != nil && r.store != nil {
		r.begin(r.closed.name)
		r.turn.afterwards = true
	}
}

// AfterTool notes that a call's tool has returned.
func (r *Recorder) AfterTool(end toolcall.End) {
	if end.At.IsZero() {
		end.At = time.Now()
	}
	r.after(end.ID, func(a *activity, c *claim) (scan, look bool) {
		a.end(c, end)
		return c.Writes == toolcall.Anywhere, c.Writes == toolcall.NamedFiles
	})
}

// AfterHooks notes that a call was over at that time, with the hooks that follow it.
func (r *Recorder) AfterHooks(id string, at time.Time) {
	r.after(id, func(a *activity, c *claim) (scan, look bool) {
		if !c.hooks.to.IsZero() {
			return false, false
		}
		scan = c.Hooked || c.Writes == toolcall.Anywhere && c.running.to.IsZero()
		a.endHooks(c, at)
		return scan, c.Writes == toolcall.NamedFiles
	})
}

// after notes the end of a call, and looks at what it has changed before anyone else does.
func (r *Recorder) after(id string, note func(*activity, *claim) (scan, look bool)) {
	var looked, scanned <-chan struct{}
	r.mu.Lock()
	if t := r.turn; t != nil && !t.late.Load() {
		if c := t.activity.find(id); c != nil {
			scan, look := note(&t.activity, c)
			if look {
				looked = r.observe(t, false, c.names)
			}
			if scan {
				scanned = r.observe(t, true, nil)
			}
			if c.late() { // Its agent does not wait.
				looked, scanned = nil, nil
			}
			if t.afterwards && !t.activity.busy() {
				r.end()
			}
		}
	}
	r.mu.Unlock()
	if looked != nil {
		within(toolTimeout, looked)
	}
	if scanned != nil {
		within(headStart, scanned)
	}
}

// Asking notes that the agent has put a question to the person, or with false
// that none is open.
func (r *Recorder) Asking(asking bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch t := r.turn; {
	case t == nil:
	case asking:
		t.activity.ask(time.Now())
	default:
		t.activity.closeQuestion(time.Now())
	}
}

// BeforeAnswer returns once an answer, or a key that may be one, can go to the
// agent. No hook comes between an answer and the tool that it allows.
func (r *Recorder) BeforeAnswer() {
	r.mu.Lock()
	t := r.turn
	if t == nil || t.late.Load() || t.activity.asked.IsZero() {
		r.mu.Unlock()
		return
	}
	anywhere, names := false, []string(nil)
	for _, c := range t.activity.claims {
		if c.waiting {
			anywhere, names = anywhere || c.Writes == toolcall.Anywhere, slices.Concat(names, c.names)
		}
	}
	done := r.observe(t, anywhere, names)
	r.mu.Unlock()
	within(toolTimeout, done)
	r.locked(t, func() {
		if !t.activity.asked.IsZero() {
			t.activity.answered = time.Now()
		}
	})
}
