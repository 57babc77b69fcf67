package lifecycle

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

var (
	phases     = []Phase{New, Launching, AwaitingReady, SettingUp, Running, Halting, Halted, Stopping, Exited, Closed}
	phaseNames = strings.Fields("New Launching AwaitingReady SettingUp Running Halting Halted Stopping Exited Closed")
	refusals   = map[string]error{
		"-": errIgnored, "wait": errWait, "busy": errNotWaiting, "runs": errStillRuns, "exited": ErrExited,
		"set-up": ErrSettingUp,
	}
)

// A cell has the next phase, "ok" for the same phase, or a refusal.
var grid = [...]string{
	//                  New       Launching Awaiting. Setting. Running  Halting Halted    Stopping Exited Closed
	Start:             "Launching busy      busy      busy     busy     busy    Launching busy     busy   busy",
	Halt:              "ok        wait      wait      set-up   Halting  wait    ok        exited   exited ok",
	Stop:              "Closed    wait      wait      Stopping Stopping wait    Closed    ok       ok     ok",
	HandOver:          "ok        wait      wait      runs     runs     wait    ok        runs     runs   ok",
	Use:               "wait      wait      ok        ok       ok       ok      wait      ok       ok     wait",
	Spawned:           "-         AwaitingReady -         -        -        -       -         -        -      -",
	Ready:             "-         exited    Running   -        -        -       -         -        -      -",
	SetUpBegun:        "-         -         SettingUp -        -        -       -         -        -      -",
	SetUpDone:         "-         -         -         Halted   -        -       -         -        -      -",
	LaunchFailed:      "-         Halted    -         -        -        -       -         -        -      -",
	FirstLaunchFailed: "-         Closed    -         -        -        -       -         -        -      -",
	Report:            "-         ok        ok        -        ok       -       -         -        -      -",
	ProgramExited:     "-         -         ok        ok       ok       ok      -         ok       -      -",
	Drained:           "-         -         Launching Exited   Exited   Halted  -         Exited   -      -",
	SpecTimeout:       "Closed    -         -         -        -        -       Closed    -        -      -",
	IdleTimeout:       "-         -         -         -        Stopping -       -         -        -      -",
	Signal:            "ok        ok        ok        ok       ok       ok      ok        ok       ok     ok",
}

func TestEveryPairOfPhaseAndEvent(t *testing.T) {
	for event, row := range grid {
		for i, phase := range phases {
			cell, want := strings.Fields(row)[i], phase
			if named := slices.Index(phaseNames, cell); named >= 0 {
				want = phases[named]
			}
			next, effects, err := Next(phase, Event(event))
			onlyAsked := Event(event) == Use || Event(event) == Report // Nothing would carry out their effects.
			if next != want || !errors.Is(err, refusals[cell]) || (err != nil || onlyAsked) && len(effects) > 0 {
				t.Errorf("event %d in %s: got phase %b, %v and %v; want %s",
					event, phaseNames[i], next, effects, err, cell)
			}
		}
	}
}

func TestNoRuleHidesAnotherOrEscapesTheGrid(t *testing.T) {
	covered := map[Event]Phase{}
	for _, r := range table {
		if covered[r.event]&r.in != 0 || int(r.event) >= len(grid) {
			t.Errorf("the rule for event %d in phases %b repeats another, or is not in the grid", r.event, r.in)
		}
		covered[r.event] |= r.in
	}
	if every != 1<<len(phases)-1 {
		t.Error("a phase is not in the grid")
	}
}

func TestWholeLives(t *testing.T) {
	finish := []Effect{EndKept, ReportLosses, ForwardKeys, ReleaseClaim, PublishExit, Quit}
	halted := []Effect{ReleaseClaim, SaveStatus, StartSpecTimer}
	for _, life := range []struct {
		name   string
		from   Phase
		events []Event
		want   []Effect
	}{
		{"the program exits", New, []Event{Start, Spawned, Ready, ProgramExited, Drained},
			append([]Effect{StopSpecTimer, KeepLeftovers, EndKept, RecordOutcome}, finish...)},
		{"the first launch fails", New, []Event{Start, FirstLaunchFailed},
			[]Effect{StopSpecTimer, ReleaseClaim, Quit}},
		{"a move keeps the processes", Running, []Event{Halt, ProgramExited, Drained},
			append([]Effect{MuteAgent, ReplaceProgram, KeepLeftovers, ClearProgram}, halted...)},
		{"a failed move ends only its own", Halted, []Event{Start, Spawned, ProgramExited, Drained, LaunchFailed},
			append([]Effect{StopSpecTimer, EndLeftovers, ClearProgram}, halted...)},
		{"a set-up keeps its processes and the claim", Launching,
			[]Event{Spawned, SetUpBegun, ProgramExited, SetUpDone, Start},
			[]Effect{KeepLeftovers, ClearProgram, StopSpecTimer}},
		{"a shutdown", Running, []Event{Signal, Stop, ProgramExited, Drained},
			append([]Effect{MarkSignalled, MarkStopped, EndProgram, KeepLeftovers, EndKept, RecordOutcome},
				finish...)},
		{"an unused agent", Running, []Event{IdleTimeout}, []Effect{MarkStopped, EndProgram}},
		{"no spec comes", Halted, []Event{SpecTimeout}, finish},
		{"a pane finishes once", Halted, []Event{Stop, Stop},
			slices.Concat([]Effect{MarkStopped}, finish, []Effect{MarkStopped})},
	} {
		var got []Effect
		phase := life.from
		for _, event := range life.events {
			next, effects, err := Next(phase, event)
			if err != nil {
				t.Fatalf("%s: event %d: %v", life.name, event, err)
			}
			phase, got = next, append(got, effects...)
		}
		if !slices.Equal(got, life.want) {
			t.Errorf("%s: the effects are %v, want %v", life.name, got, life.want)
		}
	}
}
