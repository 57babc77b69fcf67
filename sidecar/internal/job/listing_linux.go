package job

import (
	"os"
	"strings"
)

func startedWith(pid int) (argv, environ []string) {
	words := func(name string) []string {
		content, _ := os.ReadFile(procPath(pid, name))
		return strings.Split(strings.TrimSuffix(string(content), "\x00"), "\x00")
	}
	return words("cmdline"), words("environ")
}
