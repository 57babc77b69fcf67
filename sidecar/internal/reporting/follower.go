// Package reporting follows a program that tells only its states, whether by escape sequences, by "berth status",
// by hooks or on its screen. It derives the pane's state and the program's turns from those, and types prompts.
package reporting

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/wait"
)

const (
	// Reports that nobody waits for are acted on at once, up to a burst of them. Beyond it they are acted on
	// together, once in each interval, so a flood makes few turns, checkpoints and events.
	burst    = 20
	interval = time.Second
)

// Options describes the program. Every field is optional.
type Options struct {
	// Plain is set for a program that berth has not launched as an agent. It is running while it has no records.
	Plain bool
	// List is the path of the list of turns, if the conversation has none yet. By default a name is made up.
	List string
	// SubmitKey and InterruptKey are names for [agent.Press]. The defaults are Enter and C-c.
	SubmitKey, InterruptKey string
	// SubmitPause separates the text from the key that submits it, for a program that would take both for a paste.
	SubmitPause time.Duration
	// CommandPrefixes has the starts of the texts that the program runs as commands, such as "/" and "!".
	CommandPrefixes []string
	// Box says what the program's input box does to a text. By default it changes nothing, and takes 64 KiB.
	Box agent.InputBox
	// BoxIsEmpty reads the input box from the screen. Without it, berth goes by the keys that have been typed.
	BoxIsEmpty func(*screen.Screen) bool
	// Type puts a prompt's input into the terminal, in place of the terminal's own Type.
	Type func(ctx context.Context, input []byte) error
	// MayType returns the reason why no key may be typed just now.
	MayType func() error
	// AfterSubmit is called after the key that submits a prompt. An error says that the program has not got it.
	AfterSubmit func() error
	// PromptHook is set if a hook calls [Follower.Prompted] for each prompt.
	PromptHook bool
	// ToolHooks is set if hooks tell the pane of each tool call. Otherwise every change in a turn is the program's.
	ToolHooks bool
	// Hook is [agent.Controls.Hook].
	Hook func(ctx context.Context, payload []byte) ([]byte, error)
}

// A Follower follows one launch of a program. Its methods may be called from any goroutine.
type Follower struct {
	run     agent.TerminalLaunch
	options Options
	// gone is closed once the program has exited, and its last reports have been acted on.
	gone chan struct{}

	// mu guards the fields below it, and is never held during a call of the pane.
	mu      sync.Mutex
	records records
	// unseen is what has been reported since berth last acted.
	unseen unseen
	// scheduled is set while a goroutine is to act on that. due is when the burst of actions is whole again.
	scheduled bool
	due       time.Time
	input     input

	// acting is held while the pane is told something, and guards the fields below it.
	acting sync.Mutex
	shown  summary
	turn   *turn
	// knownSince is when the program started, or when the folder was last recorded. recorded says which.
	knownSince time.Time
	recorded   bool
}

// unseen has what the records alone would not show of the reports that have yet to be acted on.
type unseen struct {
	any bool
	// work is the first report of work, and since is when it came. late is set if its sender did not wait.
	work  agent.Report
	since time.Time
	late  bool
	// end is the last report that could have ended a turn.
	end agent.Report
}

// New returns the follower of a launch. It does no I/O, and starts nothing until the first report.
func New(run agent.TerminalLaunch, options Options) *Follower {
	options.SubmitKey, options.InterruptKey = cmp.Or(options.SubmitKey, "Enter"), cmp.Or(options.InterruptKey, "C-c")
	options.Box.Longest = cmp.Or(options.Box.Longest, 64<<10)
	return &Follower{run: run, options: options, gone: make(chan struct{}), knownSince: time.Now()}
}

// Report takes a report whose sender waits, as a hook does. It returns once the pane has the state, and after
// "working" once the folder has been recorded. The message of "done" is the turn's answer, and that of "error" its
// error. Both may have several lines.
func (f *Follower) Report(report agent.Report) {
	f.act() // The reports before it may end a turn, and this one begin the next.
	f.note(report, false)
	f.act()
}

// ReportLate takes a report whose sender has gone on meanwhile, as one that is read from the screen. It never waits.
func (f *Follower) ReportLate(report agent.Report) {
	f.note(report, true)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.scheduled || !f.unseen.any {
		return
	}
	now := time.Now()
	if f.due.Before(now) {
		f.due = now
	}
	f.scheduled, f.due = true, f.due.Add(interval)
	pause := time.Until(f.due.Add(-burst * interval))
	go func() {
		_ = wait.Sleep(f.run.Life, pause)
		f.acting.Lock()
		defer f.acting.Unlock()
		f.mu.Lock()
		f.scheduled = false
		f.mu.Unlock()
		f.actLocked()
	}()
}

// State returns the state of the record that counts most, or "" if there is none.
func (f *Follower) State() string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.records.summary().main.State
}

// StatusReport is [Follower.ReportLate] for the payload of an OSC 7501.
func (f *Follower) StatusReport(payload string) {
	if report, ok := Parse(payload); ok {
		f.ReportLate(report)
	}
}

func (f *Follower) note(report agent.Report, late bool) {
	if !isState(report.State) {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	before := f.records.summary()
	f.records.apply(report)
	now := f.records.summary()
	isProgress := now.main.State == Working && before.main.State == Working && now.asking == before.asking
	if isProgress || now == before && !f.input.awaitsReport() {
		return
	}
	f.unseen.any = true
	switch state := now.main.State; {
	case state == Working && f.unseen.work.State == "":
		f.unseen.work, f.unseen.since, f.unseen.late = now.main, time.Now(), late
	case state == Done, state == Error:
		f.unseen.end = now.main
	case state == Working:
		f.unseen.end = agent.Report{}
	}
}

func (f *Follower) act() {
	f.acting.Lock()
	defer f.acting.Unlock()
	f.actLocked()
}

// actLocked tells the pane what has been reported since it last did. The caller must hold acting.
func (f *Follower) actLocked() {
	f.mu.Lock()
	news, now, prompted := f.unseen, f.records.summary(), f.input.awaitsReport()
	f.unseen = unseen{}
	f.mu.Unlock()
	if !news.any || wait.Poll(f.gone) {
		return
	}
	before, state := f.shown, now.main.State
	f.shown = now
	switch {
	case f.turn != nil:
	case news.work.State != "":
		f.beginTurn(news.work.Message, news.since, news.late)
	case prompted && (news.end.State != "" || now.asking.State != ""):
		f.beginTurn("", time.Now(), true)
	case news.end.State != "" && f.options.Plain && (now.main != before.main || state == ""):
		// A script may say only how it has ended. That is an outcome, of a turn whose start nobody saw.
		f.run.Pane.SetState(wire.Working)
		f.run.Pane.EndTurn(f.outcomeOf(news.end))
	}
	if f.turn != nil && state != Working && state != Blocked {
		f.endTurn(f.outcomeOf(news.end))
		f.run.Pane.SetState(wire.Idle)
	} else if state == Idle && (!f.recorded || before.main.State == "") && now.asking.State == "" {
		f.takeBaseline()
	}
	f.show(now, before, news)
}

// show gives the pane the state that the records mean.
func (f *Follower) show(now, before summary, news unseen) {
	pane := f.run.Pane
	if before.asking.State != "" && now.asking != before.asking {
		f.forgetTyping() // Those keys were the answer.
	}
	switch {
	case now.asking.State != "" && now.asking == before.asking && now.main.State == before.main.State:
	case now.asking.State != "":
		f.pauseTurn()
		pane.Block(agent.Blocked{Text: questionText(now.asking), Choice: true})
	case now.main.State == Working:
		pane.SetState(wire.Working)
	case now.main.State != "":
		pane.SetState(wire.Idle)
	case !f.options.Plain:
		pane.SetState(wire.Starting)
	case news.end.State != "":
		pane.SetState(wire.Idle) // The outcome is published with this state.
		pane.SetState(wire.Running)
	default:
		pane.SetState(wire.Running)
	}
}

func questionText(asking agent.Report) string {
	waitsFor := map[string]string{"permission": "an approval", "auth": "a login"}[asking.Kind]
	text := fmt.Sprintf("%.*s", longestMessage, asLine(asking.Message))
	return cmp.Or(text, "it waits for "+cmp.Or(waitsFor, "an answer"))
}

// outcomeOf returns how a turn ends whose last word is that report, which is zero for "idle" and "clear".
func (f *Follower) outcomeOf(end agent.Report) wire.Turn {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch {
	case end.State == Error:
		return wire.Turn{Outcome: wire.Failed, Answer: cmp.Or(asText(end.Message), "the program reported an error")}
	case end.State == Done:
		return wire.Turn{Outcome: wire.Done, Answer: asText(end.Message)}
	case f.input.interrupted:
		return wire.Turn{Outcome: wire.Interrupted}
	default:
		return wire.Turn{Outcome: wire.Done}
	}
}

// Abandon is for a program that has gone, and has left the pane to another, such as a shell. It ends any turn, and
// removes the records.
func (f *Follower) Abandon() {
	f.acting.Lock()
	defer f.acting.Unlock()
	f.actLocked()
	if f.turn != nil {
		f.endTurn(f.outcomeOfExit())
		f.run.Pane.SetState(wire.Idle)
	}
	f.forgetTyping()
	f.note(agent.Report{State: Clear}, false)
	f.actLocked()
}

// exit acts on the last reports of a program that has exited.
func (f *Follower) exit() {
	f.acting.Lock()
	defer f.acting.Unlock()
	f.actLocked()
	if f.turn != nil {
		end := f.outcomeOfExit()
		f.endTurn(end)
		if end.Outcome == wire.Interrupted && f.options.Plain { // The exit alone would make the turn unfinished.
			f.run.Pane.SetState(wire.Idle)
		}
	}
	close(f.gone)
}

// outcomeOfExit returns how a turn ends whose program has gone. Ctrl-C ends most plain programs.
func (f *Follower) outcomeOfExit() wire.Turn {
	if end := f.outcomeOf(agent.Report{}); end.Outcome == wire.Interrupted && f.options.Plain {
		return end
	}
	return wire.Turn{Outcome: wire.Unfinished, Answer: "the program exited in the middle of its turn"}
}
