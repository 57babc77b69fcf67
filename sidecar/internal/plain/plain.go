// Package plain follows the reports of a plain program, or of those that are started from a shell in its pane. It
// knows which process the reports are from, so that they end with it, and so that no prompt goes to another.
package plain

import (
	"context"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/sidecar/internal/agent"
	"github.com/berth/berth/sidecar/internal/console"
	"github.com/berth/berth/sidecar/internal/job"
	"github.com/berth/berth/sidecar/internal/reporting"
	"github.com/berth/berth/sidecar/internal/screen"
	"github.com/berth/berth/sidecar/wait"
)

// lookInterval separates two looks at a program that has reported, since no event tells when the foreground
// changes. Its reports end at the second look in a row that misses it, which leaves time to read its last.
const lookInterval = 500 * time.Millisecond

// A Program is the plain program of one launch. Until the first report, it does nothing.
type Program struct {
	// Session and PID are set once the program has started.
	Session *console.Session
	PID     int

	run      agent.TerminalLaunch
	follower *reporting.Follower
	// moveTo is told the folder of a program that was started by hand, and "" once that has gone.
	moveTo func(dir string)

	// changing is held from a change of the sender until its report has been noted, and while reports are ended.
	changing sync.Mutex
	mu       sync.Mutex
	sender   sender
	// missed counts the looks in a row that have not found the sender. watched is set while there are looks.
	missed  int
	watched bool
	// asked is set once the program has asked whether its reports are wanted.
	asked bool
}

// A sender is the process group that has reported last. It is zero while there are no reports.
type sender struct {
	group int
	role  job.Role
	// byCommand is set for "berth status". Its reports hold for as long as the group runs, also in the background.
	byCommand bool
	// superseded is set once a line has been typed at the shell that printed the report.
	superseded bool
	// cancelled is set once Ctrl-C has been pressed, at which a shell drops the rest of its command line.
	cancelled bool
}

// New returns the follower of the plain program in a pane.
func New(run agent.TerminalLaunch, pane string, moveTo func(dir string)) *Program {
	p := &Program{run: run, moveTo: moveTo}
	p.follower = reporting.New(run, reporting.Options{
		Plain: true, List: reporting.PlainList(run.TurnLists, pane),
		MayType: p.mayType, Type: p.typeText, AfterSubmit: p.afterSubmit,
	})
	return p
}

// Driver returns the program's driver. Its reports go to [Program.Printed].
func (p *Program) Driver() *agent.Driver {
	d := p.follower.Driver()
	d.Controls = controls{d.Controls, p}
	beforeInput := d.BeforeInput
	d.StatusReport, d.BeforeInput = nil, func(keys []byte) {
		if p.noteKeys(keys) {
			beforeInput(keys)
		}
	}
	return d
}

// controls is the follower's [agent.Controls], with a program that learns of an interrupt.
type controls struct {
	agent.Controls
	program *Program
}

func (c controls) Interrupt(ctx context.Context) error {
	c.program.noteKeys([]byte(ctrlC))
	return c.Controls.Interrupt(ctx)
}

// noteKeys reports whether the keys concern the program that reports.
func (p *Program) noteKeys(keys []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.sender.role == job.Shell && len(keys) > 0 && keys[len(keys)-1] == '\r' {
		p.sender.superseded = p.sender.superseded || p.Session.Foreground() == p.sender.group
	}
	if p.sender.role == job.Shell && string(keys) == ctrlC {
		p.sender.cancelled = true
		return true
	}
	return p.sender.group != 0 && p.sender.role != job.Shell
}

func (p *Program) current() sender {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sender
}

// Asked reports whether the program has asked for the protocol, and so is likely to report soon.
func (p *Program) Asked() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.asked
}

// Printed takes the events of one piece of output, which the group in the foreground is taken to have written.
func (p *Program) Printed(events []screen.Event, foreground int) {
	p.changing.Lock()
	defer p.changing.Unlock()
	known := false
	for _, event := range events {
		switch report, ok := reporting.Parse(event.Payload); {
		case event.Payload == console.StatusQuery:
			p.mu.Lock()
			p.asked = true
			p.mu.Unlock()
		case ok:
			if !known && report.State != reporting.Clear {
				known = true
				p.takeOver(sender{group: foreground, role: job.RoleOf(foreground)})
			}
			p.follower.ReportLate(report)
		case event.Kind == screen.Reset:
			p.follower.ReportLate(agent.Report{State: reporting.Clear})
		// Some programs mark their own prompts too, so the mark counts only where the shell cannot be seen.
		case event.Kind == screen.ShellPrompt && p.current().role == job.Relay:
			known = false
			p.abandon()
		}
	}
}

// Report takes the report of "berth status", whose process and group have those ids. Before work begins it calls
// prepare, which may take its time.
func (p *Program) Report(report agent.Report, pid, group int, prepare func()) {
	p.changing.Lock()
	defer p.changing.Unlock()
	foreground := p.Session.Foreground()
	session, _ := unix.Getsid(p.PID)
	own, err := unix.Getsid(pid)
	switch {
	case err != nil || own != session, pid == group && group != foreground:
		group = foreground // A hook may have a session or a group of its own.
	case pid == group: // A shell has run the command as a job.
		group = job.ParentGroup(pid)
	}
	last := p.current()
	startsWork := report.State == reporting.Working && report.ID == ""
	if startsWork && last.superseded && p.follower.State() == reporting.Working {
		p.abandon() // An earlier command line has failed before its last report.
	}
	if report.State != reporting.Clear {
		p.takeOver(sender{group: group, role: job.RoleOf(group), byCommand: true})
	}
	if report.State == reporting.Working {
		if group == last.group && !p.isInTurn() { // It may have changed its folder since its last turn.
			p.followFolder(p.current())
		}
		prepare()
	}
	p.follower.Report(report)
}

func (p *Program) isInTurn() bool {
	state := p.follower.State()
	return state == reporting.Working || state == reporting.Blocked
}

// followFolder has the checkpoints cover the folder of a sender that was started by hand, or is a shell.
func (p *Program) followFolder(from sender) {
	if from.group != p.PID || from.role == job.Shell {
		p.moveTo(job.FolderOf(from.group))
	}
}

// takeOver notes the sender of a report. The caller must hold changing.
func (p *Program) takeOver(next sender) {
	last := p.current()
	isLastWord := !next.byCommand && (next.role == job.Shell || next.role == job.Gone)
	switch {
	case next.group == last.group:
	case isLastWord && last.group != 0 && last.role != job.Shell:
		return // The program has exited before its report was read.
	case last.group != 0 && !exists(last.group):
		p.abandon()
	}
	if next.group != p.current().group {
		p.followFolder(next)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sender, p.missed = next, 0
	if !p.watched {
		p.watched = true
		go p.watch(p.run.Life)
	}
}

func exists(group int) bool { return syscall.Kill(-group, 0) != syscall.ESRCH }

// watch ends the reports of a sender that has left.
func (p *Program) watch(ctx context.Context) {
	for again := true; again && wait.Sleep(ctx, lookInterval) == nil; {
		p.changing.Lock()
		if p.look() {
			p.abandon()
		}
		p.mu.Lock()
		again = p.sender.group != 0
		p.watched = again
		p.mu.Unlock()
		p.changing.Unlock()
	}
}

// look reports whether the sender's reports are to end.
func (p *Program) look() bool {
	from := p.current()
	left := from.group != 0 && (p.hasLeft(from) || p.follower.State() == "")
	p.mu.Lock()
	defer p.mu.Unlock()
	p.missed++
	if !left {
		p.missed = 0
	}
	return p.missed >= 2
}

func (p *Program) hasLeft(from sender) bool {
	foreground := p.Session.Foreground()
	atShell := job.RoleOf(foreground) == job.Shell
	switch {
	case !exists(from.group), atShell && job.IsStopped(from.group):
		return true
	case from.cancelled && p.isInTurn():
		return atShell
	case from.byCommand: // The group may have become a shell, as by "exec".
		return from.role != job.Shell && foreground == from.group && atShell
	case from.role != job.Shell:
		return atShell
	// It is the shell's own report, or that of a command which had ended before the report was read.
	case !p.isInTurn(), from.superseded:
		return true
	default: // A shell that edits a line itself is at its prompt.
		return atShell && !p.Session.EditsLines()
	}
}

// abandon returns the pane to the state of one that does not report. The caller must hold changing.
func (p *Program) abandon() {
	p.follower.Abandon()
	p.mu.Lock()
	p.sender = sender{}
	p.mu.Unlock()
	p.moveTo("")
}
