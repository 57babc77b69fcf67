package job

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/internal/wire"
)

const (
	// killDelay is how long a left-over process has between SIGTERM and SIGKILL.
	killDelay = time.Second
	// sweepLimit ends a sweep that meets a process which it may not signal.
	sweepLimit = 3 * time.Second
)

// An origin says how the processes of one launch are found: by the mark in their
// environment, and below its leader if that still runs.
type origin struct {
	Mark   string `json:"mark"`
	Leader int    `json:"leader"`
}

// Sweep ends the processes that carry one of these launches' marks, and their
// children. It spares a daemon that other processes use.
func Sweep(marks ...string) {
	var origins []origin
	for _, mark := range marks {
		origins = append(origins, origin{Mark: mark})
	}
	sweep(origins, nil)
}

// sweep ends the processes of those launches, but for the daemons in use.
func sweep(origins []origin, idle []wire.Span) (report wire.Swept) {
	found := ofLaunches(processes(), origins)
	if len(found) == 0 {
		return report
	}
	daemons := daemonsInUse(found, filesOf(found), idle)
	ended := terminate(func() []process {
		all := ofLaunches(processes(), origins)
		return without(all, daemons.with(all))
	})
	report.Ended = named(ended, 0)
	for _, d := range daemons {
		report.Spared = append(report.Spared, wire.Process{Name: d.name, PID: d.pid, Reason: d.reason})
	}
	return report
}

// terminate signals the processes that find returns, until it returns none, and returns those that
// are gone. It polls, because they are not our children, and may start others meanwhile.
func terminate(find func() []process) []process {
	var asked []process
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		left := find()
		if len(left) == 0 || time.Since(start) > sweepLimit {
			return without(asked, left)
		}
		for _, p := range without(left, asked) {
			asked = append(asked, p)
			for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGCONT} {
				_ = syscall.Kill(p.pid, signal)
			}
		}
		if time.Since(start) > killDelay {
			for _, p := range left {
				_ = syscall.Kill(p.pid, syscall.SIGKILL)
			}
		}
	}
}

// ofLaunches picks the processes of those launches. A supervisor or sidecar that was
// started inside one is left out, with everything below it.
func ofLaunches(all []process, origins []origin) []process {
	belongs := func(p process) bool {
		mark := p.environ.Get(launchspec.EnvMark)
		return slices.ContainsFunc(origins, func(o origin) bool {
			return o.Mark != "" && o.Mark == mark || o.Leader != 0 && o.Leader == p.parent
		})
	}
	isBerth := func(p process) bool { return p.pid == os.Getpid() || p.environ.Get(launchspec.EnvDaemon) != "" }
	return withDescendants(slices.DeleteFunc(slices.Clone(all), isBerth), belongs)
}

// named lists processes for a person to read, without berth's own tool servers and hooks.
// The process with the id program is always listed.
func named(list []process, program int) (names []wire.Process) {
	for _, p := range list {
		if p.pid == program || p.name != filepath.Base(os.Args[0]) {
			names = append(names, wire.Process{Name: p.name, PID: p.pid})
		}
	}
	return names
}
