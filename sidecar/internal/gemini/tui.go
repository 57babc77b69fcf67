package gemini

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// frameLag is how long a half-drawn frame may look like a dialog.
	frameLag = 150 * time.Millisecond
	// restLag ends a turn whose end is not in the transcript, as after some Escs.
	restLag = time.Second
	// signPatience is how long a sign that should come is waited for: the first
	// hook, the command line's turn, or a turn's first frame.
	signPatience = 30 * time.Second
	// loadTimeout is how long Gemini may show its input box without the saved conversation.
	loadTimeout = 10 * time.Second
	// recordInterval spaces the looks at a transcript that is about to grow.
	recordInterval = 25 * time.Millisecond
)

// A tui drives Gemini's terminal interface. Hooks tell where a turn begins, the
// title and the screen whether Gemini works or asks, and the transcript what
// came of a turn. The last two are enough if the hooks are off.
type tui struct {
	pane     agent.Pane
	terminal agent.Terminal
	store    store
	keys     bindings
	// overlay is nil if Gemini has the person's own home.
	overlay *overlay
	life    context.Context
	// echoed is set once Gemini has shown that it takes input. Only Submit uses it.
	echoed bool
	batch  batch

	mu sync.Mutex
	// view has held since then.
	view  view
	since time.Time
	alarm *time.Timer
	// state and question are as last reported.
	state    wire.State
	question agent.Question
	// hooked is set while our hooks are taken to run.
	hooked bool
	// Gemini is ready once it shows its box, and none of these is due: a session's
	// first hook, the loading of a saved conversation, the command line's turn.
	hookDue, turnDue, ready bool
	loading                 *loading
	// picking is set while the list of sessions shows, and failed once Gemini is being ended.
	picking, failed bool
	// dir is the folder that Gemini works in.
	dir      string
	turn     *turn
	delivery *delivery
	// The transcript of conversation id has been read up to offset.
	id, path string
	offset   int64
}

// Drive implements [agent.TerminalLane].
func (Agent) Drive(run agent.Run) (_ agent.Driver, err error) {
	c, config := run.Conversation, readSettings(launchspec.GeminiLaunchSpec(run.Plan), run.Site.Environ)
	first := launchspec.Gemini{}.Read(run.AllArgs()).Prompt
	t := &tui{
		pane: run.Pane, terminal: run.Terminal, store: storeOf(run.Dir, run.Site.Environ), life: run.Life, state: wire.Starting, id: c.ID,
		hooked: config.hooksOff() == "", turnDue: strings.TrimSpace(first) != "" && first[0] != '/',
	}
	t.hookDue, t.dir, t.keys = t.hooked, run.Dir, t.store.readBindings()
	if c.Saved {
		if c.Transcript, err = t.store.bring(c, run.Dir); err != nil {
			return nil, err
		}
		t.pane.Converse(func(now *launchspec.Conversation) { now.Transcript = c.Transcript })
		t.tail(c.Transcript)
		t.store.removeStubs(c.ID)
		t.loading = newLoading(c.ID, c.Transcript)
	}
	const variable = "GEMINI_CLI_HOME"
	if home := fspath.From(run.Dir, launchspec.Gemini{}.Home(run.Site.Environ)); config.extensionOff() != "" {
		run.Launch.Env = run.Launch.Env.With(variable, home) // Links would lead out of a sandbox.
	} else if t.overlay, err = openOverlay(run.Launch.Env.Get(variable), home); err != nil {
		return nil, err
	}
	// Gemini adds to this file under a lock, which holds only if all panes have the one path.
	if trusted := "GEMINI_CLI_TRUSTED_FOLDERS_PATH"; t.overlay != nil && run.Launch.Env.Get(trusted) == "" {
		run.Launch.Env = run.Launch.Env.With(trusted, filepath.Join(string(t.store), "trustedFolders.json"))
	}
	go t.watch()
	go agent.FollowRetries(run.Life, run.Terminal, run.Pane, func(s *screen.Screen) string { return readView(s).retry })
	return t, nil
}

// watch follows the screen. What the launch before left on it counts for nothing.
func (t *tui) watch() {
	var last, now view
	var wasPicking, picking bool
	t.terminal.Read(func(s *screen.Screen) { last = readView(s) })
	changed := func(s *screen.Screen) bool {
		t.overlay.syncSoon()
		now, picking = readView(s), showsPicker(s)
		return now != last || picking != wasPicking
	}
	for t.terminal.Await(t.life, changed) == nil && t.life.Err() == nil {
		t.mu.Lock()
		last, t.view, t.since = now, now, time.Now()
		if picking && !wasPicking {
			go t.followPicker()
		}
		wasPicking, t.picking = picking, picking
		t.review()
		t.mu.Unlock()
	}
}

// The methods from here to endTurn are called with mu held.

// review works out the state from all that is known.
func (t *tui) review() {
	if t.life.Err() != nil || t.failed {
		return
	}
	v := t.view
	if v.busy && !t.hooked && t.turn == nil {
		t.beginTurn("")
	}
	t.reviewLoading()
	t.readOn()
	if v.mode != "" {
		t.pane.Converse(func(c *launchspec.Conversation) { c.PermissionMode = v.mode })
	}
	switch {
	case v.question != "":
		if t.steady(frameLag) {
			t.block(v)
		}
	case v.busy && (v.box || t.state != wire.Blocked):
		t.report(wire.Working)
	case v.busy:
	case t.turn != nil:
		if t.turn.outcome.Outcome != "" || t.turn.shown && v.box && t.steady(restLag) || !t.turn.shown && t.steady(signPatience) {
			t.endTurn()
		}
	case v.box && t.loading == nil && (t.ready || !t.hookDue && !t.turnDue || t.steady(signPatience)):
		t.ready, t.hooked = true, t.hooked && !t.hookDue
		t.report(wire.Idle)
	case !t.ready && t.state == wire.Blocked && t.steady(restLag):
		t.report(wire.Starting)
	}
	if t.turn != nil && t.turn.id == "" || t.loading != nil && v.box {
		t.reviewIn(recordInterval)
	}
}

// steady reports whether the view has held that long. If not, it is reviewed then.
func (t *tui) steady(span time.Duration) bool {
	left := span - time.Since(t.since)
	if left > 0 {
		t.reviewIn(left)
	}
	return left <= 0
}

func (t *tui) reviewIn(span time.Duration) {
	if t.alarm != nil {
		t.alarm.Stop()
	}
	t.alarm = time.AfterFunc(span, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.review()
	})
}

func (t *tui) report(state wire.State) {
	if state != t.state {
		t.state, t.question = state, agent.Question{}
		t.pane.SetState(state)
	}
}

func (t *tui) block(v view) {
	_, unclear := v.once()
	if question := (agent.Question{Text: v.question, Choice: unclear != nil}); question != t.question {
		t.state, t.question = wire.Blocked, question
		t.pane.Block(question)
	}
}

// readOn brings the turn up to date with the transcript.
func (t *tui) readOn() {
	if t.turn == nil {
		return
	}
	t.turn.shown = t.turn.shown || t.view.busy
	if t.path == "" {
		t.path = cmp.Or(t.store.files(t.id)...)
	}
	known := t.turn.id != ""
	t.offset, _ = readRecords(t.path, t.offset, t.turn.take) // Without a transcript, the screen alone ends the turn.
	if known || t.turn.id == "" {
		return
	}
	if t.hooked { // No tool would wait for the checkpoint otherwise.
		t.pane.WorkOn(t.turn.id, true)
	}
	t.delivery.end(nil)
}

func (t *tui) beginTurn(prompt string) {
	if t.turn == nil {
		t.turn, t.since = &turn{prompt: prompt}, time.Now()
	}
	t.turnDue = false
	t.report(wire.Working)
}

func (t *tui) endTurn() {
	outcome := t.turn.outcome
	switch {
	case outcome.Outcome == wire.Done:
		t.pane.Converse(func(c *launchspec.Conversation) { c.Saved, c.Transcript = true, t.path })
	case outcome.Outcome != "":
	case t.path == "":
		outcome.Outcome = wire.Done
		t.delivery.end(nil)
	default:
		outcome.Outcome = wire.Interrupted
	}
	t.delivery.end(agent.ErrTurnedDown)
	t.turn, t.ready = nil, true
	t.pane.EndTurn(outcome)
	t.report(wire.Idle)
}

// Reported implements [agent.Driver]. Gemini sends no status reports.
func (*tui) Reported(string) {}

// Exited implements [agent.Driver].
func (t *tui) Exited() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.alarm != nil {
		t.alarm.Stop()
	}
	t.store.removeStubs(t.id)
	t.converse(t.id)
	_ = t.overlay.close() // The pane salvages what is left, and says what fails.
}
