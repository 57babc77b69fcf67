package deep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/sidecar"
	"github.com/berth/berth/sidecar/home"
	"github.com/berth/berth/supervisor"
	"github.com/berth/berth/supervisor/scripted/offline"
)

// Part is the part of berth that runs the scenario. It is a process of its own so that it can have its own
// network, and so that it cleans up even if the command is killed.
const Part = "deep"

// A Request asks for the check of one profile.
type Request struct {
	Profile string
	Program supervisor.Program
	// Dir is the person's working folder.
	Dir string
	// StepTimeout bounds the time for each feature.
	StepTimeout time.Duration
}

// orders is what the scenario's process is told. It gets nothing else of the person's.
type orders struct {
	Report       Report
	Installation installation
	TempDir      string
	StepTimeout  time.Duration
}

// Offered reports whether the check can run that kind of agent.
func Offered(kind string) bool {
	_, found := offline.For(kind)
	return found
}

// NewReport returns the report of a check that has not begun.
func NewReport(profile string, program supervisor.Program) Report {
	return Report{
		Profile: profile, Kind: program.Kind.Name(), Lane: program.Lane, Program: program.Path,
		TestedVersions: sidecar.Known(program.Kind).TestedVersions, Results: []Result{},
	}
}

// Check runs the scenario on a kind that is [Offered], and calls show whenever there is news. When it returns,
// also because the context has ended, the scenario's processes and files are gone.
func Check(ctx context.Context, request Request, show func(Progress)) (Report, error) {
	report := NewReport(request.Profile, request.Program)
	setup, _ := offline.For(report.Kind)
	installed, err := examine(request.Program, setup, request.Dir)
	if err != nil {
		report.Refused = err.Error()
		return report, nil
	}
	self, err := os.Executable()
	if err != nil {
		return report, err
	}
	worker := workerCommand(self)
	// Without orders, a worker ends at once. That shows whether this machine lets a user make a network.
	if trial := isolatedWorkerCommand(self); trial != nil && trial.Run() == nil {
		worker, report.Isolated = isolatedWorkerCommand(self), true
	}
	temp := os.TempDir()
	if within(request.Program.Environ.Get("HOME"), temp) {
		temp = "/tmp" // Agents look for settings and keys in each folder above the project.
	}
	return follow(ctx, worker, orders{report, installed, temp, request.StepTimeout}, show)
}

// workerCommand returns a command that has no variable, and that the terminal's signals do not reach.
func workerCommand(self string, args ...string) *exec.Cmd {
	cmd := exec.Command(self, append([]string{home.Internal, Part}, args...)...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", []string{}, &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// follow runs the worker, and returns its last report. The end of the worker's input tells it to stop.
func follow(ctx context.Context, worker *exec.Cmd, o orders, show func(Progress)) (Report, error) {
	var complaint strings.Builder
	worker.Stderr = &complaint
	input, inputErr := worker.StdinPipe()
	output, outputErr := worker.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, worker.Start()); err != nil {
		return o.Report, fmt.Errorf("cannot start the deep check: %w", err)
	}
	_ = json.NewEncoder(input).Encode(o) // If the worker has ended, Wait says why.
	defer context.AfterFunc(ctx, func() { input.Close() })()
	report := o.Report
	for decoder := json.NewDecoder(output); ; {
		var progress Progress
		if decoder.Decode(&progress) != nil {
			break
		}
		report = progress.Report
		show(progress)
	}
	if err := worker.Wait(); err != nil {
		return report, fmt.Errorf("the deep check of %s broke off (%w): %s", report.Profile, err,
			strings.TrimPrefix(complaint.String(), "berth: "))
	}
	return report, ctx.Err()
}

// Serve is the main function of [Part].
func Serve(args []string) error {
	if len(args) > 0 {
		return enterNetwork()
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP,
		syscall.SIGPIPE)
	defer stop()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var o orders
	if err := json.NewDecoder(os.Stdin).Decode(&o); errors.Is(err, io.EOF) {
		return nil
	} else if err != nil {
		return err
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		cancel()
	}()
	s, err := newStage(o)
	if err != nil {
		return err
	}
	play(ctx, s, o, func(p Progress) { _ = json.NewEncoder(os.Stdout).Encode(p) })
	return s.remove()
}
