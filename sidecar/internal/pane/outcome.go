package pane

import (
	"strings"
	"time"

	"github.com/berth/berth/sidecar/internal/failure"
	"github.com/berth/berth/sidecar/internal/wire"
)

// signalLag is how long before its exit an agent may have given its turn up, on a signal that berth did not see.
const signalLag = time.Second

func (t *turns) readFailure(code, message string) *wire.Failure {
	now := time.Now()
	if zone, err := time.LoadLocation(strings.TrimPrefix(t.zone, ":")); t.zone != "" && err == nil {
		now = now.In(zone)
	}
	return failure.Read(code, message, now)
}

// applyOutcome brings what a status says of the turns in line with its next state. The caller holds mu.
func (t *turns) applyOutcome(s *wire.Status, next wire.State) {
	switch {
	case next == wire.Working && !s.InTurn:
		t.earlier, s.LastTurn = s.LastTurn, wire.LastTurn{}
	case next == wire.Idle && s.InTurn && t.calledOff:
		s.LastTurn, t.last, t.calledOff = t.earlier, wire.LastTurn{}, false
	case next == wire.Idle && t.last.Outcome != "":
		s.LastTurn, t.last = t.last, wire.LastTurn{}
	}
	s.InTurn = next == wire.Working || s.InTurn && next == wire.Blocked
	if next != wire.Working {
		s.Retrying = nil
	}
}

// Retrying implements [agent.Pane].
func (r *run) Retrying(message string) {
	var reason *wire.Failure
	if message != "" {
		reason = r.turns.readFailure("", message)
	}
	r.pane.journal.update(func(s *wire.Status) {
		if s.State == wire.Working {
			s.Retrying = reason
		}
	})
}

// endUnfinished gives an outcome to the turn, if any, that the program's exit has ended.
func endUnfinished(s *wire.Status, last wire.LastTurn) {
	switch {
	case s.Cut && s.Outcome != "" && s.Outcome != wire.Done && time.Since(s.Rested) < signalLag:
		s.LastTurn = wire.LastTurn{Outcome: wire.Cut}
	case !s.InTurn:
	case last.Outcome == wire.Done, last.Outcome == wire.Failed && !s.Cut && !s.Stopped: // Only its checkpoint was still to come.
		s.LastTurn = last
	case s.Stopped:
		s.LastTurn = wire.LastTurn{Outcome: wire.Interrupted}
	default:
		s.LastTurn = wire.LastTurn{Outcome: wire.Cut}
	}
	s.InTurn, s.Retrying = false, nil
}

// saveTurns writes the status as each turn begins and ends. If the machine goes down
// while no supervisor runs, nothing else tells that a turn was cut short.
func (p *pane) saveTurns() {
	for inTurn := false; ; inTurn = !inTurn {
		if _, err := p.journal.await(p.life, func(s wire.Status) bool { return s.InTurn != inTurn }); err != nil {
			return
		}
		p.save()
	}
}

// callOff says whether berth has turned the latest prompt down, because its sender gave it up.
// An agent may call that a failed turn, though it was none.
func (t *turns) callOff(calledOff bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calledOff = calledOff
}
