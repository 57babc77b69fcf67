package job

import (
	"context"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func dispositionOf(pid int) (_ disposition, alive bool) {
	const stopped, zombie = 4, 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return disposition{}, false
	}
	d := disposition{name: unix.ByteSliceToString(info.Proc.P_comm[:]), parent: int(info.Eproc.Ppid)}
	d.ignored, d.stopped = uint64(info.Proc.P_sigignore), info.Proc.P_stat == stopped
	return d, info.Proc.P_stat != zombie
}

// FolderOf returns the working folder of a process, or "". Without cgo, only lsof can tell.
func FolderOf(pid int) string {
	ctx, stop := context.WithTimeout(context.Background(), lsofTimeout)
	defer stop()
	lsof := exec.CommandContext(ctx, "/usr/sbin/lsof", "-w", "-F", "n", "-a", "-d", "cwd", "-p", strconv.Itoa(pid))
	output, _ := lsof.Output()
	_, dir, _ := strings.Cut(string(output), "\nn")
	return strings.TrimSuffix(dir, "\n")
}
