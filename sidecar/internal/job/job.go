// Package job runs a program as the foreground job of a terminal, and ends
// everything that it started.
//
// Between the sidecar and the program stands a small process, the leader. It
// plays the shell's part: it leads the terminal's session, so that Ctrl-Z can
// stop the program, and it inherits the program's orphans. When the sidecar
// dies, the leader ends the job.
package job

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/home"
)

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
	// Piped is set by Start when the standard files are not the terminal.
	Piped bool
}

// An order goes from the sidecar to the leader, after the Program.
type order struct {
	Continue bool `json:",omitempty"`
	Suspend  bool `json:",omitempty"`
	End      bool `json:",omitempty"`
}

// A report goes from the leader to the sidecar.
type report struct {
	PID       int    `json:",omitempty"`
	Error     string `json:",omitempty"`
	Suspended bool   `json:",omitempty"`
	ExitCode  *int   `json:",omitempty"`
}

// A Job is a running program.
type Job struct {
	// PID is the program's process id.
	PID int

	mark    string
	leader  *exec.Cmd
	orders  *os.File
	reports *os.File
	decoder *json.Decoder
}

// Start runs the program on the terminal tty, which is also its standard input,
// output and error unless those three are given. binary is berth itself.
func Start(binary string, program Program, tty *os.File, stdio ...*os.File) (*Job, error) {
	program.Piped = len(stdio) > 0
	ordersIn, orders, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	reports, reportsOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, ordersIn.Close(), orders.Close())
	}
	leader := exec.Command(binary, home.Internal, "leader")
	leader.Env = []string{"GOMAXPROCS=1"}
	leader.Stdin, leader.Stdout, leader.Stderr = tty, tty, tty
	leader.ExtraFiles = append([]*os.File{ordersIn, reportsOut}, stdio...)
	leader.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	err = leader.Start()
	ordersIn.Close()
	reportsOut.Close()
	if err != nil {
		return nil, errors.Join(err, orders.Close(), reports.Close())
	}

	job := &Job{mark: program.Mark, leader: leader, orders: orders, reports: reports, decoder: json.NewDecoder(reports)}
	var first report
	if err = json.NewEncoder(orders).Encode(program); err == nil {
		err = job.decoder.Decode(&first)
	}
	if first.Error != "" {
		err = errors.New(first.Error)
	}
	if err != nil {
		job.reap()
		return nil, fmt.Errorf("cannot run %s: %w", program.Path, err)
	}
	job.PID = first.PID
	return job, nil
}

// Wait returns the program's exit code, as a shell reports it, once all of
// its processes are gone. It calls suspended each time the program stops.
func (j *Job) Wait(suspended func()) int {
	defer j.reap()
	for {
		var r report
		switch err := j.decoder.Decode(&r); {
		case err != nil:
			// Somebody killed the leader, so its clean-up falls to us.
			Sweep(j.mark)
			return 128 + int(syscall.SIGKILL)
		case r.ExitCode != nil:
			return *r.ExitCode
		case r.Suspended:
			suspended()
		}
	}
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
func (j *Job) End() { j.send(order{End: true}) }

// send has no error to return: a leader that takes no order has ended.
func (j *Job) send(o order) { _ = json.NewEncoder(j.orders).Encode(o) }

func (j *Job) reap() {
	j.orders.Close()
	_ = j.leader.Wait()
	j.reports.Close()
}
