// Package fspath completes and compares the paths of files and folders.
package fspath

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
)

// From returns the clean path that a program in dir means by path.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Real returns path without links. One that leads nowhere is only cleaned.
func Real(path string) string {
	resolved, _ := filepath.EvalSymlinks(path)
	return cmp.Or(resolved, filepath.Clean(path))
}

// Holds reports whether inner is outer or lies under it, by their text alone.
func Holds(outer, inner string) bool {
	return strings.HasPrefix(inner+"/", strings.TrimSuffix(outer, "/")+"/")
}

// Same reports whether two paths lead to one file or folder, which exists.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
