package gemini

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/hooks"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/agent/typist"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/question"
)

const (
	// frameLag is how long a half-drawn frame may look like a dialog.
	frameLag = 150 * time.Millisecond
	// idleLag ends a turn whose end is not in the transcript, as after some Escs.
	idleLag = time.Second
	// stallLag takes its place if no key was pressed. On a busy machine Gemini may only look idle.
	stallLag = 10 * time.Second
	// expectTimeout is how long to wait for something that is expected: the first hook,
	// the turn of the command line's prompt, or a turn's first frame.
	expectTimeout = 30 * time.Second
	// loadTimeout is how long Gemini may show its input box without the saved conversation.
	loadTimeout = 10 * time.Second
	// recordInterval is how often a transcript that is about to grow is polled.
	recordInterval = 25 * time.Millisecond
)

// A tui drives Gemini's terminal interface. Hooks tell where a turn begins, the
// title and the screen whether Gemini works or asks, and the transcript what
// came of a turn. The last two are enough if the hooks are off.
type tui struct {
	hooks.Dispatcher
	*typist.Typist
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
	// view has been unchanged since that time.
	view  view
	since time.Time
	alarm *time.Timer
	// state and asked are as last reported.
	state    wire.State
	asked    question.Question
	requests requests
	// denied has the calls that berth has denied since the last prompt.
	denied []string
	// planDir is the folder for plans that the person's settings name, if any.
	planDir string
	// hooked is set while berth's hooks are taken to run.
	hooked bool
	// Gemini is ready once it shows its box, and none of these is due: a session's
	// first hook, the loading of a saved conversation, the command line's turn.
	hookDue, turnDue, ready bool
	loading                 *loading
	// picking is set while the list of sessions shows, and failed once Gemini is being ended.
	picking, failed bool
	// dir is the folder that Gemini works in.
	dir  string
	turn *turn
	// id is the conversation's, and unread is the rest of its transcript.
	id     string
	unread jsonl.Section
	guard  guard
	keeper *keeper
}

// drive is [agent.Agent.Terminal].
func drive(run agent.TerminalLaunch) (_ *agent.Driver, err error) {
	c, config := run.Conversation, readSettings(launchspec.GeminiLaunchSpec(run.Plan), run.Runtime.Environ)
	first := launchspec.Gemini{}.ParseArgs(run.AllArgs()).Prompt
	t := &tui{
		pane: run.Pane, terminal: run.Terminal, store: storeOf(run.Dir, run.Runtime.Environ), life: run.Life,
		state: wire.Starting, id: c.ID,
		hooked: config.hooksOff() == "", turnDue: strings.TrimSpace(first) != "" && first[0] != '/',
	}
	t.hookDue, t.dir, t.keys = t.hooked, run.Dir, t.store.readBindings()
	t.planDir = config.General.Plan.Directory
	t.Dispatcher = hooks.Dispatcher{
		Handle: t.handleHook, RefusalDecision: "deny", Notice: t.notice, PromptEvent: "BeforeAgent",
	}
	t.Typist = typist.New(run, t.inputBox())
	if c.Saved {
		if err := t.store.checkFolder(c, run.Dir); err != nil {
			return nil, err
		}
		t.keeper, err = t.store.keep(c.ID)
		if t.keeper == nil {
			return nil, cmp.Or(err, agent.NoTranscript(c.ID, t.store))
		}
		path := t.keeper.path
		t.pane.UpdateConversation(func(now *launchspec.Conversation) { now.Transcript = path })
		t.unread, t.loading = jsonl.FromEnd(path), newLoading(c.ID, path)
	}
	t.overlay, err = chooseHome(run.Launch, run.Runtime.Environ, config.extensionOff() == "")
	if err != nil {
		t.keeper.stop()
		return nil, err
	}
	go t.watch()
	go agent.FollowRetries(run, func(s *screen.Screen) string { return readView(s).retry })
	return &agent.Driver{
		Controls: t, Erase: t.Erase, ReadDraft: draftBox.Read, WriteDraft: t.WriteDraft, Commands: t.commands(),
		BoxIsEmpty: t.BoxIsEmpty,
	}, nil
}

// watch follows the screen. It ignores what the previous launch left there.
func (t *tui) watch() {
	type shown struct {
		view
		picking bool
	}
	read := func(s *screen.Screen) shown {
		t.overlay.syncSoon()
		return shown{readView(s), showsPicker(s)}
	}
	for now := range agent.Watch(t.life, t.terminal, shown{view: agent.Look(t.terminal, readView)}, read) {
		t.mu.Lock()
		if now.picking && !t.picking {
			go t.followPicker()
		}
		if t.view.box && time.Since(t.since) > frameLag {
			t.requests.forgetSeen()
		}
		t.view, t.picking, t.since = now.view, now.picking, time.Now()
		t.review()
		t.mu.Unlock()
	}
}

// The callers of the methods from here to endTurn must hold mu.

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
	t.readTranscriptTail()
	if v.mode != "" {
		t.pane.UpdateConversation(func(c *launchspec.Conversation) { c.PermissionMode = v.mode })
	}
	switch {
	case v.frame != "":
		if t.unchangedFor(frameLag) {
			t.block(t.read(v.frame))
		}
	case v.busy && (v.box || t.state != wire.Blocked), v.compressing && t.turn == nil:
		t.report(wire.Working)
	case v.busy:
	case t.turn != nil:
		if t.turnIsOver() {
			t.endTurn()
		}
	case v.box && t.loading == nil && (t.ready || !t.hookDue && !t.turnDue || t.unchangedFor(expectTimeout)):
		t.ready, t.hooked = true, t.hooked && !t.hookDue
		t.report(wire.Idle)
	case !t.ready && t.state == wire.Blocked && t.unchangedFor(idleLag):
		t.report(wire.Starting)
	}
	if t.turn != nil && t.turn.id == "" || t.loading != nil && v.box {
		t.reviewIn(recordInterval)
	}
}

// turnIsOver is asked while Gemini does not look busy. On a screen that berth does not know, it never looks
// busy, so the absence of that is no sign of the end.
func (t *tui) turnIsOver() bool {
	v, hookEnded := t.view, t.turn.hookAnswer != ""
	switch {
	case t.turn.outcome.Outcome == wire.Done: // A reply may yet get its tool calls.
		return v.box || v.resting || hookEnded
	case t.turn.outcome.Outcome != "":
		return !t.turn.mayBeNudged() || t.unchangedFor(idleLag)
	case t.turn.shown:
		return v.box && t.unchangedFor(t.endLag())
	case v.resting || hookEnded || v.box && (t.turn.id == "" || t.keyPressed()):
		return t.unchangedFor(expectTimeout)
	default:
		return false
	}
}

// endLag returns how long Gemini must look idle before a turn without an outcome counts as over.
func (t *tui) endLag() time.Duration {
	if t.turn.id != "" && t.turn.hookAnswer == "" && !t.keyPressed() {
		return stallLag
	}
	return idleLag
}

// keyPressed reports whether a key may have interrupted the turn.
func (t *tui) keyPressed() bool { return t.terminal.LastKey().After(t.turn.began) }

// unchangedFor reports whether the view has stayed the same for that long.
// If not, it schedules a review for when it will have.
func (t *tui) unchangedFor(span time.Duration) bool {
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
		t.state, t.asked = state, question.Question{}
		t.pane.SetState(state)
	}
}

func (t *tui) block(now reading) {
	if t.state == wire.Blocked && now.Same(t.asked) {
		return
	}
	// One question may read just like the last.
	if t.state == wire.Blocked && t.turn != nil && now.Key != t.asked.Key {
		t.report(wire.Working)
	}
	t.state, t.asked = wire.Blocked, now.Question
	t.pane.Block(agent.Blocked{Text: now.line(), Choice: !now.CanAllow(), Limit: now.dialog.limit()})
}

// readTranscriptTail brings the turn up to date with the transcript.
func (t *tui) readTranscriptTail() {
	if t.turn == nil {
		return
	}
	t.turn.shown = t.turn.shown || t.view.busy
	if t.unread.Path == "" {
		t.unread = jsonl.Since(cmp.Or(t.store.files(t.id)...), 0)
	}
	t.guard.restore()
	known := t.turn.id != ""
	_ = readRecords(&t.unread, t.turn.take) // Without a transcript, the screen alone ends the turn.
	if known || t.turn.id == "" {
		return
	}
	if t.hooked { // No tool would wait for the checkpoint otherwise.
		t.pane.SetTurnID(t.turn.id, true)
	}
	t.Pending().End(nil)
}

func (t *tui) beginTurn(prompt string) {
	if t.turn == nil {
		t.turn, t.since = &turn{prompt: prompt, began: time.Now()}, time.Now()
	}
	t.turnDue = false
	t.report(wire.Working)
}

func (t *tui) endTurn() {
	outcome := t.turn.outcome
	if outcome.Outcome == "" && t.turn.hookAnswer != "" && !t.keyPressed() { // The transcript lacks the reply.
		outcome = wire.Turn{Outcome: wire.Done, Answer: t.turn.hookAnswer}
	}
	switch {
	case outcome.Outcome == wire.Done:
		t.pane.UpdateConversation(func(c *launchspec.Conversation) { c.Saved, c.Transcript = true, t.unread.Path })
	case outcome.Outcome != "":
	case t.unread.Path == "": // It is saved where berth does not look, so a move must not take it for empty.
		outcome.Outcome = wire.Done
		t.pane.UpdateConversation(func(c *launchspec.Conversation) { c.Saved = true })
		t.Pending().End(nil)
	default:
		outcome.Outcome = wire.Interrupted
	}
	t.Pending().End(typist.ErrRefusedByHook)
	t.turn, t.ready, t.requests = nil, true, requests{}
	t.pane.EndTurn(outcome)
	t.report(wire.Idle)
}

func (t *tui) Exited() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.keeper.stop()
	t.store.removeStubs(t.id)
	t.reportConversation(t.id)
	_ = t.overlay.close() // The pane calls RecoverFiles for what is left, and reports any failure.
}
