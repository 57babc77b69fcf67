package server

import (
	"fmt"
	"strings"
	"syscall"

	"github.com/berth/berth/sidecar/home"
)

// leastRoom is many times what it takes to put a pane back.
const leastRoom = 1 << 20

// checkRoom refuses to end an agent on a disk where it might not start again.
func checkRoom(h home.Home) error {
	var disk syscall.Statfs_t
	if syscall.Statfs(string(h), &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < leastRoom {
		return fmt.Errorf("%s: %w", h, syscall.ENOSPC)
	}
	return nil
}

// advised returns an error's message, with the next step if a disk is full. It
// goes by the text, which is all that comes from a sidecar or from git.
func advised(err error) string {
	if strings.Contains(strings.ToLower(err.Error()), syscall.ENOSPC.Error()) {
		return err.Error() + "; make room on that disk, and try again"
	}
	return err.Error()
}
