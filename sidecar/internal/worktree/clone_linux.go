package worktree

import "os"

// clone reports false, because on Linux an ordinary copy shares its blocks with the original where the disk can:
// Go makes it with copy_file_range.
func clone(string, *os.Root, string) bool { return false }
