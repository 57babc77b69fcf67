// Package lifecycle is the life of a pane, as one table: what each event does in each
// phase, and which calls are legal there. It is pure. The package status holds a pane's
// phase, and the package pane carries out the effects.
package lifecycle

import (
	"cmp"
	"errors"
)

// A Phase is a stage in a pane's life. Each is one bit, so that a rule can name several.
type Phase uint16

// The phases.
const (
	New           Phase = 1 << iota // The sidecar waits for its first spec.
	Launching                       // It has a spec, and no program runs.
	AwaitingReady                   // The program runs, but its exit would only fail the launch.
	SettingUp                       // A step of a new worktree's set-up runs, ahead of the program.
	Running                         // The launch has succeeded, and the program's exit ends the pane.
	Halting                         // The program is being ended for a move.
	Halted                          // The pane keeps its terminals, and waits for the next spec.
	Stopping                        // The program is being ended for good.
	Exited                          // The pane has ended with its program.
	Closed                          // The pane has ended without a program.

	every = Closed<<1 - 1
)

// An Event is a call on the pane's socket, or something that has happened to the pane.
type Event int

// The events. The first five are calls.
const (
	Start             Event = iota // Launch a spec.
	Halt                           // End a program that is at rest, and keep the pane.
	Stop                           // End the pane.
	HandOver                       // Give the draft and the processes to another pane.
	Use                            // Any call that needs the program: a prompt, keys, a hook.
	Spawned                        // The program's process exists.
	Ready                          // The program is ready, or the launch does not wait for that.
	SetUpBegun                     // The process is a step of the set-up.
	SetUpDone                      // That step has succeeded, and its last output has been handled.
	LaunchFailed                   // A launch into a halted pane has failed.
	FirstLaunchFailed              // The pane's first launch has failed.
	Report                         // The program has reported its state.
	ProgramExited                  // The program's process is gone.
	Drained                        // Its last output and reports have been handled too.
	SpecTimeout                    // No spec has come in time, or none is to come.
	IdleTimeout                    // The agent has not been used for panes.stop_idle_after.
	Signal                         // The sidecar got a signal to end. Stop follows.
)

// An Effect is something that the pane must do.
type Effect int

// The effects.
const (
	StartSpecTimer Effect = iota // Begin the wait that ends in SpecTimeout.
	StopSpecTimer                // End that wait.
	EndProgram                   // Ask the program to exit.
	ReplaceProgram               // The same, but let its background processes run on.
	KeepLeftovers                // Keep the processes that the program left.
	EndLeftovers                 // End them.
	EndKept                      // End the processes that were kept, of all launches.
	ReportLosses                 // Show the spared processes and a draft that no program took.
	ForwardKeys                  // Send the kept keys to the pane that took over, if any.
	ReleaseClaim                 // Let other panes run the conversation.
	MarkStopped                  // Note in the status that berth ends the program.
	MarkSignalled                // Note in the status that a signal ends the pane.
	MuteAgent                    // Set the state to starting, and take no more reports.
	ClearProgram                 // Take the program out of the status.
	RecordOutcome                // Give an outcome to a turn that the exit has ended.
	SaveStatus                   // Write the status to disk.
	PublishExit                  // Save the exit, and then tell watchers and terminals.
	Quit                         // End the sidecar.
)

// The reasons for which an event is not accepted. The phase then stays as it is.
var (
	errNotWaiting = errors.New("the pane is not waiting for a program")
	errStillRuns  = errors.New("its program still runs")
	ErrSettingUp  = errors.New("its worktree is still being set up; wait for that")
	ErrExited     = errors.New("its program has exited")
	// errWait says that the call must wait for another phase.
	errWait = errors.New("the pane is between two programs")
	// errIgnored is the answer for a pair of phase and event that has no rule.
	errIgnored = errors.New("the event does not apply in this phase")
)

// A rule says what an event does in some phases.
type rule struct {
	event   Event
	in      Phase
	next    Phase
	effects []Effect
	refusal error
}

// same, as a rule's next phase, leaves the phase as it is.
const same Phase = 0

func accept(event Event, in, next Phase, effects ...Effect) rule {
	return rule{event, in, next, effects, nil}
}

func refuse(event Event, in Phase, reason error) rule { return rule{event, in, same, nil, reason} }

// thenFinish adds the effects that end a pane.
func thenFinish(effects ...Effect) []Effect {
	return append(effects, EndKept, ReportLosses, ForwardKeys, ReleaseClaim, PublishExit, Quit)
}

var table = []rule{
	accept(Start, New|Halted, Launching, StopSpecTimer),
	refuse(Start, every&^(New|Halted), errNotWaiting),

	accept(Halt, Running, Halting, MuteAgent, ReplaceProgram),
	accept(Halt, New|Halted|Closed, same),
	refuse(Halt, Launching|AwaitingReady|Halting, errWait),
	refuse(Halt, SettingUp, ErrSettingUp),
	refuse(Halt, Stopping|Exited, ErrExited),

	accept(Stop, SettingUp|Running|Stopping, Stopping, MarkStopped, EndProgram),
	accept(Stop, New|Halted, Closed, thenFinish(MarkStopped)...),
	accept(Stop, Exited|Closed, same, MarkStopped),
	refuse(Stop, Launching|AwaitingReady|Halting, errWait),

	accept(HandOver, New|Halted|Closed, same),
	refuse(HandOver, Launching|AwaitingReady|Halting, errWait),
	refuse(HandOver, SettingUp|Running|Stopping|Exited, errStillRuns),

	accept(Use, AwaitingReady|SettingUp|Running|Halting|Stopping|Exited, same),
	refuse(Use, New|Launching|Halted|Closed, errWait),

	accept(Spawned, Launching, AwaitingReady),
	accept(Ready, AwaitingReady, Running),
	refuse(Ready, Launching, ErrExited),
	accept(SetUpBegun, AwaitingReady, SettingUp),
	accept(SetUpDone, SettingUp, Halted, ClearProgram),
	accept(LaunchFailed, Launching, Halted, ReleaseClaim, SaveStatus, StartSpecTimer),
	accept(FirstLaunchFailed, Launching, Closed, ReleaseClaim, Quit),

	// What an agent says while berth ends it is no outcome of its turn.
	accept(Report, Launching|AwaitingReady|Running, same),

	accept(ProgramExited, AwaitingReady, same, EndLeftovers),
	accept(ProgramExited, SettingUp|Halting, same, KeepLeftovers),
	accept(ProgramExited, Running|Stopping, same, KeepLeftovers, EndKept),

	accept(Drained, AwaitingReady, Launching, ClearProgram),
	accept(Drained, Halting, Halted, ClearProgram, ReleaseClaim, SaveStatus, StartSpecTimer),
	accept(Drained, SettingUp|Running|Stopping, Exited, thenFinish(RecordOutcome)...),

	accept(SpecTimeout, New|Halted, Closed, thenFinish()...),
	accept(IdleTimeout, Running, Stopping, MarkStopped, EndProgram),
	accept(Signal, every, same, MarkSignalled),
}

// Next returns the phase after an event, and the effects to carry out, in order.
func Next(phase Phase, event Event) (Phase, []Effect, error) {
	for i := range table {
		if r := &table[i]; r.event == event && r.in&phase != 0 {
			return cmp.Or(r.next, phase), r.effects, r.refusal
		}
	}
	return phase, nil, errIgnored
}
