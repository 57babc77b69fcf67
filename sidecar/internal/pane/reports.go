package pane

// This file implements [agent.ACPPane], which documents each method. A launch's
// hooks implement the part of it that is about tool calls.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/fspath"
	"github.com/berth/berth/sidecar/internal/toolcall"
	"github.com/berth/berth/sidecar/internal/turn"
	"github.com/berth/berth/sidecar/internal/wire"
)

func (l *launch) SetState(state wire.State)      { l.report(state, agent.Blocked{}) }
func (l *launch) Block(question agent.Blocked)   { l.report(wire.Blocked, question) }
func (l *launch) Retrying(message string)        { l.turns.Retrying(message) }
func (l *launch) CannotFollow(reason string)     { l.turns.CannotFollow(reason) }
func (l *launch) HistoryLoaded()                 { l.markLoaded() }
func (l *launch) AwaitTools(ctx context.Context) { l.tools.AwaitIntake(ctx) }
func (l *launch) Submitting(hooked bool) error   { return l.prompts.Submitting(hooked) }
func (l *launch) NotePaths(paths []string)       { l.pane.status.NotePaths(paths) }
func (l *launch) RevokeServices()                { l.Notify(turn.Revoke{}) }

func (l *launch) BeginTurn(ctx context.Context, text string) error {
	err := l.prompts.BeginTurn(ctx, text)
	if err == nil && l.chat != nil { // In a terminal, the agent shows it.
		for _, line := range l.Notice().Person {
			l.chat.View.Note("berth: " + line)
		}
	}
	return err
}

func (l *launch) Notice() agent.Notice { return l.notices.Last() }

func (l *launch) report(state wire.State, question agent.Blocked) {
	l.reporting.Lock()
	defer l.reporting.Unlock()
	if state != wire.Starting && !l.reported {
		l.reported = true
		if l.firstReport != nil {
			l.firstReport()
		}
	}
	if state == wire.Blocked && l.turns.Working() {
		l.lastAsked.Store(new(time.Now()))
	}
	l.Notify(turn.State{Blocked: state == wire.Blocked, Question: question})
	l.turns.SetState(state, question)
}

// onFirstReport calls do just before the agent's first state is published, or at once if that has happened.
func (l *launch) onFirstReport(do func()) {
	l.reporting.Lock()
	defer l.reporting.Unlock()
	l.firstReport = do
	if l.reported {
		do()
	}
}

func (l *launch) SetTurnID(id string, begun bool) {
	l.reporting.Lock()
	defer l.reporting.Unlock()
	if l.turns.Begin(id, begun) {
		l.Notify(turn.Start{ID: id})
	}
}

func (l *launch) TakeBaseline() { l.recorder.TakeBaseline() }

func (l *launch) SetLateTurnID(id string, late toolcall.Late) {
	l.reporting.Lock()
	defer l.reporting.Unlock()
	if l.turns.Begin(id, true) {
		l.Notify(turn.Start{ID: id, Late: &late})
	}
}

func (l *launch) EndTurn(end wire.Turn) {
	l.reporting.Lock()
	defer l.reporting.Unlock()
	if l.cleared.Swap(false) && end.Outcome == wire.Interrupted { // It ends with no answer, as after Esc.
		end.Outcome = wire.Done
	}
	if end.Outcome == wire.Done {
		l.Notify(turn.Answered{})
	} else if l.Agent != nil && l.Agent.DropsFailedTurns && l.turns.EndsAtLimit(end) {
		l.Notify(turn.Dropped{})
	}
	end.Denied = end.Outcome == wire.Interrupted && l.endsByDenial()
	l.lastAsked.Store(nil)
	id, done := l.turns.End(end)
	ended := make(chan struct{})
	l.turnEnded.Store(&ended)
	l.NotifyEnd(id, func() {
		done()
		close(ended)
	})
}

func (l *launch) Fail(reason string) {
	if l.chat != nil {
		l.chat.View.Note(reason)
		l.pane.status.SetFault(reason)
		l.chat.EndWith(exitFailure)
		return
	}
	l.pane.status.SetFault(reason)
	l.turns.Mute()
	l.job.End()
}

func (l *launch) LostMode(reason string) bool {
	if l.Move {
		l.Fail(reason + "; a move never widens what an agent may do, so change the mode yourself first")
	} else if l.chat != nil {
		l.chat.View.Note(reason)
	}
	l.pane.Log.Warn("sidecar.mode_lost", "reason", reason)
	return l.Move
}

func (l *launch) ServersRejected() {
	l.pane.Log.Warn("launch.mcp_unavailable", "reason", "the agent rejects session servers")
	l.pane.status.MarkToolsRejected()
	l.Notify(turn.ServersRejected{})
}

func (l *launch) ResumedID() string {
	if !l.Plan.Conversation.Saved {
		return ""
	}
	return l.Plan.Conversation.ID
}

func (l *launch) UpdateConversation(change func(*launchspec.Conversation)) {
	p := l.pane
	l.moving.Lock()
	defer l.moving.Unlock()
	before := p.status.Current().Conversation
	after := before
	change(&after)
	if after == before {
		return
	}
	// If another pane has this conversation, BeginTurn will say so.
	if p.Claim.Take(after.ID) != nil {
		p.Claim.Release()
	}
	p.status.SetConversation(after)
	if after.ID != before.ID {
		p.file.Save()
	}
	if after.ID != before.ID && before.Saved {
		l.cleared.Store(l.turns.Working() && l.prompts.InCommand())
		l.Notify(turn.Left{})
	}
}

func (l *launch) Claim(conversation string) error {
	err := l.pane.Claim.Take(conversation)
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.HeldBy != "" {
		return fmt.Errorf(`%w, which "berth attach %s" shows`, err, refusal.HeldBy)
	}
	return nil // BeginTurn reports a claim that cannot be written, as on a full disk.
}

func (l *launch) SetFolder(dir string) {
	p := l.pane
	l.moving.Lock()
	defer l.moving.Unlock()
	if !filepath.IsAbs(dir) || !isFolder(dir) || fspath.Same(dir, cmp.Or(p.status.Current().Dir, l.Plan.Dir)) {
		return
	}
	dir = filepath.Clean(dir)
	if fspath.Same(dir, l.Plan.Dir) {
		dir = l.Plan.Dir // Agents resolve links, and the person's own name for the folder should stay.
	}
	l.Notify(turn.Folder{Dir: dir})
	p.status.SetDir(dir)
	p.file.Save()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
