package codex

import (
	"context"
	"slices"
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
	"github.com/berth/berth/sidecar/wait"
)

// A tui drives Codex's terminal interface. The state comes from its status
// reports, or an [inference] of those, and the conversation and its turns from hooks. The screen tells
// which question a key would answer, however many are waiting.
type tui struct {
	agent.TerminalLaunch
	hooks.Dispatcher
	*typist.Typist
	config configuration
	calls  openCalls

	// silence ends at Codex's first status report, or when it exits.
	silence    context.Context
	endSilence context.CancelFunc

	mu sync.Mutex
	// inferred gives the reports until then.
	inferred inference
	// report is the last one, and state what it means. current ends at the next report, or when Codex exits.
	report     string
	state      wire.State
	current    context.Context
	endCurrent context.CancelFunc
	// conversation is the pane's, among those that one Codex runs at a time. left is the one before it.
	conversation, left string
	// folder is the one in which that conversation got its last prompt.
	folder string
	// shown is the start of the id of one that the screen has turned to, and the
	// pane has yet to follow. seen has those that it has followed since launched.
	shown    string
	seen     map[string]bool
	launched time.Time
	// titled is the start of the id in the title, and side the last conversation whose hook had no transcript.
	titled, side string
	// subagents has their open turns, by id.
	subagents map[string]*turnReader
	// turn is nil between turns.
	turn  *turn
	began time.Time
	// planDue keeps Codex from counting as idle until it is back in plan mode.
	planDue bool
	// offers is set while a dialog shows that has followed a turn.
	offers bool
	// plan is what the last turn has proposed, and failure why it has failed.
	plan, failure string
	// settings is the part of the transcript that has not been read for the mode.
	settings jsonl.Section
}

// drive is [agent.Agent.Terminal].
func drive(run agent.TerminalLaunch) (*agent.Driver, error) {
	// Codex cannot read a single setting from a file, so each goes back on the command line.
	for _, file := range run.Launch.Files {
		if i := slices.Index(run.Launch.Argv, "--config=@"+file.Path); i >= 0 {
			run.Launch.Argv[i] = "--config=" + file.Content
		}
	}
	spec := launchspec.CodexLaunchSpec(run.Plan)
	c := readConfig(spec, run.Runtime.Environ, projectFiles(run.Dir))
	t := &tui{
		TerminalLaunch: run, config: c, state: wire.Starting, launched: time.Now(),
		conversation: run.Conversation.ID, planDue: run.Conversation.Planning,
		seen: map[string]bool{}, subagents: map[string]*turnReader{},
	}
	t.current, t.endCurrent = context.WithCancel(run.Life)
	t.silence, t.endSilence = context.WithCancel(run.Life)
	t.inferred.follow(run.Conversation.Transcript)
	if run.Conversation.PermissionMode != "" {
		// The mode that the transcript has so far is out of date.
		t.settings = jsonl.FromEnd(run.Conversation.Transcript)
	}
	t.Dispatcher = hooks.Dispatcher{
		Handle: t.handleHook, FollowTools: t.followTools, RefusalDecision: "block",
		Notice: run.Pane.Notice, PromptEvent: "UserPromptSubmit",
	}
	t.Typist = typist.New(run, t.inputBox())
	run.Launch.Argv = c.withTitle(run.Launch.Argv)
	t.inferred.promptDue = spec.Kind().ParseArgs(run.Launch.Argv[1:]).Prompt != ""
	if spec.Kind().Traits().FolderArg(spec.AllArgs()) != "" {
		run.Pane.SetFolder(launchspec.WorkingFolder(spec))
	}
	go t.inferReports(agent.Look(t.Terminal, (*screen.Screen).Title))
	go t.watchTitle()
	go t.followMode()
	go agent.FollowRetries(run, readRetry)
	return &agent.Driver{
		Commands: t.commands(),
		Controls: t, StatusReport: t.StatusReport, Erase: t.Erase, BeforeKey: t.BeforeKey,
		ReadDraft: draftBox.Read, WriteDraft: draftBox.Write, BoxIsEmpty: t.BoxIsEmpty,
	}, nil
}

// StatusReport is [agent.Driver.StatusReport].
func (t *tui) StatusReport(payload string) {
	report := agent.ParseReport(payload)
	state := report.PaneState()
	// The dialogs that Codex starts with are reported as parts of its work.
	if state == "" || report.ID != "" && (state != wire.Blocked || !strings.HasPrefix(report.ID, "startup/")) {
		return
	}
	untouched := t.Terminal.LastKey().Before(t.launched)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endSilence()
	if state == wire.Working && t.state == wire.Idle && untouched && t.began.IsZero() && !t.inferred.promptDue {
		go t.confirmWork(t.current)
		return
	}
	t.takeReport(report.State)
}

// confirmWork takes a report of work that nobody has asked for, if that shows before the next report.
// Codex 0.163.0 also sends one while its MCP servers start, which is no turn.
func (t *tui) confirmWork(current context.Context) {
	_ = t.Terminal.Await(current, func(s *screen.Screen) bool { return readView(s, "").statusRow })
	t.mu.Lock()
	defer t.mu.Unlock()
	if current.Err() == nil {
		t.takeReport(reportWorking)
	}
}

// takeReport acts on the state of a report. The caller must hold mu.
func (t *tui) takeReport(report string) {
	t.endCurrent()
	t.current, t.endCurrent = context.WithCancel(t.Life)
	t.report, t.state = report, agent.Report{State: report}.PaneState()
	switch t.state {
	case wire.Blocked:
		go t.followDialog(t.current)
	case wire.Working:
		if t.turn != nil && t.turn.ended != "" {
			t.endTurn()
		}
		t.beginTurn()
		if !t.config.hooked() {
			t.Pending().End(nil)
		}
	default:
		switch {
		case t.planDue:
			t.Pane.SetState(wire.Starting)
		case report == reportError && t.turn != nil:
			go t.followFailure(t.current)
		default:
			t.settle()
		}
	}
}

// awaitReport waits until a status report makes holds true, or until the timeout. The caller must hold mu.
func (t *tui) awaitReport(timeout time.Duration, holds func() bool) bool {
	ctx, stop := context.WithTimeout(t.Life, timeout)
	defer stop()
	for !holds() && ctx.Err() == nil {
		current := t.current
		t.mu.Unlock()
		_ = wait.For(ctx, current.Done())
		t.mu.Lock()
	}
	return holds()
}

func (t *tui) Exited() {
	t.noteSaved()
	t.noteMode()
}

// noteSaved records that there is a transcript. From now on a missing one is
// an error, and no reason to start a new conversation.
func (t *tui) noteSaved() {
	t.Pane.UpdateConversation(func(c *launchspec.Conversation) { c.Saved = c.Saved || jsonl.Size(c.Transcript) > 0 })
}
