package shell

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"syscall"
	"time"

	"github.com/berth/berth/launchspec"
	"github.com/berth/berth/sidecar/wait"
)

// endGrace is how long a process group has between SIGTERM and SIGKILL.
const endGrace = 2 * time.Second

// guardScript reads a process group's id, and ends that group if its input closes without a second line.
// Nothing else tells of a parent's SIGKILL on both Linux and macOS.
const guardScript = `read -r group || exit; read -r released && exit
kill -s TERM -- "-$group"; kill -s CONT -- "-$group"
for second in 1 2; do kill -s 0 -- "-$group" || exit; sleep 1; done
kill -s KILL -- "-$group"`

// A group is a command that leads a process group, with the guard that ends that if this process dies.
type group struct {
	cmd, guard *exec.Cmd
	toGuard    io.WriteCloser
	exited     <-chan struct{}
}

// start starts a command that has Setsid set. The caller must release the group.
func start(ctx context.Context, cmd *exec.Cmd) (_ *group, err error) {
	if err := cmp.Or(context.Cause(ctx), checkFolder(cmd.Dir)); err != nil {
		return nil, err
	}
	g := &group{cmd: cmd, guard: exec.Command("/bin/sh", "-c", guardScript)}
	g.guard.Dir, g.guard.Env = "/", []string{"PATH=/usr/bin:/bin", launchspec.EnvDaemon + "=guard"}
	g.guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	g.toGuard, err = g.guard.StdinPipe()
	if err == nil {
		err = g.guard.Start()
	}
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		g.toGuard.Close()
		_ = g.guard.Wait()
		return nil, err
	}
	fmt.Fprintln(g.toGuard, cmd.Process.Pid)
	g.exited = wait.Go(nil, func() { _ = cmd.Wait() }) // The process's state has the outcome.
	return g, nil
}

// wait returns the command's exit code. If the context ends first, it ends the group.
func (g *group) wait(ctx context.Context) int {
	if wait.For(ctx, g.exited) != nil {
		g.end()
		<-g.exited
	}
	if status := g.cmd.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return g.cmd.ProcessState.ExitCode()
}

// signal reports whether the group has a process left.
func (g *group) signal(signal syscall.Signal) bool {
	return syscall.Kill(-g.cmd.Process.Pid, signal) == nil
}

// end polls, because most of the group's processes are not our children.
func (g *group) end() {
	g.signal(syscall.SIGTERM)
	for began := time.Now(); g.signal(syscall.SIGCONT); time.Sleep(10 * time.Millisecond) {
		if time.Since(began) > endGrace {
			g.signal(syscall.SIGKILL)
			return
		}
	}
}

// release dismisses the guard.
func (g *group) release() {
	fmt.Fprintln(g.toGuard)
	_ = g.guard.Wait()
}
