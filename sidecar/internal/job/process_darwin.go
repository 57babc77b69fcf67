package job

import (
	"os"
	"strings"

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
		// too, since only berth's own two variables are looked for.
		words, _ := unix.SysctlRaw("kern.procargs2", int(info.Proc.P_pid))
		all = append(all, process{int(info.Proc.P_pid), int(info.Eproc.Ppid), strings.Split(string(words), "\x00")})
	}
	return all
}
