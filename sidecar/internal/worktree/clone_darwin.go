package worktree

import (
	"os"
	"path"

	"golang.org/x/sys/unix"
)

// clone makes a copy that shares its blocks with the original, and reports whether the disk could do that.
func clone(source string, to *os.Root, name string) bool {
	dir, err := to.Open(path.Dir(name))
	if err != nil {
		return false
	}
	defer dir.Close()
	return unix.Clonefileat(unix.AT_FDCWD, source, int(dir.Fd()), path.Base(name), unix.CLONE_NOFOLLOW) == nil
}
