package job

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

func startedWith(pid int) (argv, environ []string) {
	// The number of arguments comes first, then the program's path with padding, the arguments and the environment.
	const countSize = 4
	block, _ := unix.SysctlRaw("kern.procargs2", pid)
	if len(block) < countSize {
		return []string{""}, nil
	}
	_, rest, _ := strings.Cut(string(block[countSize:]), "\x00")
	words := strings.Split(strings.TrimLeft(rest, "\x00"), "\x00")
	count := max(1, min(int(binary.NativeEndian.Uint32(block)), len(words)))
	return words[:count], words[count:]
}
