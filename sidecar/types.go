package sidecar

import (
	"github.com/berth/berth/sidecar/internal/attach"
	"github.com/berth/berth/sidecar/internal/wire"
)

type (
	// Status is all that a sidecar reports of its pane.
	Status = wire.Status
	// State is what a pane's program is doing.
	State = wire.State
	// Size is a terminal's size.
	Size = wire.Size
	// Seat is the tmux pane that a terminal claims to be.
	Seat = wire.Seat
	// Screen is the end of an exited program's output.
	Screen = wire.Screen
	// Start hands a sidecar its spec.
	Start = wire.Start
	// Started says that the program's process exists.
	Started = wire.Started
	// Stopped is the result of a stop.
	Stopped = wire.Stopped
	// Swept says what became of a pane's processes at its end.
	Swept = wire.Swept
	// Process names one process.
	Process = wire.Process
	// Environment is what a pane was launched from.
	Environment = wire.Environment
	// Send is text and named keys to type.
	Send = wire.Send
	// Prompt is text to submit to an agent.
	Prompt = wire.Prompt
	// Again is the text of a prompt whose call was cut off.
	Again = wire.Again
	// Prompted is the result of a prompt.
	Prompted = wire.Prompted
	// Turn is the end of an agent's work on one prompt.
	Turn = wire.Turn
	// Outcome is how a turn ended.
	Outcome = wire.Outcome
	// LastTurn is how an agent's latest turn ended.
	LastTurn = wire.LastTurn
	// Failure is why a request to the model did not succeed.
	Failure = wire.Failure
	// Error is a sidecar's refusal.
	Error = wire.Error
	// AttachOptions says how a terminal is attached.
	AttachOptions = attach.Options
	// AttachHooks is what an attachment asks of its caller.
	AttachHooks = attach.Hooks
	// AttachResult says how an attachment ended.
	AttachResult = attach.Result
)

// An agent goes through all states but Running, which is a plain program's.
const (
	Starting = wire.Starting
	Idle     = wire.Idle
	Working  = wire.Working
	Blocked  = wire.Blocked
	Running  = wire.Running
	Exited   = wire.Exited
)

// The outcomes of a turn.
const (
	Done        = wire.Done
	Failed      = wire.Failed
	Interrupted = wire.Interrupted
	Cut         = wire.Cut
)

// LargestSide is the most columns or rows that a pane has.
const LargestSide = wire.LargestSide
