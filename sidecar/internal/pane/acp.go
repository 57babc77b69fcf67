package pane

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/acp"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// mostTouched bounds the paths that a status lists.
	mostTouched = 200
	// exitUnfit is the exit code of an agent that berth had to end.
	exitUnfit = 1
	// sessionServerPatience is how long the first turn waits for an untested ACP
	// agent to list its tools. It may do that only once it has a prompt, or never.
	sessionServerPatience = 5 * time.Second
)

// LedgerRoot is the folder of the lists of turns that berth keeps.
func LedgerRoot(h home.Home) string { return h.Path("turns") }

// proving makes a launch wait for an agent that alone can tell whether it still
// has the conversation, so that a refusal reaches whoever asked.
func proving(request wire.Start) wire.Start {
	if request.Spec.Spec == nil || !request.Spec.Plan().Conversation.Saved {
		return request
	}
	if _, proves := AgentOf(request.Spec.Kind()).(agent.Prover); proves || request.Spec.Plan().Lane == launchspec.LaneACP {
		request.Prove, request.ClientComing = true, false
	}
	return request
}

// fromACP takes its ledger from a conversation that leaves the ACP lane.
func fromACP(request wire.Start) (_ wire.Start, ledger string) {
	if request.Spec.Spec == nil {
		return request, ""
	}
	plan := request.Spec.Plan()
	if ledger = plan.Conversation.Transcript; plan.Lane == launchspec.LaneACP || !acp.IsLedger(ledger) {
		return request, ""
	}
	plan.Conversation.Transcript = ""
	request.Spec.Spec = request.Spec.Kind().Spec(plan)
	return request, ledger
}

// inherit gives the checkpoints of a ledger's turns the names that those turns
// have in the agent's own transcript.
func (r *run) inherit(ledger string, kind launchspec.Kind) {
	store := r.turns.files.Store()
	if ledger == "" || store == nil {
		return
	}
	for old, name := range acp.Renamed(ledger, AgentOf(kind), r.pane.journal.current().Conversation) {
		store.Rename(old, name)
	}
}

// variables returns berth's own part of the launch's environment. It is for
// session servers, to which some agents pass none.
func (p *pane) variables(ctx context.Context, _ wire.None) (launchspec.Environ, error) {
	r, err := p.agent(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(r.environ), func(entry string) bool { return !strings.HasPrefix(entry, launchspec.EnvFlag) }), nil
}

// whyExited is errExited, with the reason if it was berth that ended the agent.
func whyExited(status wire.Status) error {
	if status.Fault == "" {
		return errExited
	}
	return fmt.Errorf("%w: %s", errExited, status.Fault)
}

// A shownError is already on the pane's screen.
type shownError struct{ error }

// BeginTurn implements [agent.Pane]. A refusal is shown whoever sent the prompt,
// as it is in the lanes where a hook refuses.
func (l *chatLane) BeginTurn(ctx context.Context, prompt string) error {
	err := l.run.BeginTurn(ctx, prompt)
	if missing := l.tools.abandon(); len(missing) > 0 {
		l.view.Note("The agent has not asked for the tools of " + strings.Join(missing, ", ") + ". Some agents start servers only in a folder that they trust.")
	}
	for _, service := range l.tools.takeIgnored() {
		l.view.Note(fmt.Sprintf(`The agent has not fetched the current tools of the service %s. It has them after "berth stop %s" and "berth resume %[2]s".`, service, l.pane.id))
	}
	if err == nil || ctx.Err() != nil {
		return err
	}
	l.view.Note(notSent + err.Error())
	return shownError{err}
}

// Fail implements [agent.Pane].
func (l *chatLane) Fail(reason string) {
	l.view.Note(reason)
	l.pane.journal.update(func(s *wire.Status) { s.Fault = reason })
	l.endWith(exitUnfit)
}

// WithoutServers implements [agent.LinkedPane].
func (l *chatLane) WithoutServers() {
	l.pane.log.Warn("launch.mcp_unavailable", "reason", "the agent rejects session servers")
	l.pane.journal.update(func(s *wire.Status) { s.Unserved = true })
	l.tools.abandon()
	l.lender.token = "" // No turn has begun, and none is to wait for a sign-in that it cannot use.
}

// Revoke implements [agent.LinkedPane].
func (l *chatLane) Revoke() { l.lender.end() }

// Touch implements [agent.LinkedPane].
func (r *run) Touch(paths []string) {
	if len(paths) == 0 {
		return
	}
	r.pane.journal.update(func(s *wire.Status) {
		others := slices.DeleteFunc(slices.Clone(s.Touched), func(path string) bool { return slices.Contains(paths, path) })
		all := slices.Concat(others, paths)
		s.Touched = all[max(len(all)-mostTouched, 0):]
	})
}
