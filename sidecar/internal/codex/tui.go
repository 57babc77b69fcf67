package codex

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// unreadQuestion stands for a dialog that could not be read.
	unreadQuestion = "Codex waits for an answer"
	signInQuestion = "Codex is not signed in, and has no key"
)

// A tui drives Codex's terminal interface. The state comes from its status
// reports, the conversation and its turns from hooks, and a question from the
// screen: it is what a key would answer, however many are waiting.
type tui struct {
	agent.Run
	// hooked is unset if the person has turned hooks off.
	hooked bool
	config configuration

	mu sync.Mutex
	// report is the last one, and state what it means. changed is closed at the next.
	report  string
	state   wire.State
	changed chan struct{}
	// consulting is set while the question is the model's own, and no permission.
	consulting bool
	// conversation is the pane's, among those that one Codex runs at a time.
	conversation string
	// shown is the start of the id of one that the screen has turned to, and the
	// pane has yet to follow. seen has those that it has followed since launched.
	shown    string
	seen     map[string]bool
	launched time.Time
	// subagents has their open turns, by id.
	subagents map[string]*trail
	// turn is nil between turns.
	turn     *turn
	began    time.Time
	delivery *delivery
	// planDue keeps Codex from counting as idle until it is back in plan mode.
	planDue bool
	// offering is set while Codex offers to implement a plan.
	offering bool
	// settings is the part of the transcript that has not been read for the mode.
	settings stretch
}

// Drive implements [agent.TerminalLane].
func (Agent) Drive(run agent.Run) (agent.Driver, error) {
	// Codex reads no such setting from a file.
	for _, file := range run.Launch.Files {
		if i := slices.Index(run.Launch.Argv, "--config=@"+file.Path); i >= 0 {
			run.Launch.Argv[i] = "--config=" + file.Content
		}
	}
	c := configure(launchspec.CodexLaunchSpec(run.Plan), run.Site.Environ, projectFiles(run.Dir))
	t := &tui{
		Run: run, hooked: c.hooked(), config: c,
		state: wire.Starting, changed: make(chan struct{}), conversation: run.Conversation.ID, subagents: map[string]*trail{},
	}
	if t.planDue = run.Conversation.Planning; run.Conversation.PermissionMode != "" {
		t.settings = since(run.Conversation.Transcript, sizeOf(run.Conversation.Transcript)) // What it holds so far is older.
	}
	t.seen, t.launched = map[string]bool{}, time.Now()
	run.Launch.Argv = c.withTitle(run.Launch.Argv)
	if spec := launchspec.CodexLaunchSpec(run.Plan); spec.Folder() != "" {
		run.Pane.WorkIn(launchspec.WorkingFolder(spec))
	}
	go t.followSignIn(t.changed)
	go t.watchTitle()
	go t.followMode()
	go agent.FollowRetries(run.Life, run.Terminal, run.Pane, readRetry)
	return t, nil
}

// Reported implements [agent.Driver].
func (t *tui) Reported(payload string) {
	report := agent.ParseReport(payload)
	state, known := map[string]wire.State{
		"idle": wire.Idle, "done": wire.Idle, "error": wire.Idle, "working": wire.Working, "blocked": wire.Blocked,
	}[report.State]
	// The dialogs that Codex opens with are reported as parts of its work.
	if !known || report.ID != "" && (state != wire.Blocked || !strings.HasPrefix(report.ID, "startup/")) {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	close(t.changed)
	t.report, t.state, t.changed = report.State, state, make(chan struct{})
	switch state {
	case wire.Blocked:
		t.consulting = report.Kind == "question" && report.ID == ""
		go t.followDialog(t.changed)
	case wire.Working:
		if t.turn != nil && t.turn.ended != "" {
			t.endTurn()
		}
		if t.beginTurn(); !t.hooked {
			t.delivery.end(taken{})
		}
		t.Pane.SetState(state)
	default:
		if t.planDue {
			t.Pane.SetState(wire.Starting)
		} else if !t.rest() {
			t.Pane.SetState(wire.Working)
			go t.followUnreported(t.changed)
		}
	}
}

// until returns a context that ends with the next report.
func (t *tui) until(over <-chan struct{}) (context.Context, context.CancelFunc) {
	ctx, stop := context.WithCancel(t.Life)
	go func() {
		select {
		case <-over:
		case <-ctx.Done():
		}
		stop()
	}()
	return ctx, stop
}

// block reports a question, unless a report has come meanwhile.
func (t *tui) block(over <-chan struct{}, question agent.Question) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if over == t.changed {
		question.Choice = question.Choice || t.consulting
		t.Pane.Block(question)
	}
}

func (t *tui) followSignIn(over <-chan struct{}) {
	ctx, stop := t.until(over)
	defer stop()
	if t.Terminal.Await(ctx, showsSignIn) == nil && ctx.Err() == nil {
		t.block(over, agent.Question{Text: signInQuestion, Choice: true})
	}
}

// followDialog reports what the screen asks, until the next report.
func (t *tui) followDialog(over <-chan struct{}) {
	ctx, stop := t.until(over)
	defer stop()
	var shown dialog
	changed := func(s *screen.Screen) bool {
		d, found := readDialog(s)
		if found = found && (d.question != shown.question || !slices.Equal(d.Options, shown.Options)); found {
			shown = d
		}
		return found
	}
	agent.Sees(ctx, t.Terminal, boxPatience, changed)
	for ctx.Err() == nil {
		_, unclear := shown.Once(onceLabels)
		t.block(over, agent.Question{Text: cmp.Or(shown.question, unreadQuestion), Choice: unclear != nil})
		_ = t.Terminal.Await(ctx, changed)
	}
}

// awaitReport waits for the reports to make something hold, for so long at most.
// It is called with mu held.
func (t *tui) awaitReport(patience time.Duration, holds func() bool) bool {
	for timeout := time.After(patience); !holds(); {
		changed, late := t.changed, false
		t.mu.Unlock()
		select {
		case <-changed:
		case <-timeout:
			late = true
		case <-t.Life.Done():
			late = true
		}
		if t.mu.Lock(); late {
			return holds()
		}
	}
	return true
}

// Exited implements [agent.Driver].
func (t *tui) Exited() {
	t.noteSaved()
	t.noteMode()
}

// noteSaved makes a transcript that goes missing from now on an error, and no
// reason to start afresh.
func (t *tui) noteSaved() {
	t.Pane.Converse(func(c *launchspec.Conversation) { c.Saved = c.Saved || sizeOf(c.Transcript) > 0 })
}
