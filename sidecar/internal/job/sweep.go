package job

import (
	"os"
	"syscall"
	"time"

	"github.com/berth/berth/launchspec"
)

const (
	// strayGrace is how long a stray has between SIGTERM and SIGKILL.
	strayGrace = time.Second
	// sweepLimit ends a sweep that meets a process which it may not signal.
	sweepLimit = 3 * time.Second
)

// A process is a live process, zombies excepted.
type process struct {
	pid, parent int
	environ     launchspec.Environ
}

// Sweep ends the processes that carry a launch's mark, and their children.
func Sweep(mark string) { sweep(mark, 0) }

// sweep also ends the descendants of leader, whatever their environment.
func sweep(mark string, leader int) {
	asked := map[int]bool{}
	for start := time.Now(); time.Since(start) < sweepLimit; time.Sleep(10 * time.Millisecond) {
		pids := strays(processes(), mark, leader)
		if len(pids) == 0 {
			return
		}
		for _, pid := range pids {
			if time.Since(start) > strayGrace {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			} else if !asked[pid] {
				asked[pid] = true
				for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGCONT} {
					_ = syscall.Kill(pid, signal)
				}
			}
		}
	}
}

// strays picks what a sweep ends. A supervisor or sidecar that found itself
// inside the job is spared, with everything below it.
func strays(all []process, mark string, leader int) []int {
	children := map[int][]process{}
	var queue []process
	for _, p := range all {
		children[p.parent] = append(children[p.parent], p)
		marked := mark != "" && p.environ.Get(launchspec.EnvMark) == mark
		if marked || leader != 0 && p.parent == leader {
			queue = append(queue, p)
		}
	}
	var pids []int
	seen := map[int]bool{os.Getpid(): true}
	for ; len(queue) > 0; queue = queue[1:] {
		if p := queue[0]; !seen[p.pid] && p.environ.Get(launchspec.EnvDaemon) == "" {
			seen[p.pid] = true
			pids = append(pids, p.pid)
			queue = append(queue, children[p.pid]...)
		}
	}
	return pids
}
