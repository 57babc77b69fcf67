package pane

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/acp"
	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/asking"
	"github.com/berth/berth/sidecar/internal/carry"
	"github.com/berth/berth/sidecar/internal/chatlane"
	"github.com/berth/berth/sidecar/internal/checkpoint"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/lifecycle"
	"github.com/berth/berth/sidecar/internal/plain"
	"github.com/berth/berth/sidecar/internal/prepare"
	"github.com/berth/berth/sidecar/internal/prompt"
	"github.com/berth/berth/sidecar/internal/reporting"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/internal/status"
	"github.com/berth/berth/sidecar/internal/turn"
	"github.com/berth/berth/sidecar/internal/wire"
)

// A launch is one start of a program in the pane. It is the [agent.ACPPane] of its driver.
type launch struct {
	*prepare.Launch
	turn.Hooks
	pane      *pane
	turns     *status.Turns
	prompts   *prompt.Agent
	questions *asking.Agent
	tools     *turn.ToolsReady
	notices   *turn.Notices
	notes     turn.Notes
	forgotten turn.Forgotten
	recorder  *checkpoint.Recorder
	session   *console.Session
	job       *job.Job
	// driver is nil for a step of a set-up. plain is set for a plain program, and chat in the chat and ACP lanes.
	driver *agent.Driver
	plain  *plain.Program
	chat   *chatlane.Lane

	began time.Time
	// life ends with the program. gone is closed once its exit has been handled in full.
	life      context.Context
	end       context.CancelFunc
	gone      chan struct{}
	exitCode  int
	leftovers job.Survivors
	// askingVersion is done once the program is no longer being asked for its version.
	askingVersion sync.WaitGroup
	// historyLoaded is closed, by markLoaded, once the agent holds the history that it was launched with.
	historyLoaded chan struct{}
	markLoaded    func()

	// keepUntil is [wire.Announcement.KeepUntil], in Unix time.
	keepUntil atomic.Int64
	// lastAsked is when the agent last reported a question in this turn. "berth interrupt" clears it.
	lastAsked atomic.Pointer[time.Time]
	// turnEnded is closed once the hooks at the end of the last turn are done.
	turnEnded atomic.Pointer[chan struct{}]
	// readStore is the last store whose folder "berth status" has read in full.
	readStore atomic.Pointer[checkpoint.Store]
	// cleared is set if a command, such as /clear, has left the conversation in this turn.
	cleared atomic.Bool

	// reporting keeps the hooks and the status in the same order, and guards the two fields below.
	reporting   sync.Mutex
	reported    bool
	firstReport func()
	// moving keeps changes of the conversation and of the folder in order.
	moving sync.Mutex
}

func (p *pane) newLaunch(prepared *prepare.Launch) *launch {
	l := &launch{Launch: prepared, pane: p, gone: make(chan struct{}), historyLoaded: make(chan struct{})}
	l.life, l.end = context.WithCancel(p.life)
	l.began = time.Now()
	if l.Agent == nil && l.Step == nil {
		l.Conversation = reporting.PlainConversation(prepare.TurnListRoot(p.Home), p.ID)
	}
	l.markLoaded = sync.OnceFunc(func() { close(l.historyLoaded) })
	if !l.Plan.Conversation.Saved {
		l.markLoaded()
	}
	l.turns = p.status.BeginLaunch(l.Conversation, l.LastTurn, l.Environ.Get("TZ"))
	// Only an agent is seen to start. Before a plain program, a set-up lasts until that runs.
	p.status.SetPending(l.Step != nil || l.Agent == nil && p.status.Current().SettingUp, l.Task != "")
	l.tools = turn.NewToolsReady(l.Plan, p.Binary)
	l.tools.Refetches = l.Agent != nil && l.Agent.RefetchesTools
	l.recorder = checkpoint.NewRecorder(l.checkpointStore(l.Plan.Dir), p.ID)
	l.recorder.Plain = l.Agent == nil
	l.Hooks = l.turnHooks()
	l.forgotten.Dir = p.Home.PaneDir(p.ID)
	if !l.Rewind {
		l.forgotten.Load(p.Home.PaneDir(cmp.Or(l.From, p.ID)))
	}
	l.prompts = &prompt.Agent{
		PaneLife: p.life, Life: l.life, Gone: l.gone, Console: p.console, Status: p.status, Turns: l.turns,
		Hooks: l.Hooks, Piped: l.Plan.Piped(), AwaitTools: func(ctx context.Context) { _ = l.tools.Admit(ctx) },
		Notice: l.Notice,
	}
	return l
}

// turnHooks lists what happens around the launch's turns and tool calls, in order.
func (l *launch) turnHooks() turn.Hooks {
	p := l.pane
	holdClaim := func(context.Context) error { return p.Claim.Take(p.status.Current().Conversation.ID) }
	signIn := func(ctx context.Context) (wire.SignedIn, error) { return turn.SignIn(ctx, p.Home, l.Token) }
	services := &turn.Services{
		Life: l.life, Status: p.status, Working: l.turns.Working,
		SignIn: signIn, AwaitTools: l.tools.AwaitCurrent, PromptsOnly: l.Plan.Piped(),
	}
	services.Off.Store(len(l.Plan.Services) == 0)
	notes := func() []string {
		pending := l.notes.Pending()
		return append(pending, l.forgotten.Notes(len(strings.Join(pending, "\n")))...)
	}
	l.notices = &turn.Notices{Pane: p.ID, Away: services.Away, Ignored: l.tools.TakeIgnored, Notes: notes}
	l.notes.Add(l.Notes...)
	if !l.Plan.Piped() && l.Agent != nil && l.Agent.Transcripts != nil {
		l.notes.Read = func() (agent.Transcript, error) {
			return l.Agent.Transcripts.Read(p.status.Current().Conversation)
		}
	}
	files := &turn.Checkpoints{Life: l.life, Recorder: l.recorder, Open: l.checkpointStore, ReadOwnHooks: l.ownHooks}
	files.OnlyInTurns = l.Agent == nil
	return turn.Hooks{
		{Name: "tools ready", Admit: l.tools.Admit, Observe: l.tools.Observe},
		{Name: "claim", Admit: holdClaim},
		{Name: "services", Admit: services.Admit, Observe: services.Observe},
		{Name: "notes", Admit: l.notes.Admit, Observe: l.notes.Observe},
		{Name: "forgotten prompts", Observe: l.forgotten.Observe},
		{Name: "notices", Admit: l.notices.Admit},
		{Name: "checkpoints", Observe: files.Observe},
	}
}

func (l *launch) checkpointStore(dir string) *checkpoint.Store {
	if !l.Checkpoints || l.Agent == nil && l.Step != nil {
		return nil
	}
	var state []string
	if l.Agent != nil {
		state = launchspec.Kinds{l.Agent.Kind}.StatePaths(l.Environ)
	}
	return prepare.Checkpoints(l.pane.Home, dir, l.Environ, state...)
}

func (l *launch) ownHooks() agent.OwnHooks {
	if l.Agent == nil || l.Agent.Config.OwnHooks == nil {
		return agent.OwnHooks{}
	}
	return l.Agent.Config.OwnHooks(l.Plan, l.Environ)
}

func (l *launch) forCarrier() carry.Program {
	program := carry.Program{Life: l.life, Continue: l.pane.Continue}
	if l.Agent != nil {
		program.Driver = l.driver
	}
	if l.chat != nil {
		program.View = l.chat.View
	}
	return program
}

// spawn starts the program in its lane. The driver may report from the moment that it exists.
func (l *launch) spawn() (err error) {
	p := l.pane
	if l.Plan.Piped() {
		l.chat = &chatlane.Lane{
			Pane: p.Pane, Launch: l.Launch, Console: p.console, Status: p.status,
			Tools: l.tools, Deliver: p.prompts.Deliver, RunCommand: p.prompts.RunCommand, Reply: p.replyInChat,
		}
		err = l.chat.Start(p.life, l, l.startJob)
		l.session, l.job, l.driver = l.chat.Session, l.chat.Job, l.chat.Driver
	} else {
		err = l.spawnOnTerminal()
	}
	if err != nil {
		l.end()
		if l.driver != nil {
			l.driver.Exited()
		}
	}
	l.prompts.Driver = l.driver
	l.questions = &asking.Agent{
		Life: l.life, Status: p.status, Controls: l.driver, Typing: l.typeAnswer, PromptAfter: p.prompts.DeliverAfter,
	}
	return err
}

func (l *launch) spawnOnTerminal() (err error) {
	p, options := l.pane, console.Options{ClientComing: l.ClientComing, InputBox: l.Agent != nil}
	if l.Step != nil {
		options.Tap = p.setUpOutput.write
		p.announce(l.Step.Announcement)
	}
	about := agent.TerminalLaunch{
		Plan: l.Plan, Life: l.life, Runtime: l.Runtime, Launch: &l.Rendered.Launch,
		Pane: l, Late: l, Terminal: p.console, TurnLists: prepare.TurnListRoot(p.Home),
	}
	about.Conversation = l.Conversation
	switch {
	case l.Agent != nil:
		l.driver, err = l.Agent.Terminal(about)
		if err != nil {
			l.driver = nil
			return err
		}
		options.Reported = l.passReports
	case l.Step == nil:
		l.plain = plain.New(about, p.ID, l.followProgramTo)
		l.driver, options.Reported = l.plain.Driver(), l.plain.Printed
	}
	l.session, err = p.console.Open(options)
	if err != nil {
		return err
	}
	defer l.session.TTY.Close()
	l.job, err = l.startJob(l.session.TTY)
	if err != nil {
		l.session.Abandon()
	} else if l.plain != nil {
		l.plain.Session, l.plain.PID = l.session, l.job.PID
	}
	return err
}

// passReports gives an agent's driver the status reports among the events of its output.
func (l *launch) passReports(events []screen.Event, _ int) {
	for _, event := range events {
		if event.Kind == screen.Status && event.Payload != console.StatusQuery && l.driver.StatusReport != nil {
			l.driver.StatusReport(event.Payload)
		}
	}
}

// startJob runs the program, under the leader that has booted already if that one will do.
func (l *launch) startJob(tty *os.File, stdio ...*os.File) (*job.Job, error) {
	program, leader := l.Program, l.pane.spareLeader
	program.Argv, program.Env = l.Rendered.Argv, l.Rendered.Env // The driver may have changed them.
	l.pane.spareLeader = nil
	if leader != nil && len(stdio) > 0 {
		leader.Discard()
	} else if leader != nil {
		if err := leader.Start(program, tty); !errors.Is(err, job.ErrLeaderGone) {
			return leader, err
		}
	}
	leader, err := job.New(l.pane.Binary, stdio...)
	if err != nil {
		return nil, err
	}
	return leader, leader.Start(program, tty)
}

// follow runs beside the program, and handles its exit.
func (l *launch) follow() {
	p := l.pane
	defer close(l.gone)
	go l.session.Relay()
	l.Notify(turn.Launched{})
	if l.StopIdleAfter > 0 && l.Agent != nil {
		go l.stopWhenIdle()
	}
	if l.chat == nil && l.Rendered.Prompt != "" {
		go l.deliverFirstPrompt()
	}
	if l.Agent != nil && l.Task != "" {
		go l.deliverTask()
	}
	if l.Agent != nil && l.Conversation.Saved && l.Agent.Transcripts != nil {
		go l.recallPrompt()
	}
	l.exitCode, l.leftovers = l.job.Wait(func() {
		p.status.SetSuspended(true)
		p.console.Suspend()
	})
	_ = p.fire(lifecycle.ProgramExited)
	l.end()
	l.askingVersion.Wait()
	l.Notify(turn.Revoke{})
	l.drain()
	if l.plain != nil {
		l.holdOutcome()
	}
	l.turns.Close()
	l.Notify(turn.Exit{})
	if l.Step != nil {
		l.endStep()
		return
	}

	current := p.status.Current()
	// An agent that exits may remove a worktree in which it never had a turn.
	if current.Dir != "" && !current.Conversation.Saved && !isFolder(current.Dir) {
		l.SetFolder(l.Plan.Dir)
	}
	if current.Fault != "" && l.chat == nil { // Any earlier, the agent's last output would cover the text.
		p.console.Print("berth: " + current.Fault)
		l.exitCode = exitFailure
	}
	if warning := p.recoverFiles(); warning != "" {
		p.console.Print("berth: warning: " + warning)
	}
	_ = p.fire(lifecycle.Drained)
}

// drain returns once the last output of a program that has exited has been shown, and its driver has ended.
func (l *launch) drain() {
	if l.Step != nil && len(l.leftovers) > 0 {
		l.session.Release()
		return
	}
	if l.chat == nil {
		l.session.Close()
		if l.driver != nil {
			l.driver.Exited()
		}
		return
	}
	if len(l.leftovers) > 0 {
		l.chat.StopReading()
	}
	l.driver.Exited()
	l.exitCode = l.chat.Close(l.exitCode, l.pane.status.Phase() == lifecycle.Halting)
	l.session.Close()
}

// endedBySignal reports whether the program was ended from outside, as by a shutdown that has not reached the sidecar
// yet. An agent catches the signal and shows it in its exit code, but a shell's code may be that of its last command.
func (l *launch) endedBySignal() bool {
	signals := []syscall.Signal{syscall.SIGHUP, syscall.SIGKILL, syscall.SIGTERM}
	signalled := slices.Contains(signals, syscall.Signal(l.exitCode-128))
	return signalled && !l.job.Asked() && (l.job.Killed() || l.Agent != nil)
}

// recoverFiles copies back what the last agent saved among the pane's files, and reports what it cannot.
func (p *pane) recoverFiles() (warning string) {
	warning = prepare.RecoverFilesOrWarn(p.Home, p.ID)
	p.status.SetWarning(warning)
	if warning != "" {
		p.Log.Warn("sidecar.salvage_failed", "reason", warning)
	}
	return warning
}

// deliverFirstPrompt submits the command line's prompt, after the dialogs that an agent opens with.
func (l *launch) deliverFirstPrompt() {
	_, err := l.pane.status.Await(l.life, func(s wire.Status) bool { return s.State == wire.Idle })
	if err == nil {
		err = l.pane.prompts.Deliver(l.life, l.Rendered.Prompt)
	}
	if err != nil && l.life.Err() == nil {
		l.pane.Log.Warn("sidecar.prompt_undelivered", "reason", err)
	}
}

// deliverTask submits the launch's task. An agent may ask questions first, also after it has been idle for a moment.
func (l *launch) deliverTask() {
	p := l.pane
	for l.life.Err() == nil {
		_, _ = p.status.Await(l.life, func(s wire.Status) bool { return s.State == wire.Idle && !s.Suspended })
		err := p.prompts.Deliver(l.life, l.Task)
		if errors.Is(err, prompt.ErrNotIdle) || l.life.Err() != nil {
			continue
		}
		if err != nil {
			p.Log.Warn("sidecar.prompt_undelivered", "reason", err)
		}
		p.status.EndTask(err)
		return
	}
}

// recallPrompt puts the last prompt of a resumed conversation in the status.
func (l *launch) recallPrompt() {
	if transcript, err := l.Agent.Transcripts.Read(l.Conversation); err == nil && len(transcript.Turns) > 0 {
		last := transcript.Turns[len(transcript.Turns)-1]
		l.pane.status.RecallPrompt(l.Conversation.ID, agent.Excerpt(last.Prompt))
	}
}

// renameACPCheckpoints gives the checkpoints of the ACP lane's turns the ids that the transcript has for them.
func (l *launch) renameACPCheckpoints() {
	if store := l.recorder.Store(); store != nil && l.ACPTurnList != "" {
		for old, id := range acp.RenamedTurns(l.ACPTurnList, l.Agent, l.pane.status.Current().Conversation) {
			store.Rename(old, id)
		}
	}
}
