package checkpoint

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/toolcall"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// toolTimeout is the most that an agent waits for a checkpoint.
	toolTimeout = 2 * time.Second
	// scanTimeout bounds a checkpoint that nobody waits for any more.
	scanTimeout = 2 * time.Minute
	// scanWait is how long a command that has ended waits for the scan after it. In a
	// large folder the scan goes on while the model thinks.
	scanWait = 10 * time.Millisecond
	// The pause between two scans of a watched folder is at least watchPause, and at least watchPauseFactor
	// times the duration of a scan.
	watchPause       = 25 * time.Millisecond
	watchPauseFactor = 20
)

// A Recorder records the turns of one pane's agent. A failure marks the turn as not undoable, and [Store.Files]
// then gives the reason. With no store it does nothing.
type Recorder struct {
	// Plain is set, before the first turn, for a plain program.
	Plain bool
	pane  string

	mu    sync.Mutex
	store *Store
	// turn is nil between turns.
	turn *turn
	// last is closed once all the work that was asked for so far is done.
	last <-chan struct{}
	// closed is the last turn that has ended.
	closed *turn
	// baseline is the folder as [Recorder.TakeBaseline] found it, until the next turn begins.
	baseline manifest
}

// NewRecorder returns a recorder for the folder of a store, which may be nil.
func NewRecorder(store *Store, pane string) *Recorder {
	return &Recorder{pane: pane, store: store}
}

// Store returns the store of the folder that the agent works in, or nil.
func (r *Recorder) Store() *Store {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.store
}

// queue runs work on a turn after all the work that was queued before. The caller must hold mu.
func (r *Recorder) queue(t *turn, work func(context.Context) error) <-chan struct{} {
	r.last = wait.Go(r.last, func() {
		ctx, cancel := context.WithTimeout(context.Background(), scanTimeout)
		defer cancel()
		if err := work(ctx); err != nil {
			t.fail(err.Error())
		}
	})
	return r.last
}

// observe queues a check of the named files, and with anywhere a scan of the whole folder. The caller must hold mu.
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
		return t.checkFiles(names)
	})
}

// Begin opens a turn, and ends any that is open. It does not wait.
func (r *Recorder) Begin(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.end()
	r.begin(name, nil)
}

func (r *Recorder) begin(name string, start *headStart) {
	r.baseline = nil
	if r.store == nil {
		return
	}
	t := &turn{observer: newObserver(r.store), name: name, index: r.store.nextPart(name), over: make(chan struct{})}
	t.part = partName(name, t.index)
	r.turn = t
	whose := record{Pane: r.pane, Plain: r.Plain}
	t.opened = r.queue(t, func(ctx context.Context) error { return t.open(ctx, whose, start) })
}

// End ends the open turn, if any. The function that it returns waits for the
// closing checkpoint of the last turn.
func (r *Recorder) End() (await func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.end()
	t, done := r.closed, r.last
	return func() {
		if t != nil && !wait.Within(toolTimeout, done) {
			t.fail("its closing checkpoint took more than " + toolTimeout.String())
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
		r.begin(t.name, nil)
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
	if !wait.Within(toolTimeout, t.opened) {
		t.late.Store(true)
		t.fail("its opening checkpoint took more than " + toolTimeout.String())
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
	// The quickest scan shows the real cost. A slow one may only have waited in the queue.
	quickest := toolTimeout
	for pause := watchPause; !wait.Within(pause, t.over); {
		began := time.Now()
		var done <-chan struct{}
		r.locked(t, func() {
			if t.activity.asked.IsZero() { // BeforeAnswer scans while a question is open.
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
		pause = max(watchPause, watchPauseFactor*quickest, 2*took)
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
			// The check may still come before the tool writes. And a file that is read may be written next.
			known := t.activity.find(call.ID)
			if known == nil || !slices.Equal(known.names, names) {
				r.observe(t, call.Writes == toolcall.Anywhere, names)
			}
		case call.Writes != toolcall.Nothing:
			done = r.observe(t, call.Writes == toolcall.Anywhere, names)
		}
	})
	if done != nil {
		wait.Within(toolTimeout, done) // After a timeout, the files' own times separate the changes.
	}
	r.locked(t, func() { t.activity.begin(call, names, time.Now()) })
}

// reopen adds a part to the last turn if that has ended, for a subagent that works
// on in the background. The part ends with its calls.
func (r *Recorder) reopen() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.turn == nil && r.closed != nil && r.store != nil {
		r.begin(r.closed.name, nil)
		r.turn.background = true
	}
}

// AfterTool notes that a call's tool has returned.
func (r *Recorder) AfterTool(end toolcall.End) {
	if end.At.IsZero() {
		end.At = time.Now()
	}
	r.after(end.ID, func(a *activity, c *toolRun) (scan, look bool) {
		a.end(c, end)
		return c.Writes == toolcall.Anywhere, c.Writes == toolcall.NamedFiles
	})
}

// AfterHooks notes that a call was over at that time, with the hooks that follow it.
func (r *Recorder) AfterHooks(id string, at time.Time) {
	r.after(id, func(a *activity, c *toolRun) (scan, look bool) {
		if !c.hooks.To.IsZero() {
			return false, false
		}
		scan = c.Hooked || c.Writes == toolcall.Anywhere && c.running.To.IsZero()
		a.endHooks(c, at)
		return scan, c.Writes == toolcall.NamedFiles
	})
}

// after records the end of a call, and observes its changes before anyone else can add to them.
func (r *Recorder) after(id string, note func(*activity, *toolRun) (scan, look bool)) {
	var checked, scanned <-chan struct{}
	r.mu.Lock()
	if t := r.turn; t != nil && !t.late.Load() {
		if c := t.activity.find(id); c != nil {
			scan, look := note(&t.activity, c)
			if look {
				checked = r.observe(t, false, c.names)
			}
			if scan {
				scanned = r.observe(t, true, nil)
			}
			if c.late() { // Its agent does not wait.
				checked, scanned = nil, nil
			}
			if t.background && !t.activity.busy() {
				r.end()
			}
		}
	}
	r.mu.Unlock()
	if checked != nil {
		wait.Within(toolTimeout, checked)
	}
	if scanned != nil {
		wait.Within(scanWait, scanned)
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
	for _, c := range t.activity.runs {
		if c.waiting {
			anywhere, names = anywhere || c.Writes == toolcall.Anywhere, slices.Concat(names, c.names)
		}
	}
	done := r.observe(t, anywhere, names)
	r.mu.Unlock()
	wait.Within(toolTimeout, done)
	r.locked(t, func() {
		if !t.activity.asked.IsZero() {
			t.activity.answered = time.Now()
		}
	})
}
