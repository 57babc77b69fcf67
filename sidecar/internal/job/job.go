// Package job runs a program as the foreground job of a terminal, and ends
// everything that it started.
//
// Between the sidecar and the program stands a small process, the leader. It
// plays the shell's part: it leads the terminal's session, so that Ctrl-Z can
// stop the program, and it inherits the program's orphans. When the sidecar
// dies, the leader ends the job. A leader whose program was replaced stays for
// as long as the processes that the program left: see [Survivors].
package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/sidecar/internal/wire"
)

// ErrLeaderGone occurs when a leader has ended before it was told its program.
var ErrLeaderGone = errors.New("its leader has ended")

// A Program is what a job runs.
type Program struct {
	Path  string
	Argv  []string
	Env   launchspec.Environ
	Dir   string
	Umask int
	// Mark is the value of BERTH_MARK in Env.
	Mark string
	// HangUp adds SIGHUP to the SIGTERM that asks the program to end, for
	// shells, which ignore the latter.
	HangUp bool
	// Connector is set for a program that runs the agent as its child, on pipes.
	Connector bool
	// Terminal is the path of the program's terminal. Piped is set when its
	// standard files are others. Start sets both.
	Terminal string
	Piped    bool
}

// An order is a message from the sidecar to the leader. The first message is a Program instead.
type order struct {
	Continue bool `json:",omitempty"`
	Suspend  bool `json:",omitempty"`
	End      bool `json:",omitempty"`
	// Replace ends only the agent and its tool servers.
	Replace bool `json:",omitempty"`
	// Release tells a leader that outlived its program to exit without ending any process.
	Release bool `json:",omitempty"`
}

// A report goes from the leader to the sidecar.
type report struct {
	PID       int    `json:",omitempty"`
	Error     string `json:",omitempty"`
	Suspended bool   `json:",omitempty"`
	ExitCode  *int   `json:",omitempty"`
	Killed    bool   `json:",omitempty"`
	// Stays is set with ExitCode if the program left processes, so the leader does not exit.
	Stays bool `json:",omitempty"`
}

// A Job is a leader, and once it is started a running program.
type Job struct {
	// PID is the program's process id.
	PID int

	piped   bool
	mark    string
	leader  *exec.Cmd
	orders  *os.File
	reports *os.File
	decoder *json.Decoder
	asked   atomic.Bool
	killed  bool
}

// New boots a leader, which waits for [Job.Start] and exits with this process.
// binary is berth itself. stdio is the program's standard input, output and
// error, if those are not to be its terminal.
func New(binary string, stdio ...*os.File) (*Job, error) {
	ordersIn, orders, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	reports, reportsOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, ordersIn.Close(), orders.Close())
	}
	leader := exec.Command(binary, home.Internal, "leader")
	leader.Env, leader.Stderr = []string{"GOMAXPROCS=1"}, os.Stderr
	leader.ExtraFiles = append([]*os.File{ordersIn, reportsOut}, stdio...)
	leader.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	err = leader.Start()
	ordersIn.Close()
	reportsOut.Close()
	if err != nil {
		return nil, errors.Join(err, orders.Close(), reports.Close())
	}
	decoder := json.NewDecoder(reports)
	return &Job{piped: len(stdio) > 0, leader: leader, orders: orders, reports: reports, decoder: decoder}, nil
}

// Start runs the program on the terminal tty. If it fails, the leader is gone.
func (j *Job) Start(program Program, tty *os.File) (err error) {
	program.Terminal, program.Piped = tty.Name(), j.piped
	var first report
	if json.NewEncoder(j.orders).Encode(program) != nil {
		err = ErrLeaderGone
	} else if lost := j.decoder.Decode(&first); lost != nil {
		err = lost
		Sweep(program.Mark) // It may have started the program.
	}
	if first.Error != "" {
		err = errors.New(first.Error)
	}
	if err != nil {
		j.Discard()
		return fmt.Errorf("cannot run %s: %w", program.Path, err)
	}
	j.PID, j.mark = first.PID, program.Mark
	return nil
}

// Wait returns the program's exit code, as a shell reports it, and the processes
// that it left. It calls suspended each time the program stops.
func (j *Job) Wait(suspended func()) (exitCode int, left Survivors) {
	for {
		var r report
		err := j.decoder.Decode(&r)
		j.killed = err != nil || r.Killed
		switch {
		case err != nil:
			// Somebody killed the leader, so the program may still run.
			Sweep(j.mark)
			j.Discard()
			return 128 + int(syscall.SIGKILL), nil
		case r.Stays:
			j.reports.Close()
			go func() { _ = j.leader.Wait() }()
			return *r.ExitCode, Survivors{{j.origin(), j.orders}}
		case r.ExitCode != nil:
			j.Discard()
			return *r.ExitCode, nil
		case r.Suspended:
			suspended()
		}
	}
}

func (j *Job) origin() origin { return origin{Mark: j.mark, Leader: j.leader.Process.Pid} }

// Processes lists the program and all that it started, berth's own parts excepted.
func (j *Job) Processes() []wire.Process {
	return named(ofLaunches(processes(), []origin{j.origin()}), j.PID)
}

// Continue lets a stopped program run again.
func (j *Job) Continue() { j.send(order{Continue: true}) }

// Suspend stops the program, as Ctrl-Z does on a terminal that is not raw.
func (j *Job) Suspend() { j.send(order{Suspend: true}) }

// Busy reports whether the program has a child, as a shell that runs a command has.
func (j *Job) Busy() bool {
	return slices.ContainsFunc(processes(), func(p process) bool { return p.parent == j.PID })
}

// End asks the program to exit, and kills it if it does not.
func (j *Job) End() {
	j.asked.Store(true)
	j.send(order{End: true})
}

// Replace ends the program and its tool servers, and nothing else that it started.
func (j *Job) Replace() {
	j.asked.Store(true)
	j.send(order{Replace: true})
}

// Asked reports whether [Job.End] or [Job.Replace] was called.
func (j *Job) Asked() bool { return j.asked.Load() }

// Killed reports, after [Job.Wait], whether the program or its leader died of a signal.
func (j *Job) Killed() bool { return j.killed }

// send ignores errors, because a leader that reads no order has already ended.
func (j *Job) send(o order) { _ = json.NewEncoder(j.orders).Encode(o) }

// Discard ends a leader that runs no program.
func (j *Job) Discard() {
	j.orders.Close()
	_ = j.leader.Wait()
	j.reports.Close()
}
