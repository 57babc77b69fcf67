package job

import (
	"os"
	"strconv"
	"strings"
)

func dispositionOf(pid int) (d disposition, alive bool) {
	status, _ := os.ReadFile(procPath(pid, "status"))
	for line := range strings.Lines(string(status)) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(line), ":\t"); key {
		case "Name":
			d.name = value
		case "PPid":
			d.parent, _ = strconv.Atoi(value)
		case "State":
			alive, d.stopped = !strings.HasPrefix(value, "Z"), strings.HasPrefix(value, "T")
		case "SigIgn":
			d.ignored, _ = strconv.ParseUint(value, 16, 64)
		}
	}
	return d, alive
}

// FolderOf returns the working folder of a process, or "".
func FolderOf(pid int) string {
	dir, _ := os.Readlink(procPath(pid, "cwd"))
	return dir
}
