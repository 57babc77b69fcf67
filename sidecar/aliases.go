package sidecar

import (
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/agent/jsonl"
	"github.com/berth/berth/sidecar/internal/attach"
	"github.com/berth/berth/sidecar/internal/branch"
	"github.com/berth/berth/sidecar/internal/checkpoint"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/kept"
	"github.com/berth/berth/sidecar/internal/pane"
	"github.com/berth/berth/sidecar/internal/prepare"
	"github.com/berth/berth/sidecar/internal/shell"
	"github.com/berth/berth/sidecar/internal/trust"
	"github.com/berth/berth/sidecar/internal/wire"
	"github.com/berth/berth/sidecar/internal/worktree"
)

// These are the types that callers of a sidecar need. Each is documented where it is declared.
type (
	Status        = wire.Status
	State         = wire.State
	Size          = wire.Size
	Seat          = wire.Seat
	Screen        = wire.Screen
	Start         = wire.Start
	Part          = wire.Part
	Started       = wire.Started
	Stopped       = wire.Stopped
	Swept         = wire.Swept
	Process       = wire.Process
	Environment   = wire.Environment
	Send          = wire.Send
	Prompt        = wire.Prompt
	Again         = wire.Again
	Prompted      = wire.Prompted
	Alert         = wire.Alert
	Announcement  = wire.Announcement
	Capture       = wire.Capture
	WaitScreen    = wire.WaitScreen
	ServiceAccess = wire.ServiceAccess
	Terms         = wire.Terms
	SignedIn      = wire.SignedIn
	Outcome       = wire.Outcome
	LastTurn      = wire.LastTurn
	Failure       = wire.Failure
	Error         = wire.Error

	Spare         = pane.Spare
	AttachOptions = attach.Options
	Rendered      = prepare.Rendered
	Program       = prepare.Program
	TrustStore    = trust.Store
	TrustRequest  = trust.Request
	Commands      = trust.Commands
	TrustRefusal  = trust.Refusal
	Transcript    = agent.Transcript
	IDs           = jsonl.Index
	PastTurn      = agent.Turn
	Change        = checkpoint.Change
	Files         = checkpoint.Files
	Left          = checkpoint.Left
	Writer        = checkpoint.Writer
	LineRun       = checkpoint.Run
	FileStat      = branch.FileStat
	Tally         = branch.Tally
	TallyVersion  = branch.Version
	MergeTrial    = branch.Trial
	DiffFormat    = branch.Format
	Restored      = kept.Restored
	Cause         = kept.Cause
	MadeWorktree  = worktree.Made
	NewWorktree   = worktree.Request
	Shell         = shell.Shell
	ShellCaller   = shell.Caller
	ShellEvent    = shell.Event
)

// The same goes for these functions, and this error.
var (
	Run                = pane.Run
	NewSpare           = pane.NewSpare
	Lead               = job.Lead
	LookPath           = job.LookPath
	CheckLaunch        = prepare.Check
	FolderOf           = prepare.FolderOf
	FindProgram        = prepare.FindProgram
	MarkProgram        = prepare.MarkProgram
	CheckPromptText    = agent.CheckAnyPrompt
	VersionIn          = agent.VersionIn
	Attach             = attach.Run
	SizeOf             = attach.SizeOf
	SeatOf             = wire.SeatOf
	AfterFailedSetUp   = wire.AfterFailedSetUp
	WithoutSetUpAdvice = wire.WithoutSetUpAdvice
	PruneRemoved       = kept.PruneRemoved
	ErrGone            = wire.ErrGone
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

// GoOnPrompt is berth's own prompt after a usage limit.
const GoOnPrompt = wire.GoOnPrompt

// The kinds of failure that the supervisor acts on.
const (
	FailureLimit = wire.FailureLimit
	FailureAuth  = wire.FailureAuth
)

// The outcomes of a turn.
const (
	Done        = wire.Done
	Failed      = wire.Failed
	Interrupted = wire.Interrupted
	Unfinished  = wire.Unfinished
)

// LargestSide is the most columns or rows that a pane has.
const LargestSide = wire.LargestSide
