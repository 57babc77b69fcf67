package job

import (
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// adoptOrphans does nothing: macOS has no subreapers, and an orphan is found
// by its mark alone.
func adoptOrphans() bool { return false }

func processes() []process {
	const zombie = 5
	list, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	var all []process
	for _, info := range list {
		if info.Proc.P_stat == zombie {
			continue
		}
		// This holds the arguments before the environment. They are searched
		// too, since only a few variables are looked for.
		words, _ := unix.SysctlRaw("kern.procargs2", int(info.Proc.P_pid))
		session, _ := unix.Getsid(int(info.Proc.P_pid))
		all = append(all, process{
			pid: int(info.Proc.P_pid), parent: int(info.Eproc.Ppid), group: int(info.Eproc.Pgid), session: session,
			name:    unix.ByteSliceToString(info.Proc.P_comm[:]),
			started: time.Unix(info.Proc.P_starttime.Unix()),
			environ: strings.Split(string(words), "\x00"),
		})
	}
	return all
}

// holdStreams holds nothing: macOS lets no process take another's descriptor.
func holdStreams(_, _ []process, _ openFiles) (drain func()) { return func() {} }

// shield only calls kill: on macOS a parent's death sends its children no signal.
func shield(_ []process, kill func()) { kill() }
